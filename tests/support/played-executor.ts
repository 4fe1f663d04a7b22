import { randomUUID } from "node:crypto";
import { generateX25519Identity, identityToRecipient } from "age-encryption";
import { expect, vi } from "vitest";

const QUIET_SERVER = {
  status: "ok",
  checked: 1,
  changed: 0,
  unpredicted: 0,
  tasks: [],
  omitted: 0,
  data: {},
};

interface Job {
  command: string;
  attempt: string;
  phase: string;
  scope: { servers: string[] };
  vars: { deployment?: { action: string; inbox: string } };
  secrets: Record<string, { name: string; sealed: string }>;
}

export type PlayedExecutor = Awaited<ReturnType<typeof playExecutor>>;

/** Enrols as an executor that runs no Ansible, and reports whatever the test says. */
export async function playExecutor(origin: string, token: string) {
  async function send(call: object) {
    const response = await fetch(`${origin}/executor`, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${token}` },
      body: JSON.stringify({ format: 1, call }),
    });
    const answer = await response.json();
    expect(response.status, JSON.stringify(answer)).toBe(200);
    return answer;
  }

  const identity = await generateX25519Identity();
  const publicKey = await identityToRecipient(identity);
  await send({ enrol: { publicKey, version: "0.1.0", ansibleVersion: "2.19.0" } });
  let job: Job;
  /** A report is answered with its attempt's next job, if there is one. */
  let next: Job | undefined;
  return {
    /** The key that opens what is sealed to it. */
    identity,
    /** Waits for a job, and takes it. */
    async claim() {
      const claim = { attempt: randomUUID() };
      job =
        next ??
        (await vi.waitUntil(async () => (await send({ claim })).job, { timeout: 20_000, interval: 100 }));
      next = undefined;
      return job;
    },
    heartbeat: (text: string) => send({ heartbeat: { attempt: job.attempt, log: { text, offset: 0 } } }),
    /** Of each server, only what differs from a run that changed nothing needs to be given. */
    async report(outcomes: Record<string, object>, ending: object = { kind: "exited", code: 0 }) {
      const servers = Object.fromEntries(
        Object.entries(outcomes).map(([name, outcome]) => [name, { ...QUIET_SERVER, ...outcome }]),
      );
      const report = { ending, servers, log: "PLAY RECAP\n" };
      next = (await send({ report: { attempt: job.attempt, phase: job.phase, report } })).job;
    },
  };
}
