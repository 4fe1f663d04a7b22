import type { Context, MiddlewareHandler } from "hono";
import type { Account } from "../account/account.ts";
import type { Token } from "../account/model.ts";
import { type Product, permits, tokenWithValue } from "../account/tokens.ts";
import { isLoopbackHostname } from "../runtime/outbound.ts";
import { refuse } from "./envelope.ts";

export function bearer(c: Context): string {
  const [, value] = /^Bearer (\S+)$/i.exec(c.req.header("Authorization") ?? "") ?? [];
  return value ?? refuse(400, 9106, "Authentication failed: the Authorization header holds no bearer token.");
}

export function caller(c: Context, account: Account): Token {
  const token = tokenWithValue(account.state, bearer(c));
  return token?.status === "active" ? token : refuse(401, 10000, "Authentication error");
}

export function forbid(): never {
  return refuse(403, 10000, "Authentication error");
}

/** Admits a token that has any one of the products: to read for a request that only reads, else to write. */
export function requires(account: Account, ...products: Product[]): MiddlewareHandler {
  return (c, next) => {
    const token = caller(c, account);
    const reads =
      ["GET", "HEAD"].includes(c.req.method) || (c.req.method === "POST" && c.req.path.endsWith("/bulk/get"));
    return products.some((product) => permits(token, product, reads ? "Read" : "Write")) ? next() : forbid();
  };
}

/** No web page has business here, token or not. The host check stops one whose name was rebound to loopback. */
export const refuseBrowsers: MiddlewareHandler = (c, next) => {
  if (c.req.header("Origin") === undefined && isLoopbackHostname(new URL(c.req.url).hostname)) return next();
  return refuse(403, 10000, "The local Cloudflare does not answer web pages.");
};
