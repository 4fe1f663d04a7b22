import { randomUUID } from "node:crypto";
import { expect, vi } from "vitest";

/** Nothing is ever sealed to it. */
const PUBLIC_KEY = "age1ymqwurdq4ucfqr98typsv49st8qe4jgklvk8l4sfc8f7l6sx6p8srgr4z2";
const QUIET_SERVER = {
  status: "ok",
  checked: 1,
  changed: 0,
  unpredicted: 0,
  tasks: [],
  omitted: 0,
  data: {},
};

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

  await send({ enrol: { publicKey: PUBLIC_KEY, version: "0.1.0", ansibleVersion: "2.19.0" } });
  let job: { attempt: string; phase: string; scope: { servers: string[] } };
  return {
    /** Waits for a job, and takes it. */
    async claim() {
      const claim = { attempt: randomUUID() };
      job = await vi.waitUntil(async () => (await send({ claim })).job, { timeout: 20_000, interval: 100 });
      return job;
    },
    heartbeat: (text: string) => send({ heartbeat: { attempt: job.attempt, log: { text, offset: 0 } } }),
    /** Of each server, only what differs from a run that changed nothing needs to be given. */
    report(outcomes: Record<string, object>, ending: object = { kind: "exited", code: 0 }) {
      const servers = Object.fromEntries(
        Object.entries(outcomes).map(([name, outcome]) => [name, { ...QUIET_SERVER, ...outcome }]),
      );
      const report = { ending, servers, log: "PLAY RECAP\n" };
      return send({ report: { attempt: job.attempt, phase: job.phase, report } });
    },
  };
}
