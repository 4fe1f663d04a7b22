import type { AlertFragment, AlertSender } from "../api/generated.ts";
import { InputValues } from "../commands/Preview.tsx";
import { objectOf, spellKey, textOf } from "../ui/json.ts";
import { visible } from "../ui/words.ts";

const SENDERS: Record<AlertSender, string> = {
  ALERTMANAGER: "Alertmanager",
  GRAFANA: "Grafana",
  HEALTH_CHECK: "A health check",
  AUDIT: "A drift audit",
};

/** An alert, for `Facts`. Its own keys never become headings, where they could pass for the console's. */
export function factsOfAlert({ sender, labels, annotations }: AlertFragment) {
  const notes = Object.entries(objectOf(annotations));
  return {
    "Alert from": SENDERS[sender],
    Labels: <InputValues input={labels} />,
    Annotations: notes.length > 0 && (
      <ul className="stack tight">
        {notes.map(([key, value]) => (
          <li key={key} className="annotation">
            <small>{spellKey(key)}</small>
            <span className="quoted">{visible(textOf(value))}</span>
          </li>
        ))}
      </ul>
    ),
  };
}
