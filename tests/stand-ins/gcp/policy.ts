import { randomBytes } from "node:crypto";
import { type Cloud, PROJECT } from "./cloud.ts";
import { ensure, type Refusal } from "./refusal.ts";
import { TEXT } from "./route.ts";

interface Binding {
  role: string;
  members: string[];
  condition?: object;
}

export interface PolicyView {
  version?: number;
  etag?: string;
  bindings?: Binding[];
}

const MEMBER =
  /^(allUsers$|allAuthenticatedUsers$|(user|group|domain|serviceAccount|deleted|project(Owner|Editor|Viewer)):.|principal(Set)?:\/\/iam\.googleapis\.com\/projects\/\d+\/)/;

export const POLICY = {
  version: "number" as const,
  etag: TEXT,
  bindings: [
    {
      role: /^roles\/\w+\.\w+$/,
      members: [MEMBER],
      condition: { title: TEXT, description: TEXT, expression: TEXT },
    },
  ] as [{ role: RegExp; members: [RegExp]; condition: Record<string, RegExp> }],
};

/** The IAM policy of one resource. */
export class Policy {
  bindings: Binding[];
  #etag = randomBytes(8).toString("base64");

  constructor(bindings: Binding[] = []) {
    this.bindings = bindings;
  }

  copy(): Policy {
    return new Policy(structuredClone(this.bindings));
  }

  /** Below version 3, conditions are hidden behind altered names of roles. */
  read(version: string | null): PolicyView {
    const bindings = this.bindings.map(({ role, members, condition }) =>
      condition && version !== "3"
        ? { role: `${role}_withcond_0123456789`, members }
        : { role, members, condition },
    );
    const isConditional = bindings.some((binding) => binding.condition);
    return {
      version: isConditional ? 3 : 1,
      etag: this.#etag,
      bindings: bindings.length ? bindings : undefined,
    };
  }

  write(cloud: Cloud, { version, etag, bindings = [] }: PolicyView, stale: Refusal["status"]): PolicyView {
    ensure(!etag || etag === this.#etag, "There were concurrent policy changes.", stale);
    const isConditional = [...this.bindings, ...bindings].some((binding) => binding.condition);
    ensure(version === 3 || !isConditional, "A policy with conditions must have version 3.");
    for (const { role, members } of bindings) {
      ensure(role && members?.length, "A binding needs a role and a member.");
      for (const member of members) {
        const email = /^serviceAccount:(.+)/.exec(member)?.[1];
        // Other services learn of an account later than IAM does.
        const isKnown = !email || (cloud.accounts.get(email)?.visibleAt ?? Infinity) + 6 <= cloud.now;
        ensure(isKnown, `Service account ${email} does not exist.`);
        const pool = /^principal(?:Set)?:\/\/iam\.googleapis\.com\/((?:[^/]+\/){5}[^/]+)/.exec(member)?.[1];
        ensure(!pool || cloud.pools.has(pool), `Identity Pool does not exist in ${PROJECT.id} (${pool}).`);
      }
    }
    this.bindings = bindings;
    this.#etag = randomBytes(8).toString("base64");
    return this.read("3");
  }

  /** Conditions are not evaluated: a binding with one grants nothing. */
  grants(member: string, roles: string[]): boolean {
    const names = [member, member.replace(/^principal:(.+?)\/subject\/.*/, "principalSet:$1/*")];
    return this.bindings.some(
      ({ role, members, condition }) =>
        !condition && roles.includes(role) && names.some((name) => members.includes(name)),
    );
  }
}
