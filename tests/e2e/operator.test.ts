// The operator on HTTP operations. Each story is a tenant of its own on one install, so they run side by side.

import { beforeAll, describe, expect, test, vi } from "vitest";
import { clientAt } from "../support/client.ts";
import { type Dev, graphql, startInstalledDev } from "../support/dev.ts";
import { dialCatalog, startDials } from "../support/dials.ts";
import { incidentsOf } from "../support/incidents.ts";
import { startService } from "../support/service.ts";

const PATIENTLY = { timeout: 120_000, interval: 250 };
const RULE = {
  name: "dial-low",
  match: { alertname: "DialLow" },
  target: "{{ alert.labels.dial }}",
  evidence: [{ operation: "dial.read" }],
  diagnosis: "{{ alert.labels.dial }} is low",
  remedy: { operation: "dial.set", input: { value: 5 } },
};

let dev: Dev;

beforeAll(async () => {
  dev = await startInstalledDev();
});

const fireCron = () => dev.account.call("POST", "/local/crons/mnemose-agent-dev");

const alert = (alertname: string, status = "firing") => ({
  status,
  labels: { alertname, dial: "volume" },
  annotations: { summary: "It is too quiet" },
  startsAt: new Date().toISOString(),
});

function post(sender: string, body: object, token?: string) {
  return fetch(`${dev.apiUrl}/webhooks/${sender}`, {
    method: "POST",
    headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    body: JSON.stringify(body),
  });
}

/** A tenant with one dial, these resources too, and a token for its alerts. */
async function newTenant(slug: string, { origins = [], ...resources }: Record<string, object[]>) {
  const [admin, dials] = await Promise.all([clientAt(dev.apiUrl, dev.token).newTenant(slug), startDials()]);
  const catalog = dialCatalog(dials, ["volume"]);
  await admin.api.apply({ ...catalog, origins: [...catalog.origins, ...origins], ...resources });
  const { token } = await admin.json(
    "token",
    "create",
    "--name",
    "alerts",
    "--role",
    "agent",
    "--alerts-only",
  );
  return {
    admin,
    token,
    changes: () => dials.changes("volume"),
    incidents: (name: string) => incidentsOf(admin.api, name),
    /** The operation of every command so far, oldest first. */
    requested: async () =>
      (await admin.api.ask("{ commands { nodes { operation } } }")).commands.nodes
        .map(({ operation }) => operation)
        .reverse(),
    async send(alerts: object[], sender = "alertmanager", envelope: object = { version: "4" }) {
      const response = await post(sender, { ...envelope, alerts }, token);
      expect(response.ok, await response.text()).toBe(true);
    },
  };
}

describe.concurrent("a schedule", () => {
  test("fires once at the time of day in its own zone, and never hours late", async () => {
    const [timeZone, hour, day] = ["Asia/Kathmandu", 3_600_000, 86_400_000];
    const justNow = new Date().setSeconds(0, 0);
    const [hours, minutes] = new Date(justNow)
      .toLocaleTimeString("en-GB", { timeZone })
      .split(":")
      .map(Number);
    const read = { cron: `${minutes} ${hours} * * *`, operation: "dial.read", target: "volume" };
    const { admin, requested } = await newTenant("scheduled", {
      schedules: [
        { name: "local", timeZone, ...read },
        { name: "utc", ...read },
      ],
    });
    const schedules = async () =>
      (await admin.api.ask("{ schedules { nextAt lastCommandId skippedBecause } }")).schedules;
    const nextTurns = async () => (await schedules()).map(({ nextAt }) => Date.parse(nextAt) - justNow);
    expect(await nextTurns()).toEqual([day, 5.75 * hour]);

    // As if they had been applied yesterday, and the cron had not run since.
    await dev.account.sql("dev", `UPDATE schedules SET next_at = next_at - ${day}, due_at = due_at - ${day}`);
    await Promise.all([fireCron(), fireCron()]);
    await vi.waitFor(async () => expect(await nextTurns()).toEqual([day, 5.75 * hour]), PATIENTLY);
    const [local, utc] = await schedules();
    await admin.api.verified(local.lastCommandId);
    expect(utc).toMatchObject({
      lastCommandId: null,
      skippedBecause: expect.stringContaining("too long ago"),
    });
    expect(await requested()).toEqual(["dial.read"]);
  });
});

