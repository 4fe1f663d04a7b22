import { useState } from "react";
import { ask } from "../api/gateway.ts";
import {
  ApproveCommandDocument,
  type CommandDetailFragment,
  RejectCommandDocument,
} from "../api/generated.ts";
import { AutonomyAtStake } from "../catalog/TrackRecord.tsx";
import { askerOf } from "../commands/asker.ts";
import { titleOf } from "../commands/CommandRows.tsx";
import { CommandInput, Preview } from "../commands/Preview.tsx";
import { ModelWarning } from "../incidents/ModelWarning.tsx";
import { scopeOf } from "../playbooks/Execution.tsx";
import { useForecast } from "../playbooks/Forecast.tsx";
import { useMay } from "../shell/viewer.ts";
import { Action } from "../ui/Action.tsx";
import { Input, Reason } from "../ui/Field.tsx";
import { Facts } from "../ui/Page.tsx";
import { TimeLeft } from "../ui/Time.tsx";
import { count, sentence } from "../ui/words.ts";

interface Props {
  command: CommandDetailFragment;
  onDecided?: (verdict: "approved" | "rejected") => void;
}

export function Decision({ command, onDecided }: Props) {
  const mayApprove = useMay("APPROVE");
  const { expiresAt, approvalsNeeded, approvals, objection, digest } = command.gate;
  const forecast = useForecast(command).data;
  const isUnseen = Boolean(command.execution) && !forecast;
  const isShared = approvalsNeeded + approvals.length > 1;

  return (
    <div className="decision">
      <p className="muted">
        {expiresAt && <TimeLeft until={expiresAt} />}
        {isShared && ` · needs ${count(approvalsNeeded, "more approval")}`}
        {objection && ` · ${mayApprove ? sentence(objection) : "An admin or an operator decides."}`}
        {mayApprove && !objection && isUnseen && " · It can be approved once its forecast has loaded."}
      </p>
      {mayApprove && (
        <Action
          label="Reject"
          title={`Reject ${titleOf(command)}?`}
          isDangerous
          onSubmit={async (entry) => {
            await ask(RejectCommandDocument, { id: command.id, reason: entry("reason") });
            onDecided?.("rejected");
          }}
        >
          <Reason required />
        </Action>
      )}
      {/* A new digest closes the dialog, so nobody agrees to what changed while it was open. */}
      {mayApprove && !objection && digest && !isUnseen && (
        <Approve key={digest} command={command} digest={digest} onDecided={onDecided} />
      )}
    </div>
  );
}

/** It asks again, since a live list can move under a finger. */
function Approve({ command, digest, onDecided }: Props & { digest: string }) {
  const [typed, setTyped] = useState("");
  const { id, operation, risk, target, environment, source, execution } = command;
  const isDestructive = risk === "DESTRUCTIVE";
  return (
    <Action
      label="Approve"
      look="primary"
      title={`Approve ${titleOf(command)}?`}
      isDangerous={isDestructive}
      isReady={!isDestructive || typed.trim() === target}
      onClose={() => setTyped("")}
      onSubmit={async () => {
        await ask(ApproveCommandDocument, { id, digest, typedTarget: isDestructive ? typed.trim() : null });
        onDecided?.("approved");
      }}
    >
      <p>
        This allows one run in <strong>{environment}</strong>,{" "}
        {execution ? "of this code on these servers" : "exactly as previewed"}.
      </p>
      <ModelWarning model={source?.model} />
      <Facts
        of={{
          "Asked by": askerOf(command),
          Input: <CommandInput command={command} />,
          ...scopeOf(command),
        }}
      />
      <Preview command={command} />
      {environment && <AutonomyAtStake operation={operation} environment={environment} />}
      {isDestructive && (
        <Input
          label={`This is destructive. Type ${target} to confirm`}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      )}
    </Action>
  );
}
