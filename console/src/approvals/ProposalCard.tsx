import { ask } from "../api/gateway.ts";
import { CountersignDocument, type ProposalFragment } from "../api/generated.ts";
import { useViewer } from "../shell/viewer.ts";
import { Action } from "../ui/Action.tsx";
import { Diff } from "../ui/Diff.tsx";
import { difference } from "../ui/difference.ts";
import { type JsonObject, objectOf, objectsOf } from "../ui/json.ts";
import { Notice } from "../ui/Notice.tsx";
import { Panel } from "../ui/Page.tsx";
import { TimeLeft } from "../ui/Time.tsx";
import { sentence, visible } from "../ui/words.ts";

export function ProposalCard({ proposal }: { proposal: ProposalFragment }) {
  const { email, permissions } = useViewer();
  const { id, details, proposedBy, countersignedBy, expiresAt } = proposal;
  const [summary, proposer] = [visible(proposal.summary), visible(proposedBy.name)];
  const isSecondPerson = permissions.includes("ADMINISTER") && email && email !== proposedBy.person;
  const standing = countersignedBy
    ? `Countersigned by ${visible(countersignedBy.name)}. ${proposer} can now make this change, once.`
    : !isSecondPerson && "Another admin, signed in through Cloudflare Access, must countersign it.";

  return (
    <Panel
      title={`Proposal: ${summary}`}
      lead={`${proposer} wants this. It loosens the rules, so it needs a second person.`}
    >
      <div className="panel-body stack">
        <Details details={details} />
      </div>
      <div className="decision">
        <p className="muted">
          <TimeLeft until={expiresAt} />
          {standing && ` · ${standing}`}
        </p>
        {!standing && (
          <Action
            label="Countersign"
            look="primary"
            title="Countersign this?"
            onSubmit={() => ask(CountersignDocument, { id })}
          >
            <p>
              {proposer} will be able to {summary}, once.
            </p>
            <Details details={details} />
          </Action>
        )}
      </div>
    </Panel>
  );
}

function Details({ details }: { details: unknown }) {
  const changes = objectsOf(objectOf(details).changes);
  if (changes.length === 0) return <Diff lines={difference(details, details)} />;
  return changes.map((change) => <CatalogChange key={`${change.kind} ${change.name}`} change={change} />);
}

function CatalogChange({ change }: { change: JsonObject }) {
  const { kind, name, before, after, loosens, warnings } = change;
  const lines = difference(before ?? undefined, after ?? undefined).filter(({ mark }) => mark !== "same");
  return (
    <div className="stack tight">
      <div className="cluster">
        <h3>{visible(`${kind} ${name}`)}</h3>
        {loosens === true && (
          <span className="tag" data-tone="warn">
            Loosens the rules
          </span>
        )}
      </div>
      {Array.isArray(warnings) &&
        warnings.map((warning) => (
          <Notice key={warning} tone="warn">
            {sentence(visible(String(warning)))}
          </Notice>
        ))}
      <Diff lines={lines} />
    </div>
  );
}
