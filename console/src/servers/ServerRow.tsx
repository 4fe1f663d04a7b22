import { Link } from "@tanstack/react-router";
import type { ReadingFragment, ServerFragment } from "../api/generated.ts";
import type { Operation } from "../catalog/catalog.ts";
import { Badge } from "../ui/Badge.tsx";
import { Fold, Json } from "../ui/Code.tsx";
import { Facts } from "../ui/Page.tsx";
import { Ago, useNow } from "../ui/Time.tsx";
import { visible } from "../ui/words.ts";
import { FACTS, factsOf, isStale, slotsOf, verdictOn } from "./readings.ts";

const NEARLY_FULL = 90;

export function ServerRow({ server, watched }: { server: ServerFragment; watched: Operation[] }) {
  const { name, fleet, environment, groups, readings } = server;
  const facts = readings.find(({ operation }) => operation === FACTS);
  const slots = slotsOf(server, watched);
  return (
    <li className="server">
      <div className="stack tight">
        <div className="cluster">
          <h3>{visible(name)}</h3>
          <span className="tag">{visible(environment)}</span>
        </div>
        <small>
          Fleet {visible(fleet)}
          <br />
          {groups.length > 0 ? `In ${visible(groups.join(", "))}` : "In no group"}
        </small>
      </div>
      <div className="stack tight">
        <Standing label="Facts" reading={facts} never="Never read" />
      </div>
      <div className="stack tight">
        {!slots.some(({ isAudit }) => isAudit) && <Standing label="Drift" never="Never audited" />}
        {slots.map(({ operation, isAudit, reading }) => (
          <Standing
            key={operation}
            label={operation}
            reading={reading}
            never={isAudit ? "Never audited" : "Never read"}
          />
        ))}
      </div>
    </li>
  );
}

interface StandingProps {
  label: string;
  reading?: ReadingFragment | undefined;
  never: string;
}

function Standing({ label, reading, never }: StandingProps) {
  const now = useNow();
  const [tone, verdict] = reading ? verdictOn(reading, now) : (["plain", never] as const);
  return (
    <>
      <div className="cluster">
        {label} <Badge tone={tone}>{verdict}</Badge>
        {reading && (
          <small>
            <Link to="/commands/$id" params={{ id: reading.commandId }}>
              <Ago at={reading.observedAt} />
            </Link>
          </small>
        )}
      </div>
      {reading?.cause && <small className="quoted">{visible(reading.cause)}</small>}
      {reading?.status === "READ" && (
        <div className={isStale(reading, now) ? "muted" : undefined}>
          {reading.operation === FACTS && <Summary data={reading.data} />}
          <Fold title="All that was read">
            <Json value={reading.data} />
          </Fold>
        </div>
      )}
    </>
  );
}

function Summary({ data }: { data: unknown }) {
  const { system, fullestDisk, failedUnits, pendingUpdates } = factsOf(data);
  const urgent = (text: string, is: boolean) => (
    <bdi className={is ? "urgent" : undefined}>{visible(text)}</bdi>
  );
  return (
    <Facts
      of={{
        System: visible(system ?? "Unknown"),
        "Fullest disk": fullestDisk
          ? urgent(`${fullestDisk.percent}% of ${fullestDisk.mount}`, fullestDisk.percent >= NEARLY_FULL)
          : "Unknown",
        "Failed units": failedUnits?.length
          ? urgent(failedUnits.join(", "), true)
          : failedUnits
            ? "None"
            : "Unknown",
        Updates: pendingUpdates === null ? "Unknown" : `${pendingUpdates || "None"} pending`,
      }}
    />
  );
}
