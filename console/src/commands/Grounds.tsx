import { Link } from "@tanstack/react-router";
import type { CommandDetailFragment } from "../api/generated.ts";
import { factsOfAlert } from "../incidents/Alert.tsx";
import { Steps } from "../incidents/Steps.tsx";
import { Facts } from "../ui/Page.tsx";
import { visible } from "../ui/words.ts";
import { askerOf } from "./asker.ts";

export const isRemedy = ({ source }: CommandDetailFragment) => source?.kind === "REMEDY";

/** What asked, and why, for `Facts`. */
export function factsOfAsking(command: CommandDetailFragment) {
  const { source, reason } = command;
  return {
    "Asked by": askerOf(command),
    Incident: source?.incidentId && (
      <Link to="/incidents/$id" params={{ id: source.incidentId }}>
        {source.alert ? visible(source.alert.name) : "Open it"}
      </Link>
    ),
    [isRemedy(command) ? "Diagnosis" : "Reason"]: reason ? (
      <span className="quoted">{visible(reason)}</span>
    ) : (
      "None was given"
    ),
  };
}

/** The alert that a remedy answers, and what was read before it was proposed. */
export function Grounds({ command: { source } }: { command: CommandDetailFragment }) {
  if (!source) return null;
  const evidence = source.evidenceIds.length > 0 ? <Steps ids={source.evidenceIds} /> : "None was gathered";
  return <Facts of={{ ...(source.alert && factsOfAlert(source.alert)), Evidence: evidence }} />;
}
