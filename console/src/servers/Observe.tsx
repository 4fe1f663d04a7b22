import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { ask } from "../api/gateway.ts";
import { RequestCommandDocument } from "../api/generated.ts";
import { Control } from "../catalog/Control.tsx";
import type { Catalog, Operation } from "../catalog/catalog.ts";
import { fieldsOf, inputOf } from "../catalog/form.ts";
import { TargetField, useTarget } from "../catalog/TargetField.tsx";
import { Action } from "../ui/Action.tsx";
import { Select } from "../ui/Field.tsx";
import { FACTS } from "./readings.ts";

/** The requests whose results this page shows. Each is offered if the catalog has an operation for it. */
export function Observe({ catalog }: { catalog: Catalog }) {
  const reads = catalog.operations.filter(({ ansible }) => ansible?.keep);
  const changes = catalog.operations.filter(({ ansible, risk }) => ansible && risk !== "READ");
  const read = reads.find(({ name }) => name === FACTS) ?? reads[0];
  return (
    <>
      {read && <Request catalog={catalog} operations={reads} first={read} isAudit={false} />}
      {changes[0] && <Request catalog={catalog} operations={changes} first={changes[0]} isAudit />}
    </>
  );
}

interface Props {
  catalog: Catalog;
  operations: Operation[];
  first: Operation;
  isAudit: boolean;
}

interface Draft {
  name?: string;
  chosen?: string;
  edits?: Map<string | null, string>;
}

function Request({ catalog, operations, first, isAudit }: Props) {
  const [draft, setDraft] = useState<Draft>({});
  const operation = operations.find(({ name }) => name === draft.name) ?? first;
  const { options, target } = useTarget(catalog, operation, draft.chosen);
  const fields = fieldsOf(operation.inputSchema);
  const texts = fields.map((field) => draft.edits?.get(field.property) ?? field.initial);
  const navigate = useNavigate();

  async function request() {
    const input = { operation: operation.name, target, input: inputOf(fields, texts), audit: isAudit };
    const { requestCommand } = await ask(RequestCommandDocument, { input });
    await navigate({ to: "/commands/$id", params: { id: requestCommand.id } });
  }

  const label = isAudit ? "Audit" : "Refresh facts";
  return (
    <Action label={label} title={isAudit ? "Audit for drift" : label} onSubmit={request}>
      <p>
        This runs the playbook in check mode, and keeps{" "}
        {isAudit ? "whether it would change" : "what it reads of"} each server.
      </p>
      <Select
        label="Operation"
        options={operations.map(({ name }) => [name, name])}
        value={operation.name}
        onChange={(event) => setDraft({ name: event.target.value })}
      />
      <TargetField options={options} target={target} onChoose={(chosen) => setDraft({ ...draft, chosen })} />
      {fields.map((field, index) => (
        <Control
          key={field.property}
          field={field}
          text={texts[index] ?? ""}
          onText={(text) => setDraft({ ...draft, edits: new Map(draft.edits).set(field.property, text) })}
        />
      ))}
    </Action>
  );
}
