import { GatewayError, query } from "./gateway.ts";

export interface Member {
  name: string;
  role: string;
}

export interface TenantName {
  slug: string;
  name: string;
}

export interface OwnTenant extends TenantName {
  status: "ACTIVE" | "SUSPENDED";
  frozen: boolean;
}

export interface Viewer {
  /** Only a person who comes through Access has one. */
  email: string | null;
  member: Member | null;
  tenant: OwnTenant | null;
  /** The tenants that such a person may choose among. */
  tenants: TenantName[];
}

interface TenantPage {
  myTenants: { nodes: TenantName[]; pageInfo: { hasNextPage: boolean; endCursor: string | null } };
}

export const TOKEN_DAYS = 90;

const DAY_MS = 86_400_000;
const TOKEN_SHAPE = /^mnm_[0-9a-f]{64}$/;

/** Null for someone who is not signed in. */
export async function readViewer(tenant: string | undefined): Promise<Viewer | null> {
  const text = "{ viewer { email member { name role } tenant { slug name status frozen } } }";
  try {
    const { viewer } = await query<{ viewer: Omit<Viewer, "tenants"> }>(text, { tenant });
    return { ...viewer, tenants: viewer.email ? await readOwnTenants(null) : [] };
  } catch (error) {
    if (isUnauthenticated(error)) return null;
    throw error;
  }
}

/** Trades the token for a cookie that no script can read. The page keeps nothing of it. */
export async function signIn(token: string): Promise<void> {
  if (!TOKEN_SHAPE.test(token)) {
    throw new Error("That is not a Mnemose token. A token is mnm_ followed by 64 hexadecimal digits.");
  }
  await query("mutation { signIn }", { token }).catch((error) => {
    if (!isUnauthenticated(error)) throw error;
    throw new Error("This token was not accepted. It may be revoked, or belong to another environment.");
  });
}

/** A session that has already ended needs no ending. */
export async function signOut(): Promise<void> {
  await query("mutation { signOut }").catch((error) => {
    if (!isUnauthenticated(error)) throw error;
  });
}

export async function registerSelf(name: string): Promise<void> {
  await query("mutation ($name: String!) { registerSelf(name: $name) { id } }", { variables: { name } });
}

export async function createOwnToken(name: string, tenant: string): Promise<string> {
  const text = "mutation ($input: CreateTokenInput!) { createToken(input: $input) { secret } }";
  const variables = { input: { name, expiresAt: new Date(Date.now() + TOKEN_DAYS * DAY_MS) } };
  return (await query<{ createToken: { secret: string } }>(text, { variables, tenant })).createToken.secret;
}

async function readOwnTenants(after: string | null): Promise<TenantName[]> {
  const text = `query ($after: String) {
    myTenants(first: 100, after: $after) { nodes { slug name } pageInfo { hasNextPage endCursor } }
  }`;
  const { nodes, pageInfo } = (await query<TenantPage>(text, { variables: { after } })).myTenants;
  return pageInfo.hasNextPage ? [...nodes, ...(await readOwnTenants(pageInfo.endCursor))] : nodes;
}

function isUnauthenticated(error: unknown): boolean {
  return error instanceof GatewayError && error.code === "UNAUTHENTICATED";
}
