import { getRouteApi, Link } from "@tanstack/react-router";
import { ask } from "../api/gateway.ts";
import { ClearIncidentDocument, type IncidentDetailFragment, IncidentDocument } from "../api/generated.ts";
import { STEADY } from "../api/pace.ts";
import { useReading } from "../api/reading.ts";
import { CommandRows } from "../commands/CommandRows.tsx";
import { CopyLink } from "../shell/CopyLink.tsx";
import { isMissing, NoSuch } from "../shell/NoSuch.tsx";
import { useMay } from "../shell/viewer.ts";
import { Action } from "../ui/Action.tsx";
import { Reason } from "../ui/Field.tsx";
import { Notice } from "../ui/Notice.tsx";
import { Facts, Page, Panel } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Ago, Moment } from "../ui/Time.tsx";
import { count, sentence, visible } from "../ui/words.ts";
import { factsOfAlert } from "./Alert.tsx";
import { IncidentBadge } from "./IncidentRows.tsx";
import { ModelWarning } from "./ModelWarning.tsx";
import { Steps, useStep } from "./Steps.tsx";
import { needsPerson, STANDINGS } from "./standing.ts";

const route = getRouteApi("/signed-in/incidents/$id");

interface Props {
  incident: IncidentDetailFragment;
}

export function IncidentPage() {
  const { id } = route.useParams();
  const reading = useReading(
    IncidentDocument,
    { id },
    { pace: STEADY, isSettled: ({ incident }) => incident.state === "CLOSED" },
  );
  const incident = reading.data?.incident;
  const crumb = <Link to="/incidents">Incidents</Link>;

  if (isMissing(reading.error)) return <NoSuch thing="incident" above={crumb} />;

  return (
    <Page
      title={incident ? visible(incident.alert.name) : "Incident"}
      above={crumb}
      beside={<span role="status">{incident && <IncidentBadge state={incident.state} />}</span>}
      actions={
        <>
          {incident && <Clear incident={incident} />}
          <CopyLink />
        </>
      }
    >
      <Loaded from={reading}>
        {({ incident }) => (
          <>
            {needsPerson(incident) && incident.cause && (
              <Notice tone="bad">{sentence(visible(incident.cause))}</Notice>
            )}
            <div className="columns">
              <div className="stack">
                <Diagnosis incident={incident} />
                {incident.remedyId && <Remedy id={incident.remedyId} />}
                <Evidence incident={incident} />
                <Panel title="Alert">
                  <Facts of={factsOfAlert(incident.alert)} />
                </Panel>
              </div>
              <Standing incident={incident} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Clear({ incident: { id, firing } }: Props) {
  if (!useMay("APPROVE") || !firing) return null;
  return (
    <Action
      label="The alert has cleared"
      title="Has the alert cleared?"
      confirm="It has cleared"
      onSubmit={(entry) => ask(ClearIncidentDocument, { id, reason: entry("reason") || null })}
    >
      <p>
        Say so for a sender that never will. A remedy that has not started is withdrawn. If the alert comes
        again, it opens a new incident.
      </p>
      <Reason />
    </Action>
  );
}

function Diagnosis({ incident: { diagnosis, model, rule } }: Props) {
  if (!diagnosis) return null;
  return (
    <Panel
      title="Diagnosis"
      lead={visible(model ? `By the model ${model}` : rule ? `By the rule ${rule}` : "")}
    >
      <ModelWarning model={model} />
      <p className="panel-body quoted">{visible(diagnosis)}</p>
    </Panel>
  );
}

function Remedy({ id }: { id: string }) {
  const step = useStep(id);
  const mayApprove = useMay("APPROVE");
  const review = step.data?.command.state === "AWAITING_APPROVAL" && (
    <Link to="/commands/$id" params={{ id }} className="button">
      {mayApprove ? "Review and decide" : "See its preview"}
    </Link>
  );
  return (
    <Panel title="Remedy" actions={review}>
      <Loaded from={step}>{({ command }) => <CommandRows commands={[command]} />}</Loaded>
    </Panel>
  );
}

function Evidence({ incident: { evidenceIds, evidenceGaps } }: Props) {
  if (evidenceIds.length + evidenceGaps.length === 0) return null;
  return (
    <Panel title="Evidence">
      {[...new Set(evidenceGaps)].map((gap) => (
        <Notice key={gap} tone="warn">
          Could not request {visible(gap)}
        </Notice>
      ))}
      <Steps ids={evidenceIds} />
    </Panel>
  );
}

function Standing({ incident }: Props) {
  const { id, state, until, cause, rule, firing, repeats, openedAt, lastSeenAt, clearedAt, closedAt } =
    incident;
  return (
    <Panel title="Where it stands">
      <Facts
        of={{
          Now: STANDINGS[state].meaning,
          "Waits until": until && <Moment at={until} />,
          "Needed a person": !needsPerson(incident) && cause && sentence(visible(cause)),
          Rule: visible(rule ?? ""),
          Alert: firing ? "Firing" : <>Cleared {clearedAt && <Ago at={clearedAt} />}</>,
          Repeated: repeats > 0 ? count(repeats, "time") : "Never",
          "Last seen": <Ago at={lastSeenAt} />,
          Opened: <Moment at={openedAt} />,
          Closed: closedAt && <Moment at={closedAt} />,
          ID: <code>{id}</code>,
        }}
      />
    </Panel>
  );
}
