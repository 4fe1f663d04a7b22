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
import { isFinal } from "./states.tsx";

interface Props {
  command: CommandDetailFragment;
}

export function Cancel({ command }: Props) {
  const { member, permissions } = useViewer();
  const isOwn = command.requestedBy.id === member.id && permissions.includes("REQUEST_COMMANDS");
  const hasNotStarted = ["REQUESTED", "AWAITING_APPROVAL", "APPROVED"].includes(command.state);
  const canBeStopped = command.execution && !command.execution.cancelledBy && !isFinal(command.state);
  if (!(hasNotStarted || canBeStopped) || !(isOwn || permissions.includes("APPROVE"))) return null;
  const label = hasNotStarted ? "Withdraw" : "Stop";
  return (
    <Action
      // A dialog that promised a clean withdrawal must close once the playbook has started.
      key={label}
      label={label}
      title={`${label} ${titleOf(command)}?`}
      isDangerous
      onSubmit={(entry) => ask(CancelCommandDocument, { id: command.id, reason: entry("reason") || null })}
    >
      <p>{consequenceOf(command, hasNotStarted)}</p>
      <Reason />
    </Action>
  );
}

function consequenceOf({ execution, risk, dryRun }: CommandDetailFragment, hasNotStarted: boolean) {
  if (execution && (risk === "READ" || dryRun)) return "The command is cancelled, and gives no result.";
  if (!hasNotStarted) {
    return "The executor ends the playbook where it is, and nothing is rolled back. The outcome will be unknown, so someone must look at the servers.";
  }
  return "The command is cancelled, and will not run.";
}

export function Stopping({ command: { execution, state } }: Props) {
  if (!execution?.cancelledBy || isFinal(state)) return null;
  return (
    <Notice tone="warn">
      <bdi>{visible(execution.cancelledBy.name)}</bdi> has told the executor to stop. The outcome will be
      unknown.
    </Notice>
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
      holds {command.execution ? "one of its servers" : command.target}.
    </Notice>
  );
}
