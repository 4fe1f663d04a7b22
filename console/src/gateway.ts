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

const PATIENCE_MS = 15_000;
const TOKEN_SHAPE = /^mnm_[0-9a-f]{64}$/;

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

export async function readPlatform(token: string): Promise<Platform> {
  if (!TOKEN_SHAPE.test(token)) {
    throw new Error("That is not a Mnemose token. A token is mnm_ followed by 64 hexadecimal digits.");
  }
  const { platform } = await query<{ platform: Platform }>("{ platform { health version initializedAt } }", {
    authorization: `Bearer ${token}`,
  });
  return platform;
}

async function query<Data>(text: string, headers: Record<string, string> = {}): Promise<Data> {
  const response = await send("/graphql", {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify({ query: text }),
  });
  const { data, errors } = await decode<GraphqlReply<Data>>(response);
  const error = errors?.[0];
  if (error?.extensions?.code === "UNAUTHENTICATED") {
    throw new Error("This token was not accepted. It may be revoked, or belong to another environment.");
  }
  if (error) throw new Error(`The gateway reported an error: ${error.message}`);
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
