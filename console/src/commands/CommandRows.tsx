import { Link } from "@tanstack/react-router";
import type { CommandRowFragment } from "../api/generated.ts";
import { Ago } from "../ui/Time.tsx";
import { visible } from "../ui/words.ts";
import { StateBadge } from "./states.tsx";

export const titleOf = ({ operation, target }: CommandRowFragment) =>
  target ? `${operation} on ${target}` : operation;

export function CommandRows({ commands }: { commands: CommandRowFragment[] }) {
  if (commands.length === 0) return null;
  return (
    <ul className="rows">
      {commands.map((command) => (
        <li key={command.id}>
          <CommandLink command={command} />
        </li>
      ))}
    </ul>
  );
}

export function CommandLink({ command }: { command: CommandRowFragment }) {
  return (
    <Link to="/commands/$id" params={{ id: command.id }} className="row">
      <span className="clipped">
        <strong>{command.operation}</strong> <span className="muted">{command.target}</span>
      </span>
      <StateBadge state={command.state} />
      <small className="clipped">
        <bdi>{visible(command.requestedBy.name)}</bdi>
        {noteOn(command)}
      </small>
      <small>
        <Ago at={command.requestedAt} />
      </small>
    </Link>
  );
}

function noteOn({ state, resolution, failure, reason }: CommandRowFragment) {
  const note = state === "INTERRUPTED" && !resolution ? "Someone must look into this" : (failure ?? reason);
  return note && ` · ${visible(note)}`;
}
