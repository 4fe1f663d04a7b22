import { getPriority } from "node:os";
import { expect, test } from "vitest";
import { run } from "../bootstrap/programs.js";

// Its input ends only after its priority has been set.
const niceness = async (yields: boolean) =>
  Number(await run("sh", ["-c", "cat; ps -o nice= -p $$"], { yields }));

test("only a program that yields runs at a lower priority", async () => {
  const own = getPriority();
  expect([await niceness(false), await niceness(true)]).toEqual([own, Math.min(own + 5, 19)]);
});
