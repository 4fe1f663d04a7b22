import type { TypedDocumentString } from "./generated.ts";

export type Operation<Data, Variables> = TypedDocumentString<Data, Variables>;

interface Reply<Data> {
  data?: Data | null;
  errors?: { message: string; extensions?: { code?: string } }[];
}

/** The gateway's own refusal, as opposed to trouble on the way there. */
export class GatewayError extends Error {
  readonly code: string | undefined;

  constructor(message: string, code: string | undefined) {
    super(message);
    this.code = code;
  }
}

export const hasCode = (error: unknown, code: string) => error instanceof GatewayError && error.code === code;

const PATIENCE_MS = 15_000;

/** The choice lives in the address, so it survives a reload and each tab has its own. */
export const chosenTenant = () => new URLSearchParams(globalThis.location?.search).get("tenant");

/** Only the gateway's own verdict counts: an error page from anything in between is an error. */
export async function readHealth(): Promise<"PASS" | "FAIL"> {
  const response = await send("/health", { cache: "no-store" });
  const { status } = await decode<{ status?: string }>(response);
  if (response.ok && status === "pass") return "PASS";
  if (status === "fail") return "FAIL";
  throw unexpected(response);
}

/** The browser adds the session's cookie, which counts only together with the CSRF header. */
export async function ask<Data, Variables>(
  operation: Operation<Data, Variables>,
  variables: NoInfer<Variables>,
  token?: string,
): Promise<Data> {
  const tenant = chosenTenant();
  const response = await send("/graphql", {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "mnemose-csrf": "1",
      ...(token && { authorization: `Bearer ${token}` }),
      ...(tenant && { "mnemose-tenant": encodeURIComponent(tenant) }),
    },
    body: JSON.stringify({ query: operation.toString(), variables }),
  });
  const { data, errors } = await decode<Reply<Data>>(response);
  const error = errors?.[0];
  if (error) throw new GatewayError(error.message, error.extensions?.code);
  if (!data) throw unexpected(response);
  return data;
}

export interface Connection<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export const nextCursor = ({ pageInfo }: Connection<unknown>) =>
  pageInfo.hasNextPage ? pageInfo.endCursor : null;

/** Reads a list to its last page. */
export async function readAll<Node>(read: (after: string | null) => Promise<Connection<Node>>) {
  const all: Node[] = [];
  let after: string | null = null;
  do {
    const page: Connection<Node> = await read(after);
    all.push(...page.nodes);
    after = nextCursor(page);
  } while (after);
  return all;
}

async function send(path: string, request: RequestInit): Promise<Response> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(path, { ...request, redirect: "manual", signal }).catch((cause) => {
    throw new Error("The gateway did not answer.", { cause });
  });
  // The gateway never redirects. Access does, to its sign-in page.
  if (response.type === "opaqueredirect") {
    throw new Error("Your Cloudflare Access session has ended. Reload the page to sign in again.");
  }
  return response;
}

function decode<Body>(response: Response): Promise<Body> {
  return response.json().catch(() => {
    throw unexpected(response);
  });
}

function unexpected(response: Response): Error {
  return new Error(`The gateway gave an unexpected answer (HTTP ${response.status}).`);
}
