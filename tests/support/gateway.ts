import { expect, vi } from "vitest";
import { graphql } from "./dev.ts";

export type Gateway = ReturnType<typeof gatewayAt>;

/** An install's API, as the holder of one token, or the sender of these headers, sees it. */
export function gatewayAt(origin: string, credential: string | Record<string, string>) {
  const sender = typeof credential === "string" ? { token: credential } : { headers: credential };

  async function ask(query: string, variables = {}) {
    const { data, errors } = await graphql(origin, query, { variables, ...sender });
    expect(errors).toBeUndefined();
    return data;
  }

  async function requestPing(nonce = "ping"): Promise<string> {
    const request = "mutation ($input: RequestCommandInput!) { requestCommand(input: $input) { id } }";
    return (await ask(request, { input: { operation: "system.ping", input: { nonce } } })).requestCommand.id;
  }

  async function command(id: string) {
    return (await ask("query ($id: ID!) { command(id: $id) { state evidence { document } } }", { id }))
      .command;
  }

  async function verified(id: string) {
    await vi.waitFor(async () => expect((await command(id)).state).toBe("VERIFIED"), 60_000);
    return { id, ...(await command(id)) };
  }

  return {
    ask,
    /** Gives the whole answer, with any errors. */
    send: (query: string, variables = {}) => graphql(origin, query, { variables, ...sender }),
    /** Sends what has to be refused, and gives "CODE: message". */
    async refusal(query: string, variables = {}) {
      const { data, errors } = await graphql(origin, query, { variables, ...sender });
      expect(data ?? null).toBeNull();
      return `${errors[0].extensions.code}: ${errors[0].message}`;
    },
    /** Opens a browser session, and gives the headers that the console would then send. */
    async signIn() {
      const response = await fetch(`${origin}/graphql`, {
        method: "POST",
        headers: { "content-type": "application/json", authorization: `Bearer ${credential}` },
        body: JSON.stringify({ query: "mutation { signIn }" }),
      });
      expect(await response.json()).toEqual({ data: { signIn: true } });
      return { cookie: response.headers.get("set-cookie").split(";")[0], "mnemose-csrf": "1" };
    },
    /** Replaces the catalog. */
    async apply(resources: object) {
      const { version } = (await ask("{ catalog { version } }")).catalog;
      await ask(
        "mutation ($document: JSON!, $version: Int!) { applyCatalog(document: $document, baseVersion: $version) { version } }",
        { document: { format: 1, ...resources }, version },
      );
    },
    requestPing,
    command,
    verified,
    ping: async (nonce?: string) => verified(await requestPing(nonce)),
    async admits() {
      const { errors } = await graphql(origin, "{ platform { version } }", sender);
      if (errors) expect(errors[0].extensions.code).toBe("UNAUTHENTICATED");
      return !errors;
    },
  };
}

/** The API of the install that a run made, as the root whose token it showed. */
export function asRootOf({ report, rootToken }: { report: { apiUrl: string }; rootToken: string }) {
  expect(rootToken, "the root token on standard output").toBeDefined();
  return gatewayAt(report.apiUrl, rootToken);
}
