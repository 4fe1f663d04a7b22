import { expect, test } from "vitest";
import { CHECKOUT, freePort, mnemose, scratch, start } from "../support/program.ts";

test("the same Workers run a ping and take an alert under plain `wrangler dev`", async () => {
  const port = await freePort();
  const args = ["scripts/enter.js", "dev-wrangler", "--port", String(port), "--persist-to", scratch()];
  const wrangler = start(process.execPath, args, { cwd: CHECKOUT, env: process.env });
  const url = `http://127.0.0.1:${port}`;
  const health = async () => {
    if (wrangler.child.exitCode !== null) return wrangler.output.stderr;
    return (await fetch(`${url}/health`)).json();
  };
  await expect
    .poll(health, { timeout: 600_000, interval: 250 })
    .toSatisfy((said) => said.status || said.length);
  expect(await health()).toEqual({ status: "pass" });

  const [token] = wrangler.output.stderr.match(/mnm_[0-9a-f]{64}/);
  const env = { MNEMOSE_URL: url, MNEMOSE_TOKEN: token };
  expect((await mnemose(["run", "system.ping", "--wait"], { cwd: scratch(), env })).stdout).toMatch(
    /^VERIFIED/,
  );
  const key = await mnemose(["notification", "key"], { cwd: scratch(), env });
  expect(key.stdout, key.stderr).toMatch(/^whsec_/);

  const cli = async (...args: string[]) => (await mnemose(args, { cwd: scratch(), env })).stdout;
  const sender = await cli("token", "create", "--name", "grafana", "--role", "agent", "--alerts-only");
  const delivered = await fetch(`${url}/webhooks/alertmanager`, {
    method: "POST",
    headers: { authorization: `Bearer ${sender.trim()}`, "content-type": "application/json" },
    body: JSON.stringify({ version: "4", alerts: [{ status: "firing", labels: { alertname: "DiskFull" } }] }),
  });
  expect(delivered.ok, await delivered.text()).toBe(true);
  const [{ id }] = JSON.parse(await cli("incident", "list", "--json"));
  await expect.poll(() => cli("incident", "show", id)).toContain("NEEDS_PERSON");
  await cli("incident", "clear", id);
  await expect.poll(() => cli("incident", "list", "--all")).toMatch(/CLOSED .* DiskFull/);
}, 660_000);
