// What the catalog declares for the operator. The Incidents page tells how each is faring.

import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { labelLine } from "../incidents/standing.ts";
import { type JsonObject, objectOf, objectsOf, textOf } from "../ui/json.ts";
import { Panel } from "../ui/Page.tsx";
import { Table } from "../ui/Table.tsx";
import { visible } from "../ui/words.ts";
import type { Catalog } from "./catalog.ts";

const text = (value: unknown) => visible(textOf(value));
const code = (value: unknown) => <code>{text(value)}</code>;

export function OperatorResources({ catalog }: { catalog: Catalog }) {
  const { alertRules, schedules, healthChecks, models } = catalog;
  return (
    <>
      <Resources
        title="Alert rules"
        actions={<Link to="/incidents">Their incidents</Link>}
        rows={alertRules}
        columns={{
          matches: ({ match }) =>
            `${text(objectOf(match).alertname)} ${labelLine(match)}`.trim() || "Any alert",
          evidence: ({ evidence }) =>
            objectsOf(evidence)
              .map(({ operation }) => text(operation))
              .join(", ") || "None",
          remedy: ({ remedy }) =>
            text(objectOf(remedy).operation) ||
            (models.length > 0 ? "Left to the model" : "Left to a person"),
          "cool-down": ({ coolDown }) => text(coolDown ?? "The default"),
          "to clear within": ({ clearWithin }) => text(clearWithin ?? "The default"),
        }}
      />
      <Resources
        title="Schedules"
        actions={<Link to="/incidents">When they are due</Link>}
        rows={schedules}
        columns={{
          does: ({ audit, operation, target }) =>
            `${audit ? "Audits" : "Requests"} ${text(operation)}${target ? ` on ${text(target)}` : ""}`,
          when: ({ cron }) => code(cron),
          "time zone": ({ timeZone }) => text(timeZone ?? "UTC"),
        }}
      />
      <Resources
        title="Health checks"
        actions={<Link to="/incidents">Their results</Link>}
        rows={healthChecks}
        columns={{
          origin: ({ origin }) => text(origin),
          path: ({ path }) => code(path),
          "failures to alert": ({ failures }) => text(failures),
        }}
      />
      <Resources
        title="Model"
        lead="Where no rule names a remedy, it may propose one. That always waits for a person."
        rows={models}
        columns={{
          model: ({ model }) => code(model),
          origin: ({ origin }) => text(origin),
          "calls an incident": ({ steps }) => text(steps),
          "calls a day": ({ callsPerDay }) => text(callsPerDay),
        }}
      />
    </>
  );
}

interface Props {
  title: string;
  lead?: string;
  actions?: ReactNode;
  rows: JsonObject[];
  columns: Record<string, (row: JsonObject) => ReactNode>;
}

function Resources({ rows, columns, ...panel }: Props) {
  if (rows.length === 0) return null;
  return (
    <Panel {...panel}>
      <Table
        rows={rows}
        keyOf={({ name }) => textOf(name)}
        columns={{ name: ({ name }) => text(name), ...columns }}
      />
    </Panel>
  );
}
