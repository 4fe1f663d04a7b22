import { getRouteApi, Link } from "@tanstack/react-router";
import {
  type CommandDetailFragment,
  CommandHistoryDocument,
  type CommandHistoryQuery,
} from "../api/generated.ts";
import { LIVE } from "../api/pace.ts";
import { useReading } from "../api/reading.ts";
import { Decision } from "../approvals/Decision.tsx";
import { TrackRecord } from "../catalog/TrackRecord.tsx";
import { deploymentLinkOf } from "../deployments/previews.tsx";
import { ModelWarning } from "../incidents/ModelWarning.tsx";
import { LiveLog, NoExecutor, scopeOf } from "../playbooks/Execution.tsx";
import { contentOf } from "../record/receipt.ts";
import { CopyLink } from "../shell/CopyLink.tsx";
import { isMissing, NoSuch } from "../shell/NoSuch.tsx";
import { Notice } from "../ui/Notice.tsx";
import { Facts, Page, Panel } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Moment } from "../ui/Time.tsx";
import { count, sentence, span, visible } from "../ui/words.ts";
import { titleOf } from "./CommandRows.tsx";
import { factsOfAsking, Grounds, isRemedy } from "./Grounds.tsx";
import { Blockage, Cancel, Interruption, Stopping } from "./Interventions.tsx";
import { Observations } from "./Observations.tsx";
import { CommandInput, Preview } from "./Preview.tsx";
import { isFinal, RiskBadge, StateBadge } from "./states.tsx";
import { Timeline } from "./Timeline.tsx";

const route = getRouteApi("/signed-in/commands/$id");

/** The receipts may have been read a moment before the command, and so lack its last step. */
const isWhole = ({ command, receipts }: CommandHistoryQuery) =>
  isFinal(command.state) &&
  (receipts.pageInfo.hasNextPage ||
    receipts.nodes.some((receipt) => contentOf(receipt).state === command.state));

export function CommandPage() {
  const { id } = route.useParams();
  const reading = useReading(CommandHistoryDocument, { id }, { pace: LIVE, isSettled: isWhole });
  const command = reading.data?.command;
  const crumb = <Link to="/commands">Commands</Link>;

  if (isMissing(reading.error)) return <NoSuch thing="command" above={crumb} />;

  return (
    <Page
      title={command ? titleOf(command) : "Command"}
      above={crumb}
      beside={<span role="status">{command && <StateBadge state={command.state} />}</span>}
      actions={
        <>
          {command && <Cancel command={command} />}
          <CopyLink />
        </>
      }
    >
      <Loaded from={reading}>
        {({ command, receipts }) => (
          <>
            {command.failure && (
              <Notice tone="bad">{sentence(visible(command.failure), command.execution?.servers)}</Notice>
            )}
            <ModelWarning model={command.source?.model} />
            <Interruption command={command} />
            <Blockage command={command} />
            <NoExecutor command={command} />
            <Stopping command={command} />
            <div className="columns details-first">
              <div className="stack">
                {command.execution?.log && (
                  <Panel title="Live log">
                    <LiveLog log={command.execution.log} />
                  </Panel>
                )}
                {isRemedy(command) && (
                  <Panel title="Alert and evidence">
                    <Grounds command={command} />
                  </Panel>
                )}
                {command.gate.preview && (
                  <Panel title="Preview">
                    <div className="panel-body">
                      <Preview command={command} />
                    </div>
                    {command.state === "AWAITING_APPROVAL" && <Decision command={command} />}
                  </Panel>
                )}
                <Timeline
                  command={command}
                  receipts={receipts.nodes}
                  isPartial={receipts.pageInfo.hasNextPage}
                />
                <Observations
                  id={id}
                  hasForecast={Boolean(command.gate.preview?.forecast)}
                  servers={command.execution?.servers}
                  digests={command.observations.nodes.map(({ digest }) => digest)}
                />
              </div>
              <Details command={command} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Details({ command }: { command: CommandDetailFragment }) {
  const { operation, environment, startedAt, finishedAt, gate } = command;
  return (
    <Panel title="Request">
      <Facts
        of={{
          Operation: (
            <Link to="/catalog/$name" params={{ name: operation }}>
              {operation}
            </Link>
          ),
          Target: deploymentLinkOf(command) ?? command.target,
          ...scopeOf(command),
          Executor: visible(command.execution?.executor ?? ""),
          Environment: environment,
          Risk: <RiskBadge risk={command.risk} />,
          "Dry run": command.dryRun && (command.audit ? "Yes, as a drift audit" : "Yes"),
          Input: <CommandInput command={command} />,
          ...factsOfAsking(command),
          Requested: <Moment at={command.requestedAt} />,
          "Held because": gate.heldBecause && sentence(gate.heldBecause),
          "Approved by": visible(gate.approvals.map(({ by }) => by.name).join(", ")),
          Unattended: gate.licence && (
            <>
              The policy {gate.licence.policy} allowed it after{" "}
              {count(gate.licence.history.length, "verified run")}, such as{" "}
              <Link to="/commands/$id" params={{ id: gate.licence.precedent }}>
                this one
              </Link>
              .
            </>
          ),
          Took: startedAt && finishedAt && span(Date.parse(finishedAt) - Date.parse(startedAt)),
          "Track record": command.state === "AWAITING_APPROVAL" && environment && (
            <TrackRecord operation={operation} environment={environment} />
          ),
          ID: <code>{command.id}</code>,
        }}
      />
    </Panel>
  );
}
