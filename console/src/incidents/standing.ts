import type { IncidentRowFragment, IncidentState } from "../api/generated.ts";
import type { Tone } from "../ui/Badge.tsx";
import { objectOf, spell, spellKey } from "../ui/json.ts";

interface Standing {
  label: string;
  tone: Tone;
  meaning: string;
}

/** From what most needs a person to what least does. */
export const STANDINGS: Record<IncidentState, Standing> = {
  NEEDS_PERSON: { label: "Needs a person", tone: "bad", meaning: "The operator will do no more about it." },
  PROPOSED: { label: "Remedy proposed", tone: "warn", meaning: "A remedy has been requested." },
  WATCHING: {
    label: "Watching",
    tone: "busy",
    meaning: "The remedy verified, and the alert has yet to clear.",
  },
  DIAGNOSING: {
    label: "Diagnosing",
    tone: "busy",
    meaning: "A model is reading the alert and the evidence.",
  },
  GATHERING: { label: "Gathering", tone: "busy", meaning: "The operator is reading the evidence." },
  NEW: { label: "New", tone: "busy", meaning: "The operator has yet to look at it." },
  COOLING_DOWN: {
    label: "Cooling down",
    tone: "plain",
    meaning: "The same alert was answered a short while ago, so the operator waits.",
  },
  CLOSED: { label: "Closed", tone: "good", meaning: "The alert has cleared." },
};

const ORDER = Object.keys(STANDINGS);

/** Among equals, the one that has waited longest comes first. */
export const byNeed = (incidents: IncidentRowFragment[]) =>
  [...incidents].sort(
    (one, other) =>
      ORDER.indexOf(one.state) - ORDER.indexOf(other.state) ||
      Date.parse(one.openedAt) - Date.parse(other.openedAt),
  );

export const needsPerson = ({ state }: IncidentRowFragment) => state === "NEEDS_PERSON";

/** What tells alerts of one name apart. Values keep their quotes, so one cannot pass for two. */
export const labelLine = (labels: unknown) =>
  Object.entries(objectOf(labels))
    .filter(([key]) => key !== "alertname")
    .map(([key, value]) => `${spellKey(key)}=${spell(value)}`)
    .join(" ");
