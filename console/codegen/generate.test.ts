import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { GENERATED, generate } from "./generate.ts";

test("the generated types are those of today's schema and operations", async () => {
  const isCurrent = readFileSync(GENERATED, "utf8") === (await generate());
  expect(isCurrent, "run `npm run codegen --workspace console`").toBe(true);
}, 60_000);
