import { getRouteApi, Link } from "@tanstack/react-router";
import { type DeploymentDetailFragment, DeploymentDocument } from "../api/generated.ts";
import { STEADY } from "../api/pace.ts";
import { useReading } from "../api/reading.ts";
import { useCatalog } from "../catalog/catalog.ts";
import { RecentCommands } from "../commands/RecentCommands.tsx";
import { isMissing, NoSuch } from "../shell/NoSuch.tsx";
import { Code, Fold } from "../ui/Code.tsx";
import { Facts, Page, Panel } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { count, exact, visible } from "../ui/words.ts";
import { ActionLink } from "./ActionLink.tsx";
import { Backups } from "./Backups.tsx";
import { Comparison, Release } from "./Comparison.tsx";
import { Version } from "./Disagreements.tsx";
import { ExternalLink } from "./ExternalLink.tsx";
import { HostingOff } from "./HostingOff.tsx";
import { Logs } from "./Logs.tsx";

const route = getRouteApi("/signed-in/deployments/$name");

/** The others are offered beside what they act on. */
const MAIN_ACTIONS = ["provision", "release", "suspend", "reactivate", "teardown"] as const;

interface Props {
  deployment: DeploymentDetailFragment;
}

export function DeploymentPage() {
  const { name } = route.useParams();
  const catalog = useCatalog();
  const reading = useReading(DeploymentDocument, { name }, { pace: STEADY });
  const found = reading.data?.deployment;
  const crumb = <Link to="/deployments">Deployments</Link>;

  if (isMissing(reading.error)) return <NoSuch thing="deployment" above={crumb} />;

  return (
    <Page
      title={found?.name ?? "Deployment"}
      above={crumb}
      beside={<span className="muted">{found?.domain}</span>}
      lead={found && visible(found.description)}
      actions={
        found && MAIN_ACTIONS.map((action) => <ActionLink key={action} deployment={found} action={action} />)
      }
    >
      <Loaded from={catalog}>{(declared) => <HostingOff catalog={declared} />}</Loaded>
      <Loaded from={reading}>
        {({ deployment }) => (
          <>
            <div className="columns">
              <div className="stack">
                <Instances deployment={deployment} />
                <Backups deployment={deployment} />
                <Logs deployment={deployment} />
              </div>
              <div className="stack">
                <Releases deployment={deployment} />
                <RecentCommands filter={{ target: name }} first={8} pace={STEADY} />
              </div>
            </div>
            <Record deployment={deployment} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Instances({ deployment }: Props) {
  return (
    <Panel title="Instances">
      <div className="panel-body stack tight">
        <Comparison deployment={deployment} />
        {deployment.instances.map(
          ({ server, modules }) =>
            modules && (
              <Fold key={server} title={`${visible(server)} reported ${count(modules.length, "module")}`}>
                <ul>
                  {modules.map(({ name, version }) => (
                    <li key={name}>
                      <bdi>{exact(name)}</bdi> <Version version={version} />
                    </li>
                  ))}
                </ul>
              </Fold>
            ),
        )}
      </div>
    </Panel>
  );
}

function Record({ deployment }: Props) {
  const { text, branch, pullRequest } = deployment;
  const actions = (
    <>
      {!branch && <ActionLink deployment={deployment} action="publish" />}
      <ActionLink deployment={deployment} action="declare" />
    </>
  );
  return (
    <Panel title="Record" actions={actions}>
      <div className="panel-body stack">
        <Code text={text} />
        <Facts
          of={{
            Branch: branch ? <code>{exact(branch)}</code> : "No executor has committed this record.",
            "Pull request": pullRequest ? (
              <ExternalLink url={pullRequest}>Open it</ExternalLink>
            ) : (
              branch && "None was opened."
            ),
          }}
        />
      </div>
    </Panel>
  );
}

function Releases({ deployment }: Props) {
  const { releases } = deployment;
  return (
    <Panel title="Kept releases">
      {releases.length === 0 && <Empty title="It has no release" />}
      <ul className="rows releases">
        {releases.map((id, index) => (
          <li key={id}>
            <Release id={id} />
            {index === 0 ? (
              <span className="tag">Current</span>
            ) : (
              <ActionLink deployment={deployment} action="rollback" search={{ to: id }} look="quiet" />
            )}
          </li>
        ))}
      </ul>
    </Panel>
  );
}
