import { Link } from "@tanstack/react-router";
import { useId, useState } from "react";
import { ApprovalsDocument, type CommandDetailFragment, ProposalsDocument } from "../api/generated.ts";
import { SLOW, STEADY } from "../api/pace.ts";
import { useListing } from "../api/reading.ts";
import { TrackRecord } from "../catalog/TrackRecord.tsx";
import { titleOf } from "../commands/CommandRows.tsx";
import { factsOfAsking, Grounds, isRemedy } from "../commands/Grounds.tsx";
import { Blockage } from "../commands/Interventions.tsx";
import { CommandInput, Preview } from "../commands/Preview.tsx";
import { RiskBadge } from "../commands/states.tsx";
import { deploymentLinkOf } from "../deployments/previews.tsx";
import { ModelWarning } from "../incidents/ModelWarning.tsx";
import { NoExecutor, scopeOf } from "../playbooks/Execution.tsx";
import { Notice } from "../ui/Notice.tsx";
import { Facts, Page } from "../ui/Page.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { Ago } from "../ui/Time.tsx";
import { sentence, visible } from "../ui/words.ts";
import { Decision } from "./Decision.tsx";
import { ProposalCard } from "./ProposalCard.tsx";

export function ApprovalsPage() {
  const commands = useListing(ApprovalsDocument, {}, (data) => data.commands, STEADY);
  const proposals = useListing(ProposalsDocument, {}, (data) => data.proposals, SLOW);
  const [last, setLast] = useState<{ command: CommandDetailFragment; verdict: string }>();

  const empty = (
    <div className="panel">
      <Empty
        title="No command is waiting"
        type={`mnemose run flag.set --input '{"key":"demo","enabled":true}'`}
      >
        A request to change something stops here until a person approves it. Try one from the{" "}
        <Link to="/catalog">catalog</Link>, or from a terminal.
      </Empty>
    </div>
  );
  return (
    <Page title="Approvals" lead="Nothing here runs until a person agrees.">
      <div role="status" className="toast">
        {last && (
          <Notice tone="good">
            You {last.verdict} {titleOf(last.command)}.{" "}
            <Link to="/commands/$id" params={{ id: last.command.id }}>
              Follow it
            </Link>
          </Notice>
        )}
      </div>
      <Listed from={commands} empty={empty}>
        {(nodes) =>
          nodes.map((command) => (
            <ApprovalCard
              key={command.id}
              command={command}
              onDecided={(verdict) => setLast({ command, verdict })}
            />
          ))
        }
      </Listed>
      {!proposals.isPending && (
        <Listed from={proposals} empty={null}>
          {(nodes) => nodes.map((proposal) => <ProposalCard key={proposal.id} proposal={proposal} />)}
        </Listed>
      )}
    </Page>
  );
}

function ApprovalCard({ command, onDecided }: Parameters<typeof Decision>[0]) {
  const id = useId();
  const { operation, environment, gate, execution } = command;
  return (
    <article className="panel" aria-labelledby={id}>
      <header className="panel-head">
        <div className="cluster">
          <h2 id={id}>
            <Link to="/commands/$id" params={{ id: command.id }}>
              {titleOf(command)}
            </Link>
          </h2>
          <RiskBadge risk={command.risk} />
          <span className="tag">{environment}</span>
        </div>
        <small>
          <Ago at={command.requestedAt} />
        </small>
      </header>
      <ModelWarning model={command.source?.model} />
      <Blockage command={command} />
      <NoExecutor command={command} />
      <div className="halves">
        <Facts
          of={{
            Deployment: deploymentLinkOf(command),
            ...factsOfAsking(command),
            "Held because": gate.heldBecause && sentence(gate.heldBecause),
            "Approved by": visible(gate.approvals.map(({ by }) => by.name).join(", ")),
            "Track record": environment && <TrackRecord operation={operation} environment={environment} />,
          }}
        />
        <Facts
          of={{
            Input: <CommandInput command={command} />,
            ...scopeOf(command),
            Preview: gate.preview && !execution && <Preview command={command} />,
          }}
        />
      </div>
      {execution && (
        <div className="panel-body">
          <Preview command={command} />
        </div>
      )}
      {isRemedy(command) && (
        <div className="grounds">
          <Grounds command={command} />
        </div>
      )}
      <Decision command={command} onDecided={onDecided} />
    </article>
  );
}
