import { randomUUID } from "node:crypto";
import type { Account } from "./accounts.ts";
import type { Pool, PoolProvider } from "./pools.ts";
import { ensure } from "./refusal.ts";
import type { Bucket } from "./storage.ts";

export const PROJECT = { id: "example-project", number: "123456789012" };
export const OWNER = "user:owner@example.com";

interface Operation {
  target: string;
  dueAt: number;
  effect(): void;
  view: { name: string; done?: true; error?: { code: number; message: string } };
}

/** All that one project holds. Its time is counted in calls, so that no test waits. */
export class Cloud {
  now = 0;
  readonly pools = new Map<string, Pool>();
  readonly providers = new Map<string, PoolProvider>();
  readonly accounts = new Map<string, Account>();
  readonly buckets = new Map<string, Bucket>();
  readonly operations = new Map<string, Operation>();
  readonly faults = {
    /** Such as `iam.googleapis.com`. */
    disabledServices: [] as string[],
    /** What the owner lacks. */
    deniedPermissions: [] as string[],
    /** Names that buckets of other projects have. */
    takenBuckets: [] as string[],
    /** Google sometimes answers 403, not 404, for a service account that is deleted or very new. */
    deniesUnknownAccounts: false,
    operations: "succeed" as "succeed" | "fail" | "hang",
  };

  /** Starts a long operation, which has no effect until it is done. */
  begin(target: string, effect: () => void): Operation["view"] {
    const isBusy = [...this.operations.values()].some((other) => other.target === target && !other.view.done);
    ensure(!isBusy, "Another operation on the resource is in progress.", "ABORTED");
    const view = { name: `${target}/operations/${randomUUID()}` };
    this.operations.set(view.name, { target, effect, view, dueAt: this.now + 2 });
    return view;
  }

  advance(calls: number): void {
    this.now += calls;
    for (const { view, dueAt, effect } of this.operations.values()) {
      if (view.done || dueAt > this.now || this.faults.operations === "hang") continue;
      view.done = true;
      if (this.faults.operations === "fail") view.error = { code: 8, message: "Quota exceeded." };
      else effect();
    }
  }

  /** Without its operations and faults. */
  copy(): Cloud {
    const copy = new Cloud();
    copy.now = this.now;
    for (const [name, pool] of this.pools) copy.pools.set(name, structuredClone(pool));
    for (const [name, provider] of this.providers) copy.providers.set(name, structuredClone(provider));
    for (const [name, { policy, ...rest }] of this.accounts) {
      copy.accounts.set(name, { ...structuredClone(rest), policy: policy.copy() });
    }
    for (const [name, { policy, ...rest }] of this.buckets) {
      copy.buckets.set(name, { ...structuredClone(rest), policy: policy.copy() });
    }
    return copy;
  }

  /** What there is, less what differs from run to run. */
  outline() {
    return {
      pools: [...this.pools.values()],
      providers: [...this.providers.values()],
      accounts: [...this.accounts.values()].map(({ view, policy }) => ({
        ...view,
        bindings: policy.bindings,
      })),
      buckets: [...this.buckets.values()].map(({ view, policy, objects }) => ({
        ...view,
        bindings: policy.bindings,
        objects: Object.fromEntries(objects),
      })),
    };
  }
}

export function ensureProject(name: string | null | undefined): void {
  const message = `Permission denied on resource project ${name} (or it may not exist).`;
  ensure(name === PROJECT.id || name === PROJECT.number, message, "PERMISSION_DENIED");
}
