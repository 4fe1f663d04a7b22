import { InstallReportDocument } from "../api/generated.ts";
import { useReading } from "../api/reading.ts";
import { Badge, type Tone } from "../ui/Badge.tsx";
import { Fold, Json } from "../ui/Code.tsx";
import { isObject, type JsonObject, objectOf, objectsOf } from "../ui/json.ts";
import { Notice } from "../ui/Notice.tsx";
import { Facts, Panel } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/Table.tsx";
import { Moment } from "../ui/Time.tsx";
import { span, visible } from "../ui/words.ts";

const textOf = (value: unknown) => visible(String(value ?? ""));

const VERDICTS = new Map<unknown, [Tone, string]>([
  ["pass", ["good", "Passed"]],
  ["active", ["good", "Active"]],
  ["disabled", ["plain", "Disabled"]],
]);

function verdict({ status }: JsonObject) {
  const [tone, word] = VERDICTS.get(status) ?? ["bad", "Failed"];
  return <Badge tone={tone}>{word}</Badge>;
}

/** What an extension has made, by name. */
const listed = (resources: unknown) =>
  Object.entries(objectOf(resources))
    .map(([name, value]) => `${name}: ${value}`)
    .join(", ");

export function InstallReport() {
  const reading = useReading(InstallReportDocument, {});
  return (
    <Panel title="The last install">
      <Loaded from={reading}>
        {({ platform: { installReport } }) =>
          isObject(installReport) ? (
            <Report report={installReport} />
          ) : (
            <Empty title="No report is stored" type="mnemose install">
              Each install leaves one here.
            </Empty>
          )
        }
      </Loaded>
    </Panel>
  );
}

function Report({ report }: { report: JsonObject }) {
  const lists = { Phase: report.phases, Check: report.checks, Extension: report.extensions };
  const steps = Object.entries(lists).flatMap(([kind, entries]) =>
    objectsOf(entries).map((entry): JsonObject => ({ ...entry, kind })),
  );
  return (
    <>
      {Boolean(report.error) && <Notice tone="bad">{textOf(report.error)}</Notice>}
      <Facts
        of={{
          Result: verdict(report),
          Environment: textOf(report.environment),
          Version: textOf(report.version),
          Started: <Moment at={textOf(report.startedAt)} />,
          Took: span(Number(report.durationMs)),
          Changes: textOf(report.changes),
        }}
      />
      <Table
        rows={steps}
        keyOf={({ kind, name }) => `${kind} ${name}`}
        columns={{
          step: ({ kind, name, detail, resources }) => (
            <span className="track">
              {textOf(`${kind}: ${name}`)} <small>{textOf(detail ?? listed(resources))}</small>
            </span>
          ),
          result: verdict,
          took: ({ durationMs }) => span(Number(durationMs)),
        }}
      />
      <div className="panel-body">
        <Fold title="install-report.json">
          <Json value={report} />
        </Fold>
      </div>
    </>
  );
}
