import { request as http, type IncomingMessage } from "node:http";
import { request as https } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { expect } from "vitest";
import { DOMAIN, type Pair } from "./pair.ts";

interface Visit {
  path?: string;
  secure?: boolean;
  /** Makes it a POST. */
  body?: string;
  token?: string;
}

/** Someone outside the servers, whose browser trusts only Pebble's root. */
export async function visitorOf({ web1, pebble }: Pair) {
  const ports = { http: await web1.reach(80), https: await web1.reach(443) };

  async function visit({ path = "/", secure = true, body, token }: Visit = {}) {
    const options = {
      host: "127.0.0.1",
      port: secure ? ports.https : ports.http,
      servername: DOMAIN,
      ca: pebble.root,
      agent: false,
      method: body ? "POST" : "GET",
      path,
      headers: { host: DOMAIN, ...(token && { authorization: `Bearer ${token}` }) },
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      (secure ? https : http)(options, resolve).on("error", reject).end(body),
    );
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }

  async function json(path: string) {
    const { status, body } = await visit({ path });
    expect(status, body).toBe(200);
    return JSON.parse(body);
  }

  return {
    visit,
    notes: (): Promise<string[]> => json("/notes"),
    /** By server, the release that answers. */
    async releases() {
      const seen: Record<string, string> = {};
      for (let visits = 0; visits < 12; visits++) {
        const { server, release } = await json("/");
        seen[server] = release;
      }
      return seen;
    },
    /** Keeps visiting while something is done, and gives every distinct answer or failure. */
    async during(work: Promise<unknown>) {
      const answers = new Set<string>();
      const ended = work.then(() => true);
      do {
        const answer = visit().then(({ status, body }) => {
          if (status !== 200) return `status ${status}`;
          const { server, release } = JSON.parse(body);
          return `${server} ${release}`;
        });
        answers.add(await answer.catch(String));
      } while (!(await Promise.race([ended, setTimeout(250)])));
      return [...answers].sort();
    },
  };
}
