import { Link } from "@tanstack/react-router";
import { type HealthCheckFragment, type ScheduleFragment, TriggersDocument } from "../api/generated.ts";
import { SLOW } from "../api/pace.ts";
import { useReading } from "../api/reading.ts";
import { Badge } from "../ui/Badge.tsx";
import { Panel } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/Table.tsx";
import { Ago, Moment } from "../ui/Time.tsx";
import { sentence, visible } from "../ui/words.ts";
import { isOverdue, verdictOnCheck } from "./verdicts.ts";

export function Triggers() {
  const triggers = useReading(TriggersDocument, {}, { pace: SLOW });
  const readAt = triggers.dataUpdatedAt;
  return (
    <Loaded from={triggers}>
      {({ schedules, healthChecks }) => (
        <>
          <Panel title="Schedules">
            <Schedules rows={schedules} readAt={readAt} />
          </Panel>
          <Panel title="Health checks">
            <HealthChecks rows={healthChecks} readAt={readAt} />
          </Panel>
        </>
      )}
    </Loaded>
  );
}

function Schedules({ rows, readAt }: { rows: ScheduleFragment[]; readAt: number }) {
  if (rows.length === 0) {
    return (
      <Empty title="Nothing is scheduled">
        A file in the project’s <code>schedules/</code> requests an operation, or audits for drift, at set
        times.
      </Empty>
    );
  }
  return (
    <Table
      rows={rows}
      keyOf={({ name }) => name}
      columns={{
        name: ({ name }) => visible(name),
        does: ({ operation, audit }) => `${audit ? "Audits" : "Requests"} ${operation}`,
        when: ({ cron, timeZone }) => (
          <span>
            <code>{visible(cron)}</code> <small>{visible(timeZone)}</small>
          </span>
        ),
        next: (schedule) => (
          <span className="cluster">
            {schedule.nextAt ? <Moment at={schedule.nextAt} /> : "Never"}
            {isOverdue(schedule, readAt) && <Badge tone="warn">Overdue</Badge>}
          </span>
        ),
        last: (schedule) => <LastFiring {...schedule} />,
      }}
    />
  );
}

function LastFiring({ lastCommandId, skippedBecause }: ScheduleFragment) {
  return (
    <span>
      <span className="cluster">
        {skippedBecause && <Badge tone="warn">Skipped</Badge>}
        {lastCommandId ? (
          <Link to="/commands/$id" params={{ id: lastCommandId }}>
            Its last command
          </Link>
        ) : (
          <Badge>Never run</Badge>
        )}
      </span>
      {skippedBecause && <small className="quoted">{sentence(visible(skippedBecause))}</small>}
    </span>
  );
}

function HealthChecks({ rows, readAt }: { rows: HealthCheckFragment[]; readAt: number }) {
  if (rows.length === 0) {
    return (
      <Empty title="Nothing is checked">
        A file in the project’s <code>health-checks/</code> asks an address every minute, and raises an alert
        when it fails.
      </Empty>
    );
  }
  return (
    <Table
      rows={rows}
      keyOf={({ name }) => name}
      columns={{
        name: ({ name }) => visible(name),
        address: ({ url }) => <code>{visible(url)}</code>,
        status(check) {
          const [tone, verdict] = verdictOnCheck(check, readAt);
          return (
            <span>
              <Badge tone={tone}>{verdict}</Badge>
              {check.cause && <small className="quoted">{visible(check.cause)}</small>}
            </span>
          );
        },
        checked: ({ checkedAt }) => (checkedAt ? <Ago at={checkedAt} /> : "Never"),
      }}
    />
  );
}
