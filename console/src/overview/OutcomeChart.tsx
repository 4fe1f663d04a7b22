import { OutcomesDocument, type OutcomesQuery } from "../api/generated.ts";
import { SLOW } from "../api/pace.ts";
import { useReading } from "../api/reading.ts";
import { Panel } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

type Day = OutcomesQuery["outcomes"][number];

const SERIES = [
  { key: "verified", label: "Verified", tone: "good" },
  { key: "failed", label: "Failed", tone: "bad" },
  { key: "interrupted", label: "Interrupted", tone: "warn" },
  { key: "notRun", label: "Not run", tone: "plain" },
] as const;

const dates = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const dateOf = (day: Day | undefined) => day && dates.format(new Date(day.day));
const totalOf = (day: Day) => SERIES.reduce((sum, { key }) => sum + day[key], 0);
const describe = (day: Day) =>
  `${dateOf(day)}: ${SERIES.map(({ key, label }) => `${day[key]} ${label.toLowerCase()}`).join(", ")}`;

export function OutcomeChart() {
  const reading = useReading(OutcomesDocument, {}, { pace: SLOW });
  return (
    <Panel title="Outcomes" actions={<span className="muted">14 days, UTC</span>}>
      <Loaded from={reading}>
        {({ outcomes }) =>
          outcomes.some(totalOf) ? (
            <Bars days={outcomes} />
          ) : (
            <Empty title="No command has finished lately" type="mnemose run system.ping" />
          )
        }
      </Loaded>
    </Panel>
  );
}

function Bars({ days }: { days: Day[] }) {
  const most = Math.max(...days.map(totalOf));
  return (
    <div className="chart">
      <small aria-hidden>{most.toLocaleString("en")}</small>
      <ol className="bars">
        {days.map((day) => (
          <li key={day.day} title={describe(day)}>
            <span className="unseen">{describe(day)}</span>
            {SERIES.filter(({ key }) => day[key] > 0).map(({ key, tone }) => (
              <i key={key} data-tone={tone} style={{ height: `${(100 * day[key]) / most}%` }} />
            ))}
          </li>
        ))}
      </ol>
      <div className="axis" aria-hidden>
        <small>{dateOf(days[0])}</small>
        <small>{dateOf(days.at(-1))}</small>
      </div>
      <ul className="legend">
        {SERIES.map(({ key, label, tone }) => (
          <li key={key}>
            <i data-tone={tone} /> {label}{" "}
            <b>{days.reduce((sum, day) => sum + day[key], 0).toLocaleString("en")}</b>
          </li>
        ))}
      </ul>
    </div>
  );
}
