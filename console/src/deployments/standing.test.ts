import { expect, test } from "vitest";
import type { ReportStanding } from "../api/generated.ts";
import { verdictOn } from "./standing.ts";

test("only a current report with no difference, of a provisioned record, looks healthy", () => {
  const toneOf = (standing: ReportStanding, differences: string[], isProvisioned: boolean) =>
    verdictOn({ server: "web1", reportedAt: null, release: null, standing, differences }, isProvisioned)[0];
  expect(toneOf("CURRENT", [], true)).toBe("good");
  expect([
    toneOf("NOT_REPORTED", [], true),
    toneOf("STALE", [], true),
    toneOf("CURRENT", ["web is failed"], true),
    toneOf("CURRENT", [], false),
  ]).not.toContain("good");
});
