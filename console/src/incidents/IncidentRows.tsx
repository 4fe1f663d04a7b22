import { Link } from "@tanstack/react-router";
import type { IncidentRowFragment, IncidentState } from "../api/generated.ts";
import { Badge } from "../ui/Badge.tsx";
import { Ago } from "../ui/Time.tsx";
import { count, sentence, visible } from "../ui/words.ts";
import { labelLine, needsPerson, STANDINGS } from "./standing.ts";

export const IncidentBadge = ({ state }: { state: IncidentState }) => (
  <Badge tone={STANDINGS[state].tone}>{STANDINGS[state].label}</Badge>
);

export function IncidentRows({ incidents }: { incidents: IncidentRowFragment[] }) {
  return (
    <ul className="rows">
      {incidents.map((incident) => (
        <li key={incident.id}>
          <Link to="/incidents/$id" params={{ id: incident.id }} className="row">
            <span className="clipped">
              <strong>
                <bdi>{visible(incident.alert.name)}</bdi>
              </strong>{" "}
              <span className="muted">{labelLine(incident.alert.labels)}</span>
            </span>
            <IncidentBadge state={incident.state} />
            <small className="clipped">{noteOn(incident)}</small>
            <small>
              <Ago at={incident.openedAt} />
            </small>
          </Link>
        </li>
      ))}
    </ul>
  );
}

function noteOn(incident: IncidentRowFragment) {
  const { state, cause, repeats } = incident;
  const note = needsPerson(incident) && cause ? sentence(visible(cause)) : STANDINGS[state].meaning;
  return repeats > 0 ? `${count(repeats, "repeat")} · ${note}` : note;
}
