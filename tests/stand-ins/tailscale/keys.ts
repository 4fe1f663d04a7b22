import { randomBytes } from "node:crypto";
import type { Policy } from "./policy.ts";
import { Refusal } from "./refusal.ts";

const LONGEST_LIFE_SECONDS = 90 * 86_400;

/** A user, by an API key, or the tailnet itself, by an OAuth client. */
export interface Caller {
  userId?: string;
  scopes: string[];
  tags: string[];
}

export interface Key {
  id: string;
  key: string;
  keyType: "auth";
  description: string;
  expirySeconds: number;
  created: string;
  expires: string;
  revoked?: string;
  userId?: string;
  capabilities: {
    devices: { create: { reusable: boolean; ephemeral: boolean; preauthorized: boolean; tags: string[] } };
  };
}

export function isActive(key: Key): boolean {
  return !key.revoked && Date.parse(key.expires) > Date.now();
}

/** All but the secret, which only the reply to its creation holds. */
export function described(key: Key): object {
  const { key: _secret, ...rest } = key;
  return isActive(key) ? rest : { ...rest, invalid: true };
}

export function time(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace(/\.\d+/, "");
}

export function createKey(request: unknown, caller: Caller, policy: Policy): Key {
  const body = only(request, ["keyType", "description", "capabilities", "expirySeconds"]);
  const { keyType = "auth", description = "", expirySeconds = LONGEST_LIFE_SECONDS } = body;
  const create = only(only(body.capabilities, ["devices"]).devices, ["create"]).create ?? {};
  const { tags = [], ...flags } = only(create, ["reusable", "ephemeral", "preauthorized", "tags"]);
  if (keyType !== "auth") throw new Refusal(400, "the stand-in makes only auth keys");
  if (typeof description !== "string" || !/^[a-z0-9 -]{0,50}$/i.test(description)) {
    throw new Refusal(400, "description is too long or has invalid characters");
  }
  if (
    typeof expirySeconds !== "number" ||
    !Number.isInteger(expirySeconds) ||
    expirySeconds < 1 ||
    expirySeconds > LONGEST_LIFE_SECONDS
  ) {
    throw new Refusal(400, "invalid expirySeconds");
  }
  if (!Array.isArray(tags) || Object.values(flags).some((flag) => typeof flag !== "boolean")) {
    throw new Refusal(400, "invalid capabilities");
  }
  if (!caller.userId && tags.length === 0)
    throw new Refusal(400, "tailnet-owned auth key must have tags set");
  if (!mayGive(caller, tags, policy)) {
    throw new Refusal(400, `requested tags [${tags.join(" ")}] are invalid or not permitted`);
  }

  const id = `k${randomBytes(5).toString("hex")}CNTRL`;
  return {
    id,
    key: `tskey-auth-${id}-${randomBytes(16).toString("hex")}`,
    keyType,
    description,
    expirySeconds,
    created: time(Date.now()),
    expires: time(Date.now() + expirySeconds * 1000),
    userId: caller.userId,
    capabilities: {
      devices: { create: { reusable: false, ephemeral: false, preauthorized: false, ...flags, tags } },
    },
  };
}

/** A scoped OAuth client gives exactly its own tags, or tags that one of them owns. */
function mayGive(caller: Caller, tags: string[], { tagOwners }: Policy): boolean {
  if (!tags.every((tag) => tagOwners.has(tag))) return false;
  if (caller.scopes.includes("all") || tags.toSorted().join() === caller.tags.toSorted().join()) return true;
  return tags.every((tag) => tagOwners.get(tag)?.some((owner) => caller.tags.includes(owner)));
}

function only(value: unknown, names: string[]): Record<string, unknown> {
  if (typeof value !== "object" || value === null)
    throw new Refusal(400, `expected an object of ${names.join(", ")}`);
  const unknown = Object.keys(value).find((name) => !names.includes(name));
  if (unknown) throw new Refusal(400, `unknown field "${unknown}"`);
  return { ...value };
}
