import { Link } from "@tanstack/react-router";
import { type AttentionQuery, StandingDocument } from "../api/generated.ts";
import { SLOW } from "../api/pace.ts";
import { useReading } from "../api/reading.ts";
import { CommandRows } from "../commands/CommandRows.tsx";
import { IncidentRows } from "../incidents/IncidentRows.tsx";
import { byNeed, needsPerson } from "../incidents/standing.ts";
import { HealthBadge } from "../shell/HealthBadge.tsx";
import { useMay } from "../shell/viewer.ts";
import { Notice } from "../ui/Notice.tsx";
import { Facts, Page, Panel } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Ago, Moment } from "../ui/Time.tsx";
import { count } from "../ui/words.ts";
import { useAttention } from "./attention.ts";
import { OutcomeChart } from "./OutcomeChart.tsx";

const WAITING_SHOWN = 6;

export function OverviewPage() {
  const attention = useAttention();
  const mayApprove = useMay("APPROVE");
  const mayRequest = useMay("REQUEST_COMMANDS");
  const all = (show: string) => (
    <Link to="/commands" search={{ show }} aria-label={`All ${show} commands`}>
      All
    </Link>
  );

  return (
    <Page
      title="Overview"
      actions={
        mayRequest && (
          <Link to="/catalog" className="button">
            Run an operation
          </Link>
        )
      }
    >
      <div className="columns">
        <div className="stack">
          {attention.data && <Incidents {...attention.data} />}
          <Panel
            title={mayApprove ? "Waiting for you" : "Waiting for approval"}
            actions={<Link to="/approvals">Review</Link>}
          >
            <Loaded from={attention}>{(data) => <Waiting {...data} />}</Loaded>
          </Panel>
          <Panel title="Running" actions={all("running")}>
            <Loaded from={attention}>
              {({ running }) =>
                running.nodes.length > 0 ? (
                  <CommandRows commands={running.nodes} />
                ) : (
                  <Empty title="Nothing is running">
                    The <Link to="/catalog">catalog</Link> lists what can be run.
                  </Empty>
                )
              }
            </Loaded>
          </Panel>
          <Panel title="Failed" actions={all("failed")}>
            <Loaded from={attention}>
              {({ failed }) =>
                failed.nodes.length > 0 ? (
                  <CommandRows commands={failed.nodes} />
                ) : (
                  <Empty title="Nothing has failed">
                    A run that fails its check shows here, with the cause.
                  </Empty>
                )
              }
            </Loaded>
          </Panel>
        </div>
        <div className="stack">
          <OutcomeChart />
          <Platform />
        </div>
      </div>
    </Page>
  );
}

function Incidents({ incidents: { nodes, pageInfo } }: AttentionQuery) {
  const stuck = byNeed(nodes.filter(needsPerson));
  // One that needs a person may be among those that were not read.
  if (stuck.length === 0 && !pageInfo.hasNextPage) return null;
  return (
    <Panel
      title="Incidents that need a person"
      actions={
        <Link to="/incidents" aria-label="All incidents">
          All
        </Link>
      }
    >
      <IncidentRows incidents={stuck.slice(0, WAITING_SHOWN)} />
      {(stuck.length > WAITING_SHOWN || pageInfo.hasNextPage) && (
        <Link to="/incidents" className="more">
          More are open
        </Link>
      )}
    </Panel>
  );
}

function Waiting({ waiting, interrupted, proposals }: AttentionQuery) {
  const unsigned = proposals.nodes.filter((proposal) => !proposal.countersignedBy).length;
  // The interrupted hold their targets until a person has looked.
  const commands = [...interrupted.nodes, ...waiting.nodes.slice(0, WAITING_SHOWN)];
  if (commands.length + unsigned === 0) {
    return (
      <Empty title="Nothing is waiting">A request to change something stops here, with its preview.</Empty>
    );
  }
  return (
    <>
      {unsigned > 0 && (
        <Notice tone="warn">
          A countersignature is wanted for <Link to="/approvals">{count(unsigned, "proposal")}</Link>.
        </Notice>
      )}
      <CommandRows commands={commands} />
      {waiting.nodes.length > WAITING_SHOWN && (
        <Link to="/approvals" className="more">
          More are waiting
        </Link>
      )}
    </>
  );
}

function Platform() {
  const standing = useReading(StandingDocument, {}, { pace: SLOW });
  const health = standing.error ? undefined : standing.data?.platform.health;
  return (
    <Panel title="Platform" actions={!standing.isPending && <HealthBadge health={health} />}>
      <Loaded from={standing}>
        {({ platform, systemTenant }) => (
          <>
            {health === "FAIL" && (
              <Notice tone="bad">
                The database does not answer, or is not seeded. Run <code>mnemose verify</code>.
              </Notice>
            )}
            <Facts
              of={{
                Version: platform.version ?? "Unknown",
                Profile: platform.profile,
                Owner: systemTenant.name,
                Installed: platform.initializedAt ? <Moment at={platform.initializedAt} /> : "Unknown",
                Checked: <Ago at={new Date(standing.dataUpdatedAt).toISOString()} />,
              }}
            />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
