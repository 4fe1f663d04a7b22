import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ask, readAll } from "../api/gateway.ts";
import { ObservationsDocument, type ObservationsQuery } from "../api/generated.ts";
import { reportOf } from "../playbooks/evidence.ts";
import { Report } from "../playbooks/Report.tsx";
import { Badge } from "../ui/Badge.tsx";
import { Code, Fold, Json } from "../ui/Code.tsx";
import { objectOf, objectsOf } from "../ui/json.ts";
import { Panel } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { capitalised, labelOf, visible } from "../ui/words.ts";
import { replyText, requestText } from "./transcript.ts";

type Observation = ObservationsQuery["command"]["observations"]["nodes"][number];

interface Props {
  id: string;
  digests: string[];
  /** Those that a playbook is for. */
  servers: string[] | undefined;
  /** Whether the page shows the preview's report already. */
  hasForecast: boolean;
}

/** Evidence never changes, so it is read again only when `digests` shows that there is more. */
export function Observations({ id, digests, ...context }: Props) {
  const reading = useQuery({
    queryKey: ["observations", id, digests],
    queryFn: () =>
      digests.length === 0
        ? []
        : readAll(async (after) => (await ask(ObservationsDocument, { id, after })).command.observations),
    staleTime: "static",
    placeholderData: keepPreviousData,
  });
  return (
    <Panel
      title="Evidence and logs"
      lead={`What the ${context.servers ? "executor" : "runner sent and"} saw. Each document is checked against its digest.`}
    >
      <Loaded from={reading}>
        {(observations) =>
          observations.length === 0 ? (
            <Empty title="Nothing has been observed" />
          ) : (
            <ul className="rows padded">
              {observations.map((observation) => (
                <Evidence key={observation.digest} {...observation} {...context} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}

function Evidence({
  phase,
  late,
  digest,
  document,
  servers,
  hasForecast,
}: Observation & Omit<Props, "id" | "digests">) {
  const report = servers && reportOf(document, servers);
  const exchanges = objectsOf(objectOf(document).exchanges);
  return (
    <li className="stack tight">
      <div className="cluster">
        <h3>{labelOf(phase)}</h3>
        {late && <Badge tone="warn">Came late, and decided nothing</Badge>}
      </div>
      {report &&
        (phase === "PREVIEW" && hasForecast ? (
          <Fold title="Report">
            <Report report={report} />
          </Fold>
        ) : (
          <Report report={report} />
        ))}
      {exchanges.map(({ for: purpose, request, reply, error }, index) => {
        const { method } = objectOf(request);
        const outcome = reply ? objectOf(reply).status : "no reply";
        return (
          <Fold key={index} title={capitalised(visible(`${purpose}: ${method} → ${outcome}`))}>
            <Code text={requestText(request)} />
            <Code text={reply ? replyText(reply) : String(error)} />
          </Fold>
        );
      })}
      <Fold title={`Document ${digest.slice(0, 12)}`} open={!report && exchanges.length === 0}>
        <Json value={document} />
        <small>SHA-256 {digest}</small>
      </Fold>
    </li>
  );
}
