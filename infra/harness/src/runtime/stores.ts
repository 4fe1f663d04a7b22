import { createHash, createHmac } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { AccountState, Store, StoreKind } from "../account/model.ts";

/** A binding cannot be added without a restart, so the stores that the next resources will get are bound too. */
const SPARES = 16;

const OBJECT_CLASSES: Record<StoreKind, string> = {
  d1: "miniflare-D1DatabaseObject",
  kv: "miniflare-KVNamespaceObject",
  r2: "miniflare-R2BucketObject",
};

export function storesToBind(state: AccountState): Store[] {
  const used = [...state.databases, ...state.namespaces, ...state.buckets].map(({ store }) => store);
  const spares = Object.entries(state.storeCounts).flatMap(([kind, count]) =>
    Array.from({ length: SPARES }, (_, offset) => `${kind}-${count + offset}` as Store),
  );
  return [...used, ...spares];
}

export function kindOf(store: Store): StoreKind {
  return store.slice(0, 2) as StoreKind;
}

/** Removes the files of a store that no resource has any more. */
export function eraseStore(storage: string, store: Store): void {
  const kind = kindOf(store);
  const database = join(
    storage,
    kind,
    OBJECT_CLASSES[kind],
    `${durableObjectId(OBJECT_CLASSES[kind], store)}.sqlite`,
  );
  for (const path of [database, `${database}-wal`, `${database}-shm`, join(storage, kind, store)]) {
    rmSync(path, { recursive: true, force: true });
  }
}

/** workerd's `idFromName`, which names the file of the Durable Object behind a store. */
function durableObjectId(uniqueKey: string, name: string): string {
  const key = createHash("sha256").update(uniqueKey).digest();
  const mac = (data: string | Buffer) => createHmac("sha256", key).update(data).digest().subarray(0, 16);
  const base = mac(name);
  return Buffer.concat([base, mac(base)]).toString("hex");
}
