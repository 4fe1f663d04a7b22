import { randomUUID } from "node:crypto";
import type { Call, Reply } from "../server.ts";
import { type Cloud, OWNER } from "./cloud.ts";
import { demand, federatedPrincipal, GrantRefusal, type ReadIssuer } from "./exchange.ts";
import { ensure } from "./refusal.ts";
import { parse, route } from "./route.ts";

const HOUR = 3600;

/** Gives out access tokens, and knows whose each is. */
export class Tokens {
  readonly user = {
    client_id: "client.example.com",
    client_secret: randomUUID(),
    refresh_token: randomUUID(),
  };
  readonly #issued = new Map<string, { member: string; expires: number }>();

  #issue(member: string, seconds: number): string {
    const token = `ya29.${randomUUID()}`;
    this.#issued.set(token, { member, expires: Date.now() + seconds * 1000 });
    return token;
  }

  member(cloud: Cloud, authorization = ""): string {
    const { member = "", expires = 0 } =
      this.#issued.get(/^Bearer (.+)/.exec(authorization)?.[1] ?? "") ?? {};
    const account = cloud.accounts.get(member.replace("serviceAccount:", ""));
    const pool = cloud.pools.get(/^principal:\/\/[^/]+\/(.+?)\/subject\//.exec(member)?.[1] ?? "");
    const isLive =
      member === OWNER || (account && !account.view.disabled) || (pool?.state === "ACTIVE" && !pool.disabled);
    ensure(
      isLive && expires > Date.now(),
      "Request had invalid authentication credentials.",
      "UNAUTHENTICATED",
    );
    return member;
  }

  /** oauth2.googleapis.com/token */
  refresh(call: Call): Promise<Reply> {
    return this.#grant(call, {}, async (fields) => {
      demand(fields.grant_type === "refresh_token", "unsupported_grant_type", "Invalid grant_type.");
      const isUser = Object.entries(this.user).every(([name, value]) => fields[name] === value);
      demand(isUser, "invalid_grant", "Token has been expired or revoked.");
      return OWNER;
    });
  }

  /** sts.googleapis.com/v1/token */
  exchange(call: Call, cloud: Cloud, read: ReadIssuer): Promise<Reply> {
    const extra = { issued_token_type: "urn:ietf:params:oauth:token-type:access_token" };
    return this.#grant(call, extra, (fields) => federatedPrincipal(cloud, fields, read));
  }

  async #grant(
    call: Call,
    extra: object,
    prove: (fields: Record<string, string>) => Promise<string>,
  ): Promise<Reply> {
    try {
      const access_token = this.#issue(await prove(fieldsOf(call)), HOUR);
      return { body: { access_token, token_type: "Bearer", expires_in: HOUR, ...extra } };
    } catch (error) {
      if (!(error instanceof GrantRefusal)) throw error;
      return { status: 400, body: { error: error.code, error_description: error.message } };
    }
  }

  /** iamcredentials.googleapis.com */
  readonly impersonation = route(
    "POST /v1/projects/-/serviceAccounts/*:generateAccessToken",
    undefined,
    (request) => {
      const shape = { scope: [/^https:\/\/www\.googleapis\.com\/auth\//] as [RegExp], lifetime: /^\d+s$/ };
      const { scope, lifetime = `${HOUR}s` } = parse<{ scope?: string[]; lifetime?: string }>(
        request.body,
        shape,
      );
      const seconds = Number.parseInt(lifetime, 10);
      ensure(scope?.length && seconds <= HOUR, "A scope is required, and the lifetime is at most an hour.");
      const account = request.cloud.accounts.get(request.parts[0] ?? "");
      const roles = ["roles/iam.workloadIdentityUser", "roles/iam.serviceAccountTokenCreator"];
      const denied =
        "Permission 'iam.serviceAccounts.getAccessToken' denied on resource (or it may not exist).";
      ensure(
        account && !account.view.disabled && account.policy.grants(request.member, roles),
        denied,
        "PERMISSION_DENIED",
      );
      return {
        accessToken: this.#issue(`serviceAccount:${account.view.email}`, seconds),
        expireTime: new Date(Date.now() + seconds * 1000).toISOString(),
      };
    },
  );
}

/** From a form or from JSON, with the names as the form has them. */
function fieldsOf({ headers, body }: Call): Record<string, string> {
  const type = headers["content-type"]?.split(";")[0];
  if (type === "application/x-www-form-urlencoded") return Object.fromEntries(new URLSearchParams(body));
  demand(type === "application/json", "invalid_request", "Invalid content type.");
  const fields = Object.entries(parse<Record<string, string>>(body, { "*": /^/ }));
  return Object.fromEntries(
    fields.map(([name, value]) => [name.replace(/[A-Z]/g, "_$&").toLowerCase(), value]),
  );
}
