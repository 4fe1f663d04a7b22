import { createLocalJWKSet, type JSONWebKeySet, type JWTPayload, jwtVerify } from "jose";
import type { Cloud } from "./cloud.ts";
import { isLoopback, type PoolProvider } from "./pools.ts";

const TOKEN_TYPE = "urn:ietf:params:oauth:token-type:";
const FIELDS = [
  "grant_type",
  "audience",
  "scope",
  "requested_token_type",
  "subject_token",
  "subject_token_type",
  "options",
];

/** Gives the JSON document at one of an issuer's addresses. */
export type ReadIssuer = (url: URL) => Promise<unknown>;

export const readLoopback: ReadIssuer = async (url) => {
  if (!isLoopback(url)) throw new Error(`${url.host} is not on loopback`);
  const response = await fetch(url, { redirect: "error" });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response.json();
};

/** An error as OAuth gives it. */
export class GrantRefusal extends Error {
  readonly code: string;

  constructor(code: string, description: string) {
    super(description);
    this.code = code;
  }
}

export function demand(holds: unknown, code: string, description: string): asserts holds {
  if (!holds) throw new GrantRefusal(code, description);
}

/** The principal that a request to the Security Token Service proves. */
export async function federatedPrincipal(
  cloud: Cloud,
  fields: Record<string, string>,
  read: ReadIssuer,
): Promise<string> {
  const unknown = Object.keys(fields).find((name) => !FIELDS.includes(name));
  demand(!unknown, "invalid_request", `Unknown field ${unknown}.`);
  demand(
    fields.grant_type === "urn:ietf:params:oauth:grant-type:token-exchange",
    "unsupported_grant_type",
    "Invalid grant_type.",
  );
  demand(
    fields.requested_token_type === `${TOKEN_TYPE}access_token`,
    "invalid_request",
    "Invalid requested_token_type.",
  );
  const isJwt = ["jwt", "id_token"].some((type) => fields.subject_token_type === TOKEN_TYPE + type);
  demand(isJwt, "invalid_request", "Invalid subject_token_type.");
  demand(
    fields.scope?.startsWith("https://www.googleapis.com/auth/"),
    "invalid_request",
    "Scope(s) must be provided.",
  );

  const [, name = "", pool = ""] =
    /^\/\/iam\.googleapis\.com\/((.+)\/providers\/.+)$/.exec(fields.audience ?? "") ?? [];
  const provider = cloud.providers.get(name);
  const isUsable = [cloud.pools.get(pool), provider].every(
    (part) => part?.state === "ACTIVE" && !part.disabled,
  );
  demand(
    provider && isUsable,
    "invalid_target",
    "The pool or provider is disabled, deleted or does not exist.",
  );

  const claims = await verify(fields.subject_token ?? "", provider, read).catch((error) => {
    throw new GrantRefusal("invalid_grant", String(error));
  });
  const subject = evaluate(provider.attributeMapping?.["google.subject"] ?? "", claims);
  demand(
    typeof subject === "string" && Buffer.byteLength(subject) <= 127,
    "invalid_grant",
    "Invalid google.subject.",
  );
  const isAccepted = evaluate(provider.attributeCondition || "true", claims) === true;
  demand(isAccepted, "unauthorized_client", "The given credential is rejected by the attribute condition.");
  return `principal://iam.googleapis.com/${pool}/subject/${subject}`;
}

async function verify(
  token: string,
  { name, oidc = {} }: PoolProvider,
  read: ReadIssuer,
): Promise<JWTPayload> {
  const { issuerUri: issuer = "", allowedAudiences = [], jwksJson, discoveryUri } = oidc;
  const discover = async () => {
    const address = new URL(discoveryUri || `${issuer}/.well-known/openid-configuration`);
    const document = (await read(address)) as { issuer: string; jwks_uri: string };
    if (document.issuer !== issuer) throw new Error("the discovery document names another issuer");
    return read(new URL(document.jwks_uri));
  };
  const keys = createLocalJWKSet((jwksJson ? JSON.parse(jwksJson) : await discover()) as JSONWebKeySet);
  const { payload, protectedHeader } = await jwtVerify(token, keys, {
    issuer,
    audience: allowedAudiences.length
      ? allowedAudiences
      : [`//iam.googleapis.com/${name}`, `https://iam.googleapis.com/${name}`],
    algorithms: ["RS256", "ES256"],
    requiredClaims: ["sub", "iat", "exp"],
    maxTokenAge: "24h",
  });
  if (!protectedHeader.kid) throw new Error("the token has no kid");
  return payload;
}

/** A corner of the Common Expression Language: `true`, strings, claims, `==` and `&&`. */
function evaluate(expression: string, claims: JWTPayload): unknown {
  const all = expression.split("&&");
  if (all.length > 1) return all.every((part) => evaluate(part, claims) === true);
  const [left = "", right] = expression.split("==").map((side) => side.trim());
  if (right !== undefined) return evaluate(left, claims) === evaluate(right, claims);
  const claim = /^assertion\.(\w+)$/.exec(left)?.[1];
  const value = claim ? claims[claim] : left === "true" || /^(["'])([^"'\\]*)\1$/.exec(left)?.[2];
  demand(value !== undefined, "invalid_grant", `Cannot evaluate ${left}.`);
  return value;
}
