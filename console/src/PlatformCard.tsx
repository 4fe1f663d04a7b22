import { useCallback } from "react";
import { Card, Facts } from "./Card.tsx";
import { readPlatform } from "./gateway.ts";
import { HEALTH_LABELS } from "./HealthBanner.tsx";
import { useReading } from "./reading.ts";

const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "long", timeStyle: "long" });
const unknown = <span className="aside">Unknown</span>;

export function PlatformCard({ tenant }: { tenant: string }) {
  const platform = useReading(useCallback(() => readPlatform(tenant), [tenant]));
  return (
    <Card title="Platform">
      <Facts
        reading={platform}
        facts={[
          { label: "Health", show: ({ health }) => HEALTH_LABELS[health] },
          { label: "Version", show: ({ version }) => version ?? unknown },
          { label: "Initialized", show: ({ initializedAt: at }) => (at ? <Moment at={at} /> : unknown) },
        ]}
      />
    </Card>
  );
}

function Moment({ at }: { at: string }) {
  const instant = Date.parse(at);
  return Number.isNaN(instant) ? at : <time dateTime={at}>{moments.format(instant)}</time>;
}
