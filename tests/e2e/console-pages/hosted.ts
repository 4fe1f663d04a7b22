// A tenant of its own that hosts, whose executor and servers the test plays.

import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { expect, vi } from "vitest";
import type { Client } from "../../support/client.ts";
import type { PlayedExecutor } from "../../support/played-executor.ts";

const STEPS = [
  "provision",
  "release",
  "rollback",
  "backup",
  "drill",
  "suspend",
  "restore",
  "teardown",
  "publish",
];

export const catalogWith = (enabled: boolean) => ({
  repository: { digest: "cd".repeat(32) },
  fleets: [{ name: "main" }],
  servers: ["db1", "web1", "web2", "web3"].map((name) => ({ name, fleet: "main" })),
  operations: STEPS.map((step) => ({
    name: `hosting.${step}`,
    risk: "mutating",
    targets: ["all"],
    ansible: { playbook: `${step}.yml`, verify: `${step}-verify.yml` },
  })),
  hosting: [
    {
      name: "hosting",
      enabled,
      steps: Object.fromEntries(STEPS.map((step) => [step, `hosting.${step}`])),
      repositories: { notes: "https://git.example.com/notes.git" },
      sharedSecrets: ["mail-key"],
    },
  ],
  deploymentTemplates: [
    {
      name: "web",
      source: { repository: "notes", runtime: "python" },
      web: { domain: "{{ name }}.example.com", server: "web1", component: "web" },
      database: { server: "db1" },
      storage: { volumes: ["uploads"] },
      components: [{ name: "web", servers: ["web1"], command: ["serve", "--title", "My notes"], port: 0 }],
      packages: ["libpq5"],
      env: { SITE: "{{ name }}" },
      secrets: { MAIL_KEY: "mail-key" },
    },
  ],
});

async function reaches(admin: Client, id: string, state: string) {
  const query = "query ($id: ID!) { command(id: $id) { state failure target gate { digest } } }";
  return vi.waitFor(async () => {
    const { command } = await admin.api.ask(query, { id });
    expect(command.state, command.failure).toBe(state);
    return command;
  }, 20_000);
}

/** Takes the next job, and reports that each server came through with these findings. */
export async function answer(executor: PlayedExecutor, findings: (server: string) => object = () => ({})) {
  const job = await executor.claim();
  await executor.report(
    Object.fromEntries(job.scope.servers.map((name) => [name, { data: findings(name) }])),
  );
  return job;
}

/** Takes a step on a deployment from its request to its end, and gives the job of its run. */
export async function perform(
  admin: Client,
  executor: PlayedExecutor,
  request: { operation: string; target: string },
  findings: (server: string) => object,
  ending = "VERIFIED",
) {
  const mutation = "mutation ($input: RequestCommandInput!) { requestCommand(input: $input) { id } }";
  const { id } = (await admin.api.ask(mutation, { input: request })).requestCommand;
  await answer(executor, findings);
  const { digest } = (await reaches(admin, id, "AWAITING_APPROVAL")).gate;
  await admin.api.ask(`mutation { approveCommand(id: "${id}", digest: "${digest}") { id } }`);
  const run = await answer(executor, findings);
  await answer(executor, findings);
  await reaches(admin, id, ending);
  return run;
}

/** A server's key, and the reports that it signs with that. */
export function playServer(name: string) {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  return {
    key: Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url").toString("base64"),
    async report(inbox: string, sighting: object) {
      const [id, timestamp] = [randomUUID(), String(Math.floor(Date.now() / 1000))];
      const body = JSON.stringify({ format: 1, ...sighting });
      const signature = sign(null, Buffer.from(`${id}.${timestamp}.${body}`), privateKey).toString("base64");
      const headers = {
        "webhook-id": id,
        "webhook-timestamp": timestamp,
        "webhook-signature": `v1a,${signature}`,
      };
      const response = await fetch(`${inbox}/${name}`, { method: "POST", headers, body });
      expect(response.status, await response.text()).toBe(204);
    },
  };
}
