import { openSync, readFileSync, renameSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { perform } from "../steps/perform.ts";
import { publish } from "../steps/publish.ts";
import { bareMachine, recordingScreen, write } from "./machine.ts";

let machine: ReturnType<typeof bareMachine>;
let performed: string[];

function transform(title, from, to, change, needs) {
  return {
    title,
    needs,
    product: { inputs: [from.split("/")[0]], outputs: [to] },
    async perform({ scratch }) {
      performed.push(title);
      write(join(scratch, "file"), change(readFileSync(from, "utf8")));
      await publish(join(scratch, "file"), to);
    },
  };
}

const tool = { title: "tool", perform: async () => void performed.push("tool") };
const trim = transform("trim", "source/text", "trimmed", (text) => text.trim(), [tool]);
const shout = transform("shout", "trimmed", "loud", (text) => text.toUpperCase(), [trim]);

async function build(goals = [shout], screen = recordingScreen()) {
  performed = [];
  await perform(goals, screen);
  return performed;
}

beforeEach(() => {
  machine = bareMachine();
  write("source/text", "hello");
});

test("steps run after those they need, as numbered plain lines", async () => {
  const screen = recordingScreen();
  expect(await build([shout], screen)).toEqual(["tool", "trim", "shout"]);
  expect(screen.text.replace(/[\d.]+s\b/g, "TIME")).toBe(
    `[1/3] tool...
[1/3] tool: done (TIME)
[2/3] trim...
[2/3] trim: done (TIME)
[3/3] shout...
[3/3] shout: done (TIME)
Set up in TIME.
`,
  );
});

test("on a terminal a running step's line fits the width and is erased when it ends", async () => {
  vi.stubEnv("TERM", "xterm");
  const screen = recordingScreen({ isTTY: true, columns: 13 });
  await build([tool], screen);
  expect(screen.text).toContain("[1/1] tool..\n\x1b[1F\x1b[J[1/1] tool: done");
});

test("with the same content nothing runs, no tool is sought and nothing is printed", async () => {
  await build();
  utimesSync("source/text", 1, 1);
  const screen = recordingScreen();
  expect(await build([shout], screen)).toEqual([]);
  expect(screen.text).toBe("");
});

test("a change is built even if its size and date are the same", async () => {
  utimesSync("source/text", 1, 1);
  await build();
  write("source/text", "howdy");
  utimesSync("source/text", 1, 1);
  await build();
  expect(readFileSync("loud", "utf8")).toBe("HOWDY");
});

test("renaming an input is a change", async () => {
  write("source/one", "");
  await build();
  renameSync("source/one", "source/other");
  expect(await build()).toContain("trim");
});

test("a step is skipped when the one before it produced the same again", async () => {
  await build();
  write("source/text", " hello ");
  expect(await build()).toEqual(["tool", "trim"]);
});

test("an output that was deleted or overwritten is made again", async () => {
  await build();
  rmSync("loud");
  expect(await build()).toEqual(["shout"]);
  write("loud", "something else");
  expect(await build()).toEqual(["shout"]);
});

test.each(["edited", "hello"])("after an edit during a step, the next build is of %j", async (text) => {
  const copy = transform("copy", "source/text", "copied", (same) => same);
  const racing = {
    ...copy,
    perform(workshop) {
      write("source/text", "edited");
      return copy.perform(workshop);
    },
  };
  await build([racing]);
  write("source/text", text);
  expect(await build([copy])).toEqual(["copy"]);
  expect(readFileSync("copied", "utf8")).toBe(text);
});

test("a program that has an output open keeps the old content", async () => {
  await build();
  const open = openSync("loud", "r");
  write("source/text", "goodbye");
  await build();
  expect([readFileSync(open, "utf8"), readFileSync("loud", "utf8")]).toEqual(["HELLO", "GOODBYE"]);
});

test("a failure stops the other steps, and gives the failing program's output", async () => {
  machine.install("endless", "sleep 1000 & touch started; wait");
  machine.install("broken", "until [ -e started ]; do sleep 0.05; done; echo cause >&2; exit 7");
  const running = (title) => ({ title, perform: ({ run }) => run(title, []) });
  const screen = recordingScreen();

  await expect(
    build([running("endless"), { ...tool, needs: [running("broken")] }], screen),
  ).rejects.toMatchObject({
    message: "broken exited with code 7",
    output: "cause\n",
  });
  expect(screen.text).toMatch(/broken: FAILED.*\n.*endless: stopped/);
  expect(performed).toEqual([]);
});

test("a second build waits for the first, and repeats none of its work", async () => {
  const screen = recordingScreen();
  const slowTool = {
    title: "slow",
    perform: () => vi.waitFor(() => expect(screen.text).toContain("Waiting"), 30_000),
  };
  const goal = { ...trim, needs: [slowTool] };
  await Promise.all([build([goal]), build([goal], screen)]);
  expect(performed).toEqual(["trim"]);
});
