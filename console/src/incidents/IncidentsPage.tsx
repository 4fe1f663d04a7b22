import { useQuery } from "@tanstack/react-query";
import { ask, readAll } from "../api/gateway.ts";
import { IncidentsDocument } from "../api/generated.ts";
import { nextWait, STEADY } from "../api/pace.ts";
import { useListing } from "../api/reading.ts";
import { Page, Panel } from "../ui/Page.tsx";
import { Empty, Listed, Loaded } from "../ui/states.tsx";
import { IncidentRows } from "./IncidentRows.tsx";
import { byNeed } from "./standing.ts";
import { Triggers } from "./Triggers.tsx";

const PAGE = 100;

/** All of them, since the oldest may be the one that needs a person. */
const readOpen = () =>
  readAll(async (after) => (await ask(IncidentsDocument, { open: true, first: PAGE, after })).incidents);

export function IncidentsPage() {
  const open = useQuery({
    queryKey: ["open incidents"],
    queryFn: readOpen,
    select: byNeed,
    // Each round reads every page.
    refetchInterval: ({ state }) => nextWait(STEADY, state) * Math.ceil((state.data?.length || 1) / PAGE),
  });
  const closed = useListing(IncidentsDocument, { open: false, first: 10 }, (data) => data.incidents, STEADY);
  const noneHasClosed = closed.data?.length === 0 && !closed.error;

  return (
    <Page title="Incidents" lead="Each alert, and what the operator has done about it.">
      <Panel title="Open">
        <Loaded from={open}>
          {(incidents) => {
            if (incidents.length > 0) return <IncidentRows incidents={incidents} />;
            return noneHasClosed ? <NoAlertYet /> : <Empty title="No incident is open" />;
          }}
        </Loaded>
      </Panel>
      {!noneHasClosed && (
        <Panel title="Closed">
          <Listed from={closed} empty={<Empty title="None has closed" />}>
            {(incidents) => <IncidentRows incidents={incidents} />}
          </Listed>
        </Panel>
      )}
      <Triggers />
    </Page>
  );
}

function NoAlertYet() {
  return (
    <Empty
      title="No alert has come yet"
      type="mnemose token create --name alertmanager --role agent --alerts-only"
    >
      Give Alertmanager a webhook receiver with the API’s address and the path{" "}
      <code>/webhooks/alertmanager</code>, or Grafana one with <code>/webhooks/grafana</code>. It sends this
      token as a bearer:
    </Empty>
  );
}
