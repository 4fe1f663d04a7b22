import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Account } from "../src/account/account.ts";
import type { Script } from "../src/account/model.ts";
import { parseArguments } from "../src/arguments.ts";
import { Crons } from "../src/events/crons.ts";
import { Gate } from "../src/runtime/gate.ts";
import { isLoopbackHostname } from "../src/runtime/outbound.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { splitStatements } from "../src/sql.ts";
import { newFolder } from "./harness.ts";

const TRIGGER =
  "create temp trigger t after insert on a begin\r\n select case 1 when 1 then 2 end; select 'end;';\r\nend";

test.for<[string, string[]]>([
  ["SELECT 1; SELECT 2", ["SELECT 1", "SELECT 2"]],
  ["-- only; a comment\n;; /* and; another */", []],
  ["SELECT 'it''s; -- fine'; -- trailing", ["SELECT 'it''s; -- fine'"]],
  ['SELECT "a;b", [c;d], `e;f` /* ; */ FROM g;', ['SELECT "a;b", [c;d], `e;f` /* ; */ FROM g']],
  [`${TRIGGER};\r\nSELECT 1`, [TRIGGER, "SELECT 1"]],
  [
    "CREATE TABLE trigger_log (a); DROP TRIGGER t; END",
    ["CREATE TABLE trigger_log (a)", "DROP TRIGGER t", "END"],
  ],
])("SQL is split where SQLite would end a statement: %j", ([sql, statements]) => {
  expect(splitStatements(sql)).toEqual(statements);
});

test.for<[string, boolean]>([
  ["http://localhost:1", true],
  ["http://127.0.0.1", true],
  ["http://127.1", true],
  ["http://[::1]", true],
  ["http://127.0.0.1.example.invalid", false],
  ["http://localhost.invalid", false],
  ["http://127.0.0.1@example.invalid", false],
  ["http://192.0.2.1", false],
  ["http://[2001:db8::1]", false],
])("only loopback counts as loopback: %s", ([url, expected]) => {
  expect(isLoopbackHostname(new URL(url).hostname)).toBe(expected);
});

test.for(["app.test", "app.test=0", "app.test=65536", "app.test=80x", "no host=80"])(
  "--publish %s is refused",
  (value) => {
    expect(() => parseArguments(["--data-dir", "data", "--publish", value])).toThrow(
      `--publish ${value} is not`,
    );
  },
);

test("a change that throws leaves the account as it was, in memory and on disk", () => {
  const path = join(newFolder(), "account.json");
  const account = Account.open(path);
  account.change(({ origins }) => origins.push({ hostname: "kept.test", port: 1 }));
  const halfDone = () =>
    account.change(({ origins }) => {
      origins.pop();
      throw new Error("refused");
    });
  expect(halfDone).toThrow("refused");
  expect(account.state.origins).toHaveLength(1);
  expect(Account.open(path).state).toEqual(account.state);
});

test("the gate lets work finish, holds new work, and maintains once for all who wait", async () => {
  const gate = new Gate(60_000);
  const events: string[] = [];
  let generation = 1;
  const pass = (needed: number, name: string, until?: Promise<void>) =>
    gate.pass(
      () => (generation >= needed ? generation : undefined),
      async () => void events.push(`maintained to ${++generation}`),
      async (used) => {
        await until;
        events.push(`${name} on ${used}`);
      },
    );

  const slow = Promise.withResolvers<void>();
  const all = [pass(1, "slow", slow.promise), pass(2, "a"), pass(2, "b"), pass(1, "held")];
  await new Promise(setImmediate);
  expect(events).toEqual([]);
  slow.resolve();
  await Promise.all(all);
  expect(events).toEqual(["slow on 1", "maintained to 2", "a on 2", "b on 2", "held on 2"]);
});

test("work that never ends delays maintenance only until the limit", async () => {
  const gate = new Gate(1);
  let state: string | undefined;
  const maintain = async () => {
    state = "maintained";
  };
  void gate.pass(
    () => "stuck",
    maintain,
    () => new Promise(() => {}),
  );
  expect(
    await gate.pass(
      () => state,
      maintain,
      async (seen) => seen,
    ),
  ).toBe("maintained");
});

test("crons fire on schedule, in UTC with Sunday as day 1, until they are removed", async () => {
  vi.useFakeTimers({ now: new Date("2027-01-02T23:58:30Z") });
  onTestFinished(() => void vi.useRealTimers());
  const account = Account.open(join(newFolder(), "account.json"));
  const fired: string[] = [];
  const dispatch = async (worker: string, _: string, { cron }: { cron: string }) => {
    fired.push(`${new Date().toISOString().slice(11, 16)} ${worker} ${cron}`);
    return "ok";
  };
  new Crons(account, { dispatch } as Pick<Runtime, "dispatch">);

  const schedules = [{ cron: "* * * * *" }, { cron: "0 0 * * 1" }];
  account.change(({ scripts }) => scripts.push({ name: "app", schedules } as Script));
  await vi.advanceTimersByTimeAsync(120_000);
  account.change(({ scripts }) => scripts.pop());
  await vi.advanceTimersByTimeAsync(120_000);

  expect(fired.sort()).toEqual(["23:59 app * * * * *", "00:00 app * * * * *", "00:00 app 0 0 * * 1"].sort());
});
