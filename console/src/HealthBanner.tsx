import { type Health, readHealth } from "./gateway.ts";
import { type Reading, useReading } from "./reading.ts";

export const HEALTH_LABELS: Record<Health, string> = { PASS: "Healthy", FAIL: "Unhealthy" };

const MEANINGS: Record<Health, string> = {
  PASS: "The database answers and the install is seeded.",
  FAIL: "The database does not answer, or the install is not seeded.",
};

export function HealthBanner() {
  const { tone, headline, detail } = describe(useReading(readHealth));
  return (
    <section className="health" data-tone={tone} aria-label="Health" aria-live="polite">
      <h2>{headline}</h2>
      <p className="aside">{detail}</p>
    </section>
  );
}

function describe(reading: Reading<Health>) {
  switch (reading.state) {
    case "loading":
      return { tone: "waiting", headline: "Checking…", detail: "Waiting for the gateway." };
    case "failed":
      return { tone: "unknown", headline: "Health unknown", detail: reading.reason };
    case "read":
      return {
        tone: reading.value === "PASS" ? "good" : "bad",
        headline: HEALTH_LABELS[reading.value],
        detail: `${MEANINGS[reading.value]} Checked at ${reading.at.toLocaleTimeString()}.`,
      };
  }
}
