import { Link } from "@tanstack/react-router";
import { ask } from "../api/gateway.ts";
import {
  CancelCommandDocument,
  type CommandDetailFragment,
  ResolveCommandDocument,
} from "../api/generated.ts";
import { useMay, useViewer } from "../shell/viewer.ts";
import { Action } from "../ui/Action.tsx";
import { Reason } from "../ui/Field.tsx";
import { Notice } from "../ui/Notice.tsx";
import { visible } from "../ui/words.ts";
import { titleOf } from "./CommandRows.tsx";

interface Props {
  command: CommandDetailFragment;
}

export function Cancel({ command }: Props) {
  const { member, permissions } = useViewer();
  const isOwn = command.requestedBy.id === member.id && permissions.includes("REQUEST_COMMANDS");
  const hasNotStarted = ["REQUESTED", "AWAITING_APPROVAL", "APPROVED"].includes(command.state);
  if (!hasNotStarted || !(isOwn || permissions.includes("APPROVE"))) return null;
  return (
    <Action
      label="Withdraw"
      title={`Withdraw ${titleOf(command)}?`}
      isDangerous
      onSubmit={(entry) => ask(CancelCommandDocument, { id: command.id, reason: entry("reason") || null })}
    >
      <p>The command is cancelled, and will not run.</p>
      <Reason />
    </Action>
  );
}

export function Interruption({ command }: Props) {
  const mayResolve = useMay("APPROVE");
  const { id, state, resolution, target } = command;
  if (state !== "INTERRUPTED") return null;
  if (resolution) {
    return <Notice>{visible(`${resolution.by.name} has looked into it. ${resolution.reason ?? ""}`)}</Notice>;
  }
  const resolve = mayResolve && (
    <Action
      label="Resolve"
      title={`Resolve ${titleOf(command)}?`}
      onSubmit={(entry) => ask(ResolveCommandDocument, { id, reason: entry("reason") })}
    >
      <p>This frees the target for other commands. It runs nothing.</p>
      <Reason label="What you found" required />
    </Action>
  );
  return (
    <Notice tone="warn" action={resolve}>
      The outcome is unknown. Nothing else can change {target ?? "its target"} until a person has looked.
    </Notice>
  );
}

export function Blockage({ command }: Props) {
  if (!command.blockedBy) return null;
  return (
    <Notice tone="warn">
      It cannot run while{" "}
      <Link to="/commands/$id" params={{ id: command.blockedBy }}>
        another command
      </Link>{" "}
      holds {command.target}.
    </Notice>
  );
}
