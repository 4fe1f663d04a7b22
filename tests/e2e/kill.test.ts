import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { type Cloud, startCloud } from "../support/cloud.ts";
import { asRootOf } from "../support/gateway.ts";
import { scratch } from "../support/program.ts";

const INSTALL = ["install", "--yes", "--admin", "ops@example.com"];
const DESTROY = ["destroy", "--confirm", "production", "--no-backup"];

const named = (...roles: string[]) => roles.map((role) => `mnemose-${role}-production`).sort();
const WHOLE = {
  databases: ["mnemose-production"],
  buckets: named("assets", "reports", "state"),
  namespaces: named("config", "sessions"),
  queues: named("commands", "commands-dlq", "events", "events-dlq"),
  workers: named("agent", "command-runner", "gateway"),
  records: ["api.example.com", "example.com"],
  routes: ["api.example.com/*", "example.com/*"],
  applications: ["example.com"],
  policies: named("admins"),
};

let cloud: Cloud;
let zone: string;
let argumentLog: string;

/** A Node that notes the arguments that it is given. It names itself when asked where the real program is. */
function tellTaleNode(folder: string) {
  const script = `#!/bin/sh
[ "$1" = -p ] && echo "${process.versions.node} $0" && exit
printf '%s\\n' "$*" >> "\${0%/*}/arguments"
exec '${process.execPath.replaceAll("'", "'\\''")}' "$@"`;
  writeFileSync(join(folder, "node"), script, { mode: 0o700 });
  return { node: join(folder, "node"), log: join(folder, "arguments") };
}

beforeAll(async () => {
  cloud = await startCloud();
  zone = await cloud.addZone("example.com");
  const { node, log } = tellTaleNode(scratch());
  Object.assign(cloud.variables, { CLOUDFLARE_ZONE_ID: zone, MNEMOSE_NODE: node });
  argumentLog = log;
});

const everyName = async () => ({ ...(await cloud.account.names()), ...(await cloud.account.namesIn(zone)) });

/** Kills `mnemose` when a call has had its effect and its reply has yet to arrive. */
async function killAt(point: RegExp, args: string[]) {
  const { code, stderr } = await cloud.run(args, {
    cwd: scratch(),
    afterCall: ({ method, path }, { child }) => point.test(`${method} ${path}`) && child.kill("SIGKILL"),
  });
  expect(code, `it was to be killed at ${point}:\n${stderr}`).toBeNull();
}

test.each([
  {
    when: "early",
    install: [/^POST .*\/r2\/buckets$/, /^POST .*\/d1\/database$/, /^POST .*\/access\/apps$/],
    destroy: [/^DELETE .*\/workers\/routes\//, /^DELETE .*\/consumers\//],
  },
  {
    when: "midway",
    install: [/^PUT .*\/workers\/scripts\/[^/]+$/],
    destroy: [/^DELETE .*\/workers\/scripts\//, /^DELETE .*\/r2\/buckets\//],
  },
  {
    when: "late",
    install: [/^POST .*\/dns_records$/, /^PUT .*\/storage\/kv\//],
    destroy: [/^DELETE .*\/d1\/database\//, /^DELETE .*\/mnemose-state-production$/],
  },
])("an install and a destroy that are killed $when converge when run again", async ({ install, destroy }) => {
  for (const point of install) await killAt(point, INSTALL);
  const root = asRootOf(await cloud.must(INSTALL));
  expect([await everyName(), await cloud.plan(), await root.admits()]).toEqual([WHOLE, {}, true]);
  const activeTokens = "SELECT count(*) AS count FROM tokens WHERE revoked_at IS NULL GROUP BY principal_id";
  expect(await cloud.account.sql("production", activeTokens)).toEqual([{ count: 1 }, { count: 1 }]);

  const childArguments = readFileSync(argumentLog, "utf8");
  expect(childArguments).toMatch(/ deploy .*--secrets-file /);
  cloud.expectNoSecret(childArguments);

  for (const point of destroy) await killAt(point, DESTROY);
  await cloud.must(DESTROY);
  expect(Object.values(await everyName()).flat()).toEqual([]);
});