describe.concurrent("1,000 copies of an alert make one proposal", () => {
  test.each([
    { posts: 1, copies: 1000 },
    { posts: 50, copies: 20 },
  ])("sent at once as $posts × $copies", async ({ posts, copies }) => {
    const tenant = await newTenant(`storm-${posts}`, { alertRules: [RULE] });
    const incidents = tenant.incidents("DialLow");
    const storm = Array(copies).fill(alert("DialLow"));
    await Promise.all(Array.from({ length: posts }, () => tenant.send(storm)));
    const { remedy } = await incidents.remedyReaches("AWAITING_APPROVAL");
    await tenant.send(storm);
    expect(tenant.changes()).toEqual([]);

    await tenant.admin.json("approve", remedy.id, "--yes", "--wait");
    expect(await incidents.reaches("WATCHING")).toMatchObject({ firing: true, repeats: 999 + copies });
    await tenant.send([{ ...storm[0], status: "resolved" }]);
    await incidents.reaches("CLOSED");
    expect(await incidents.all()).toHaveLength(1);
    expect([await tenant.requested(), tenant.changes()]).toEqual([["dial.read", "dial.set"], [5]]);
  });
});

describe.concurrent("a webhook", () => {
  test("takes Grafana's alert, and withdraws the proposal when it resolves", async () => {
    const tenant = await newTenant("grafana", { alertRules: [RULE] });
    const incidents = tenant.incidents("DialLow");
    const fired = {
      ...alert("DialLow"),
      endsAt: "0001-01-01T00:00:00Z",
      fingerprint: "57c6d9296de2ad39",
      silenceURL: "https://grafana.example.com/alerting/silence/new",
      dashboardURL: "",
      values: { B: 0.25, C: 1 },
      valueString: "[ var='B' labels={dial=volume} value=0.25 ]",
    };
    const envelope = { version: "1", orgId: 1, receiver: "mnemose", title: "DialLow", truncatedAlerts: 0 };
    await tenant.send([fired], "grafana", { ...envelope, status: "firing", state: "alerting" });
    const { incident, remedy } = await incidents.remedyReaches("AWAITING_APPROVAL");
    expect(incident.alert).toMatchObject({ sender: "GRAFANA", annotations: fired.annotations });
    expect(remedy).toMatchObject({ operation: "dial.set", target: "volume", reason: "volume is low" });

    const resolved = { ...fired, status: "resolved", endsAt: new Date().toISOString(), values: null };
    await tenant.send([resolved], "grafana", { ...envelope, status: "resolved", state: "ok" });
    await incidents.remedyReaches("CANCELLED");
    await incidents.reaches("CLOSED");
    expect(tenant.changes()).toEqual([]);
  });

  test("refuses no token, a wrong one and a body that holds no alerts", async () => {
    const { token, incidents } = await newTenant("strangers", { alertRules: [RULE] });
    const wrong = token.slice(0, -1) + (token.endsWith("0") ? "1" : "0");
    const body = { version: "4", alerts: [alert("DialLow")] };
    for (const sender of ["alertmanager", "grafana"]) {
      const answers = [post(sender, body), post(sender, body, wrong), post(sender, { text: "hi" }, token)];
      expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([401, 401, 400]);
    }
    expect(await incidents("DialLow").all()).toEqual([]);
  });

  test("has a token that can do nothing else", async () => {
    const { token, requested } = await newTenant("narrow", {});
    for (const query of [
      "{ incidents { nodes { id } } }",
      "{ commands { nodes { id } } }",
      "{ catalog { document } }",
      'mutation { requestCommand(input: { operation: "dial.read", target: "volume" }) { id } }',
    ]) {
      const { data, errors } = await graphql(dev.apiUrl, query, { token });
      expect([data ?? null, errors?.[0].extensions.code], query).toEqual([null, "FORBIDDEN"]);
    }
    const mcp = await fetch(`${dev.apiUrl}/mcp`, {
      method: "POST",
      headers: {
        authorization: `Bearer ${token}`,
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
    });
    expect([mcp.status, await requested()]).toEqual([403, []]);
  });
});

describe.concurrent("a health check", () => {
  test("that fails opens an incident, which closes when the service recovers", async () => {
    let status = 503;
    const shop = await startService((_, response) => void response.writeHead(status).end());
    const tenant = await newTenant("checked", {
      origins: [{ name: "shop", url: shop.url }],
      healthChecks: [{ name: "shop", origin: "shop", path: "/health", failures: 1, labels: { team: "web" } }],
    });
    const incidents = tenant.incidents("HealthCheckFailed");
    await fireCron();
    expect(await incidents.reaches("NEEDS_PERSON")).toMatchObject({
      firing: true,
      alert: { sender: "HEALTH_CHECK", labels: { check: "shop", team: "web" } },
    });
    const checks = async () =>
      (await tenant.admin.api.ask("{ healthChecks { failures cause } }")).healthChecks;
    expect(await checks()).toMatchObject([{ cause: expect.stringContaining("503") }]);

    status = 200;
    await fireCron();
    await incidents.reaches("CLOSED");
    expect([await checks(), await incidents.all()]).toMatchObject([[{ failures: 0, cause: null }], [{}]]);
  });
});

describe.concurrent("a model", () => {
  const proposal = (operation: string) =>
    JSON.stringify({ diagnosis: "The dial has slipped", operation, target: "volume", input: { value: 5 } });

  /** A tenant whose rule names no remedy, whose model always says this, and where `dial.set` needs nobody. */
  async function advisedBy(slug: string, content: string) {
    const model = await startService(() => ({ choices: [{ message: { role: "assistant", content } }] }));
    const tenant = await newTenant(slug, {
      origins: [{ name: "llm", url: model.url }],
      models: [{ name: "triage", origin: "llm", model: "scripted-1", steps: 2 }],
      alertRules: [
        { name: "odd", match: { alertname: "Odd" }, target: "volume", evidence: RULE.evidence },
        RULE,
      ],
      policies: [
        {
          name: "free",
          operation: "dial.set",
          environment: "staging",
          autonomy: { verifiedRuns: 1, perHour: 9 },
        },
      ],
    });
    return { ...tenant, model };
  }

  test.each([
    ["junk", "Sure! Just turn it up.", /JSON/],
    ["undeclared", proposal("shell.run"), /shell\.run/],
    ["destructive", proposal("dial.wreck"), /dial\.wreck/],
  ])("whose answer is %s changes nothing, and a person is told", async (kind, content, fault) => {
    const tenant = await advisedBy(kind, content);
    await tenant.send([alert("Odd")]);
    const incident = await tenant.incidents("Odd").reaches("NEEDS_PERSON");
    expect(incident).toMatchObject({ remedyId: null, cause: expect.stringMatching(fault) });
    expect(tenant.model.received).toHaveLength(2);
    expect([await tenant.requested(), tenant.changes()]).toEqual([["dial.read"], []]);
  });

  test("is named on its proposal, which waits for a person where a rule's would not", async () => {
    const tenant = await advisedBy("valid", proposal("dial.set"));
    const { id } = await tenant.admin.json("run", "dial.set", "--target", "volume", "--input", '{"value":5}');
    await tenant.admin.json("approve", id, "--yes", "--wait");
    await tenant.send([alert("DialLow")]);
    const byRule = await tenant.incidents("DialLow").remedyReaches("VERIFIED");
    expect(byRule.remedy.gate.licence).toMatchObject({ policy: "free" });

    await tenant.send([alert("Odd")]);
    const { incident, remedy } = await tenant.incidents("Odd").remedyReaches("AWAITING_APPROVAL");
    expect(incident.model).toContain("scripted-1");
    expect(remedy).toMatchObject({
      operation: "dial.set",
      input: byRule.remedy.input,
      reason: "The dial has slipped",
      source: { model: incident.model },
      gate: { licence: null, heldBecause: expect.stringContaining("model") },
    });
    expect(tenant.model.received).toMatchObject([
      { url: "/v1/chat/completions", json: { model: "scripted-1" } },
    ]);
    const asked = JSON.stringify(tenant.model.received[0].json);
    expect([asked.includes("It is too quiet"), asked.includes("dial.wreck")]).toEqual([true, false]);
    expect(tenant.changes()).toEqual([5, 5]);

    await tenant.admin.json("approve", remedy.id, "--yes", "--wait");
    expect(tenant.changes()).toEqual([5, 5, 5]);
  });
});
