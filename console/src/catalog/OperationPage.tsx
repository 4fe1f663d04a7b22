import { getRouteApi, Link } from "@tanstack/react-router";
import { RecentCommands } from "../commands/RecentCommands.tsx";
import { RiskBadge } from "../commands/states.tsx";
import { useMay } from "../shell/viewer.ts";
import { Json } from "../ui/Code.tsx";
import { Facts, Page, Panel } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { visible } from "../ui/words.ts";
import { type Catalog, type Operation, useCatalog } from "./catalog.ts";
import { Playbook } from "./Playbooks.tsx";
import { RunForm } from "./RunForm.tsx";
import { TrackRecord } from "./TrackRecord.tsx";
import { environmentsOf, isWithin } from "./targets.ts";

const route = getRouteApi("/signed-in/catalog/$name");

export function OperationPage() {
  const { name } = route.useParams();
  const catalog = useCatalog();
  const mayRequest = useMay("REQUEST_COMMANDS");
  const operation = catalog.data?.operations.find((each) => each.name === name);
  return (
    <Page
      title={name}
      above={<Link to="/catalog">Catalog</Link>}
      beside={operation && <RiskBadge risk={operation.risk} />}
      lead={operation && visible(operation.description)}
    >
      <Loaded from={catalog}>
        {(declared) =>
          operation ? (
            <div className="columns">
              {mayRequest ? (
                <RunForm catalog={declared} operation={operation} />
              ) : (
                <Panel title="Input schema" lead="Your role can read this operation, and cannot request it.">
                  <div className="panel-body">
                    <Json value={operation.inputSchema} />
                  </div>
                </Panel>
              )}
              <div className="stack">
                <Playbook operation={operation} />
                <Autonomy catalog={declared} operation={operation} />
                <RecentCommands
                  filter={{ operation: name }}
                  first={5}
                  empty={<Empty title="Nobody has requested it yet" />}
                />
              </div>
            </div>
          ) : (
            <div className="panel">
              <Empty title="The catalog has no such operation" type="mnemose apply">
                If your project declares it, apply the project.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Autonomy({ catalog, operation }: { catalog: Catalog; operation: Operation }) {
  const { name, risk, runsOn, targets, earnsIn } = operation;
  const reached =
    runsOn === "EXECUTOR"
      ? environmentsOf(catalog.hosts.filter((host) => isWithin(host, targets)))
      : targets.flatMap((target) => catalog.environmentOf.get(target) ?? []);
  const environments = [...new Set([...earnsIn, ...reached])];
  if (risk === "READ" || environments.length === 0) return null;
  const rule =
    risk === "DESTRUCTIVE"
      ? "It is destructive, so it never runs unattended."
      : "No policy lets it run unattended.";
  return (
    <Panel title="Track record" lead={earnsIn.length === 0 && rule}>
      <Facts
        of={Object.fromEntries(
          environments.map((each) => [each, <TrackRecord key={each} operation={name} environment={each} />]),
        )}
      />
    </Panel>
  );
}
