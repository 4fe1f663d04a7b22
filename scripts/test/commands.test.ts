import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { runChecks } from "../commands/checks.ts";
import { devWrangler } from "../commands/dev-wrangler.ts";
import { bareMachine, recordingScreen } from "./machine.ts";

const check = (name, more = {}) => ({ name, needs: [], command: [name], ...more });

function machineWithSuites() {
  const machine = bareMachine();
  machine.install("good");
  machine.install("bad", "exit 1");
  return machine;
}

test("every check runs, and one that fails or cannot start fails the whole", async () => {
  machineWithSuites();
  const screen = recordingScreen();
  await expect(runChecks([check("bad"), check("absent"), check("good")], [], screen)).rejects.toThrow(
    "2 of 3 failed: bad, absent",
  );
  expect(screen.text).toMatch(/Summary\n +FAILED +bad .*\n +FAILED +absent .*\n +passed +good /);
});

test("checks can be chosen by name, and an unknown name is refused", async () => {
  const machine = machineWithSuites();
  const all = [check("bad"), check("good")];
  await runChecks(all, ["good"], recordingScreen());
  await expect(runChecks(all, ["good", "god"])).rejects.toMatchObject({ help: "choose from bad, good" });
  expect([machine.callsOf("good").length, machine.callsOf("bad").length]).toEqual([1, 0]);
});

test("checks can be left out by name", async () => {
  const machine = machineWithSuites();
  await runChecks([check("bad"), check("good")], ["--except", "bad"], recordingScreen());
  expect([machine.callsOf("good").length, machine.callsOf("bad").length]).toEqual([1, 0]);
});

test("a suite that cannot run is named, and in CI is a failure", async () => {
  machineWithSuites();
  const browser = [check("browser", { obstacle: "it needs Chromium" })];
  const screen = recordingScreen();

  vi.stubEnv("CI", undefined);
  await runChecks(browser, [], screen);
  expect(screen.text).toContain("NOT RUN  browser  it needs Chromium");

  vi.stubEnv("CI", "true");
  await expect(runChecks(browser, [], screen)).rejects.toThrow("1 of 1 failed: browser");
});

test.each([
  [["--port", "http"], 'not "http"'],
  [["--port", "65536"], 'not "65536"'],
  [["--persist-to="], "needs a folder"],
  [["--remote"], "'--remote'"],
])("dev:wrangler refuses %j and changes nothing", async (args, message) => {
  bareMachine();
  await expect(devWrangler(args)).rejects.toThrow(message);
  expect(readdirSync(".")).toEqual([]);
});

test("dev:wrangler names a busy port and changes nothing", async () => {
  bareMachine();
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const { port } = server.address();
  await expect(devWrangler(["--port", String(port)])).rejects.toThrow(`cannot use port ${port}`);
  expect(readdirSync(".")).toEqual([]);
});
