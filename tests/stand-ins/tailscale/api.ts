import { randomBytes } from "node:crypto";
import type { Call, Reply } from "../server.ts";
import { type Caller, createKey, described, isActive, type Key } from "./keys.ts";
import { FIRST_POLICY, Policy } from "./policy.ts";
import { Refusal } from "./refusal.ts";

export const TAILNET = "example.com";
const HUJSON = "application/hujson";

/** The part of Tailscale's API v2 that concerns one tailnet's policy file and auth keys. */
export class Api {
  policy = new Policy(FIRST_POLICY);
  keys: Key[] = [];
  /** Each is saved, as if by somebody else, just before the next write of the policy. */
  rivalPolicies: string[] = [];
  readonly #tokens = new Map<string, Caller>();
  readonly #clients = new Map<string, Caller & { secret: string }>();

  addApiKey(userId: string): string {
    return this.#issue({ userId, scopes: ["all"], tags: [] });
  }

  addClient(scopes: string[], tags: string[]): { id: string; secret: string } {
    const id = `k${randomBytes(5).toString("hex")}CNTRL`;
    const secret = `tskey-client-${id}-${randomBytes(16).toString("hex")}`;
    this.#clients.set(id, { secret, scopes, tags });
    return { id, secret };
  }

  expireAccessTokens(): void {
    for (const [token, caller] of this.#tokens) if (!caller.userId) this.#tokens.delete(token);
  }

  answer(call: Call): Reply {
    if (call.method === "POST" && call.url.pathname === "/api/v2/oauth/token") return this.#signIn(call);
    const caller = this.#tokens.get(
      /^Bearer (.+)$/.exec(call.headers.authorization ?? "")?.[1] ?? basic(call)[0] ?? "",
    );
    if (!caller) throw new Refusal(401, "API token invalid");
    const [, tailnet, resource, id] =
      /^\/api\/v2\/tailnet\/([^/]+)\/(acl|keys)(?:\/(\w+))?$/.exec(call.url.pathname) ?? [];
    if (tailnet !== "-" && tailnet !== TAILNET) throw new Refusal(404, "not found");

    const scope = resource === "acl" ? "policy_file" : "auth_keys";
    const enough = ["all", scope, ...(call.method === "GET" ? ["all:read", `${scope}:read`] : [])];
    if (!caller.scopes.some((held) => enough.includes(held))) {
      throw new Refusal(403, "calling actor does not have enough permissions to perform this function");
    }
    switch (`${call.method} ${resource}${id ? "/id" : ""}`) {
      case "GET acl":
        return this.#showPolicy(call);
      case "POST acl":
        return this.#setPolicy(call);
      case "GET keys": {
        const all = call.url.searchParams.get("all") === "true";
        const keys = this.keys.filter((key) => all || (caller.userId && key.userId === caller.userId));
        return { body: { keys: keys.filter(isActive).map(described) } };
      }
      case "POST keys": {
        const key = createKey(json(call), caller, this.policy);
        this.keys.push(key);
        return { body: key };
      }
      case "GET keys/id":
        return { body: described(this.key(id)) };
      case "DELETE keys/id":
        this.key(id).revoked ??= new Date().toISOString();
        return {};
      default:
        throw new Refusal(405, "method not allowed");
    }
  }

  key(id: string | undefined): Key {
    const key = this.keys.find((key) => key.id === id);
    if (!key) throw new Refusal(404, "not found");
    return key;
  }

  #issue(caller: Caller): string {
    const token = `tskey-api-k${randomBytes(5).toString("hex")}CNTRL-${randomBytes(16).toString("hex")}`;
    this.#tokens.set(token, caller);
    return token;
  }

  #signIn(call: Call): Reply {
    const form = new URLSearchParams(is(call, "application/x-www-form-urlencoded") ? call.body : "");
    const [id = form.get("client_id"), secret = form.get("client_secret")] = basic(call);
    const client = this.#clients.get(id ?? "");
    if (!client || client.secret !== secret) throw new Refusal(401, "API token invalid");
    if ((form.get("grant_type") ?? "client_credentials") !== "client_credentials") {
      throw new Refusal(400, "unsupported grant type");
    }
    const scope = client.scopes.join(" ");
    return { body: { access_token: this.#issue(client), token_type: "Bearer", expires_in: 3600, scope } };
  }

  #showPolicy(call: Call): Reply {
    const { etag, text, value } = this.policy;
    if (call.headers.accept === HUJSON) return { headers: { etag, "content-type": HUJSON }, body: text };
    return { headers: { etag }, body: value };
  }

  #setPolicy(call: Call): Reply {
    const rival = this.rivalPolicies.shift();
    if (rival !== undefined) this.policy = new Policy(rival);
    if ((call.headers["if-match"] ?? this.policy.etag) !== this.policy.etag) {
      throw new Refusal(412, "precondition failed, invalid old hash");
    }
    this.policy = new Policy(is(call, HUJSON) ? call.body : JSON.stringify(json(call), null, "\t"));
    return this.#showPolicy(call);
  }
}

function basic({ headers }: Call): string[] {
  const encoded = /^Basic (.+)$/.exec(headers.authorization ?? "")?.[1];
  return encoded ? Buffer.from(encoded, "base64").toString().split(":") : [];
}

function is({ headers }: Call, type: string): boolean {
  return headers["content-type"]?.split(";")[0] === type;
}

function json(call: Call): unknown {
  if (!is(call, "application/json")) throw new Refusal(400, "unsupported content type");
  try {
    return JSON.parse(call.body);
  } catch {
    throw new Refusal(400, "invalid JSON");
  }
}
