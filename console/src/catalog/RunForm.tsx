import { Link } from "@tanstack/react-router";
import { useState } from "react";
import { useAction } from "../api/action.ts";
import { ask } from "../api/gateway.ts";
import { CommandDocument, RequestCommandDocument } from "../api/generated.ts";
import { LIVE } from "../api/pace.ts";
import { useReading } from "../api/reading.ts";
import { Preview } from "../commands/Preview.tsx";
import { isFinal } from "../commands/states.tsx";
import { DeploymentField } from "../deployments/DeploymentField.tsx";
import { LiveLog, NoExecutor } from "../playbooks/Execution.tsx";
import { ActionForm } from "../ui/ActionForm.tsx";
import { TextArea } from "../ui/Field.tsx";
import { Notice, Problem } from "../ui/Notice.tsx";
import { Panel } from "../ui/Page.tsx";
import { Loaded, Loading } from "../ui/states.tsx";
import { labelOf, sentence, visible } from "../ui/words.ts";
import { Control } from "./Control.tsx";
import type { Catalog, Operation } from "./catalog.ts";
import { useFiling } from "./filing.ts";
import { type FormField, fieldsOf, inputOf } from "./form.ts";
import { TargetField, useTarget } from "./TargetField.tsx";

interface Props {
  catalog: Catalog;
  operation: Operation;
  /** The target, where the page has settled it. */
  on?: string;
  /** Lets a page that knows the operation word a field, or offer its choices. */
  refine?: (field: FormField) => FormField;
}

/** A read runs at once. Anything else can be requested only after a dry run of the very same values. */
export function RunForm({ catalog, operation, on, refine = (field) => field }: Props) {
  const { name, risk, targets, actsOnDeployment } = operation;
  const fields = fieldsOf(operation.inputSchema).map(refine);
  const [edits, setEdits] = useState(new Map<string | null, string>());
  const [chosen, setChosen] = useState<string>();
  const offer = useTarget(catalog, operation, chosen);
  const target = on ?? (actsOnDeployment ? (chosen ?? "") : offer.target);
  const [reason, setReason] = useState("");
  const [dryRun, setDryRun] = useState<{ id: string; of: string }>();

  const texts = fields.map((field) => edits.get(field.property) ?? field.initial);
  const values = JSON.stringify([target, texts]);
  const request = () => ({
    operation: name,
    input: inputOf(fields, texts),
    target: target || null,
    reason: reason || null,
  });

  const file = useFiling();
  const run = () => file(request());

  async function preview() {
    const { requestCommand } = await ask(RequestCommandDocument, { input: { ...request(), dryRun: true } });
    setDryRun({ id: requestCommand.id, of: values });
  }

  const isRead = risk === "READ";
  return (
    <div className="stack">
      <Panel
        title="Run it"
        lead={
          isRead ? "A read changes nothing, and runs at once." : "A dry run comes first, and changes nothing."
        }
      >
        <ActionForm confirm={isRead ? "Run" : "Dry run"} onSubmit={isRead ? run : preview}>
          {targets.length > 0 && <TargetField {...offer} onChoose={setChosen} />}
          {actsOnDeployment && !on && (
            <DeploymentField operation={name} target={target} onChoose={setChosen} />
          )}
          {fields.map((field, index) => (
            <Control
              key={field.property}
              field={field}
              text={texts[index] ?? ""}
              onText={(text) => setEdits(new Map(edits).set(field.property, text))}
            />
          ))}
          <TextArea
            label="Reason"
            hint="Optional. The approver sees it, and it goes on the record."
            maxLength={2000}
            value={reason}
            onChange={(event) => setReason(event.target.value)}
          />
        </ActionForm>
      </Panel>
      {dryRun?.of === values && <DryRun key={dryRun.id} id={dryRun.id} onRequest={run} />}
    </div>
  );
}

const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: "nearest" });

function DryRun({ id, onRequest }: { id: string; onRequest: () => Promise<void> }) {
  const reading = useReading(
    CommandDocument,
    { id },
    { pace: LIVE, isSettled: ({ command }) => isFinal(command.state) },
  );
  const { run, isPending, error } = useAction();
  const details = (
    <Link to="/commands/$id" params={{ id }}>
      Evidence
    </Link>
  );
  return (
    <Panel title="What it would do" actions={details}>
      <div aria-live="polite">
        <Loaded from={reading}>
          {({ command }) => {
            const { state, failure, gate, execution } = command;
            if (execution?.noExecutorOnline)
              return (
                <div className="panel-body">
                  <NoExecutor command={command} />
                </div>
              );
            if (!isFinal(state)) return execution?.log ? <LiveLog log={execution.log} /> : <Loading />;
            if (state !== "PREVIEWED" || !gate.preview) {
              return (
                <div className="panel-body" ref={reveal}>
                  <Notice tone="bad">
                    {labelOf(state)}. {failure && sentence(visible(failure), execution?.servers)}
                  </Notice>
                </div>
              );
            }
            return (
              <div ref={reveal}>
                <div className="panel-body stack">
                  <Preview command={command} />
                  <Problem error={error} />
                </div>
                <div className="decision">
                  <p className="muted">It waits for approval, unless a policy lets it run unattended.</p>
                  <button
                    type="button"
                    className="primary"
                    aria-busy={isPending}
                    onClick={() => run(onRequest)}
                  >
                    Request
                  </button>
                </div>
              </div>
            );
          }}
        </Loaded>
      </div>
    </Panel>
  );
}
