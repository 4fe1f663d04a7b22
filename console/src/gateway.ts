export type Health = "PASS" | "FAIL";

export interface Tenant {
  id: string;
  name: string;
}

export interface Platform {
  health: Health;
  version: string | null;
  initializedAt: string | null;
}

interface GraphqlReply<Data> {
  data?: Data | null;
  errors?: { message: string; extensions?: { code?: string } }[];
}

interface Options {
  variables?: object;
  token?: string;
  /** The slug of the tenant to act in, for a person who comes through Access. */
  tenant?: string | undefined;
}

export class GatewayError extends Error {
  readonly code: string | undefined;

  constructor(message: string, code: string | undefined) {
    super(`The gateway answered: ${message}.`);
    this.code = code;
  }
}

const PATIENCE_MS = 15_000;

/** Only the gateway's own verdict counts: an error page from anything in between is an error. */
export async function readHealth(): Promise<Health> {
  const response = await send("/health", { cache: "no-store" });
  const { status } = await decode<{ status?: string }>(response);
  if (response.ok && status === "pass") return "PASS";
  if (status === "fail") return "FAIL";
  throw unexpected(response);
}

export async function readSystemTenant(): Promise<Tenant> {
  const { systemTenant } = await query<{ systemTenant: Tenant | null }>("{ systemTenant { id name } }");
  if (!systemTenant) throw new Error("There is no system tenant yet. Run mnemose install to create it.");
  return systemTenant;
}

export async function readPlatform(tenant: string): Promise<Platform> {
  const text = "{ platform { health version initializedAt } }";
  return (await query<{ platform: Platform }>(text, { tenant })).platform;
}

/** The browser adds the session's cookie, which counts only together with the CSRF header. */
export async function query<Data>(text: string, { variables, token, tenant }: Options = {}): Promise<Data> {
  const response = await send("/graphql", {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "mnemose-csrf": "1",
      ...(token && { authorization: `Bearer ${token}` }),
      ...(tenant && { "mnemose-tenant": encodeURIComponent(tenant) }),
    },
    body: JSON.stringify({ query: text, variables }),
  });
  const { data, errors } = await decode<GraphqlReply<Data>>(response);
  const error = errors?.[0];
  if (error) throw new GatewayError(error.message, error.extensions?.code);
  if (!data) throw unexpected(response);
  return data;
}

function send(path: string, request: RequestInit): Promise<Response> {
  return fetch(path, { ...request, signal: AbortSignal.timeout(PATIENCE_MS) }).catch((cause) => {
    throw new Error("The gateway did not answer.", { cause });
  });
}

function decode<Body>(response: Response): Promise<Body> {
  return response.json().catch(() => {
    throw unexpected(response);
  });
}

function unexpected(response: Response): Error {
  return new Error(`The gateway gave an unexpected answer (HTTP ${response.status}).`);
}
