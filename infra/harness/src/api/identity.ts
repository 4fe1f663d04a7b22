import { type Context, Hono } from "hono";
import { sha256 } from "../account/code.ts";
import type { Token } from "../account/model.ts";
import { isZonePermission, permits, tokenWithValue } from "../account/tokens.ts";
import { bearer, caller, forbid, requires } from "./authorization.ts";
import type { Cloud } from "./cloud.ts";
import { ok, param, refuse } from "./envelope.ts";
import { paged } from "./paging.ts";

export const ACCOUNT_NAME = "Local Cloudflare";

export const TOKEN_PRODUCT = { user: "API Tokens", account: "Account API Tokens" } as const;

/** Tokens and the account itself. */
export function identityApi({ account }: Cloud): Hono {
  const view = () => ({ id: account.state.id, name: ACCOUNT_NAME, type: "standard" });

  const verify = (kind: Token["kind"]) => (c: Context) => {
    const token = tokenWithValue(account.state, bearer(c));
    return token?.kind === kind
      ? ok({ id: token.id, status: token.status })
      : refuse(401, 1000, "Invalid API Token");
  };

  const details = (kind: Token["kind"]) => (c: Context) => {
    const reader = caller(c, account);
    if (reader.kind !== kind || !permits(reader, TOKEN_PRODUCT[kind], "Read")) forbid();
    const token =
      [account.state.rootToken, ...account.state.tokens].find(
        (token) => token.id === param(c, "id") && token.kind === kind,
      ) ?? refuse(404, 1003, "Token not found");
    return ok({
      id: token.id,
      name: "local",
      status: token.status,
      policies: policies(token, account.state.id),
    });
  };

  return new Hono()
    .get("/user/tokens/verify", verify("user"))
    .get("/user/tokens/:id", details("user"))
    .get("/accounts/:account/tokens/verify", verify("account"))
    .get("/accounts/:account/tokens/:id", details("account"))
    .get("/accounts", (c) => {
      caller(c, account);
      return paged(c, [view()], { default: 20, min: 5, max: 50, code: 1001 });
    })
    .get("/accounts/:account", requires(account, "Account Settings", "Workers Scripts"), () => ok(view()));
}

function policies(token: Token, accountId: string) {
  const scope = `com.cloudflare.api.account.${accountId}`;
  const policy = (resources: object, groups: string[]) => ({
    id: sha256(token.id + groups).slice(0, 32),
    effect: "allow",
    resources,
    permission_groups: groups.map((name) => ({ id: sha256(name).slice(0, 32), name })),
  });
  return [
    policy(
      { [scope]: "*" },
      token.permissions.filter((group) => !isZonePermission(group)),
    ),
    policy(
      { [scope]: { "com.cloudflare.api.account.zone.*": "*" } },
      token.permissions.filter(isZonePermission),
    ),
  ].filter(({ permission_groups }) => permission_groups.length > 0);
}
