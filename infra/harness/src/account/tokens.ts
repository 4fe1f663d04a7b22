import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import type { AccountState, Token } from "./model.ts";

/** Each has two permission groups, its name followed by "Read" or by "Write". */
const PRODUCTS = [
  "Access: Apps and Policies",
  "Access: Organizations, Identity Providers, and Groups",
  "Access: Service Tokens",
  "Account API Tokens",
  "Account Settings",
  "API Tokens",
  "D1",
  "DNS",
  "Pages",
  "Queues",
  "Workers KV Storage",
  "Workers R2 Storage",
  "Workers Routes",
  "Workers Scripts",
  "Zone",
] as const;
export type Product = (typeof PRODUCTS)[number];

export const ALL_PERMISSIONS = PRODUCTS.flatMap((product) => [`${product} Read`, `${product} Write`]);

export function isZonePermission(group: string): boolean {
  return /^(DNS|Workers Routes|Zone) /.test(group);
}

export function mintToken(grant: Omit<Token, "id" | "value">): Token {
  const prefix = grant.kind === "user" ? "cfut_" : "cfat_";
  return { id: randomBytes(16).toString("hex"), value: prefix + randomBytes(24).toString("hex"), ...grant };
}

export function tokenWithValue(state: AccountState, value: string): Token | undefined {
  return [state.rootToken, ...state.tokens].find((token) => isSameSecret(token.value, value));
}

export function permits(token: Token, product: Product, access: "Read" | "Write"): boolean {
  return token.permissions.includes(`${product} Write`) || token.permissions.includes(`${product} ${access}`);
}

export function isSameSecret(left: string, right: string): boolean {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(left), digest(right));
}
