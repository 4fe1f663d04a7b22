import { expect, test } from "vitest";
import { askerOf } from "./asker.ts";

test.each([
  [null, "ana (operator)"],
  [{ kind: "MCP" }, "ana (operator), through MCP"],
  [{ kind: "SCHEDULE", schedule: "nightly" }, "The schedule nightly"],
  [{ kind: "EVIDENCE" }, "ana (operator), as evidence"],
  [{ kind: "REMEDY", rule: "unit-down" }, "The rule unit-down, as a remedy"],
  [{ kind: "REMEDY", rule: "unit-down", model: "m\u202e" }, "The model m\\u{202e}, as a remedy"],
])("a request from %j was asked by %s", (source, asker) => {
  const request = { requestedBy: { name: "ana", role: "OPERATOR" }, source };
  expect(askerOf(request as Parameters<typeof askerOf>[0])).toBe(asker);
});
