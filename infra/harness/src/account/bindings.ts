import { z } from "zod";
import { type AccountState, queueNamed, type Store, scriptNamed } from "./model.ts";

const name = z.string().min(1);

/** The bindings that the harness can honour, in the shape of an upload's metadata. */
export const Binding = z.discriminatedUnion("type", [
  z.object({ type: z.literal("plain_text"), name, text: z.string() }),
  z.object({ type: z.literal("secret_text"), name, text: z.string() }),
  z.object({ type: z.literal("json"), name, json: z.json() }),
  z.object({ type: z.literal("assets"), name }),
  z
    .object({ type: z.literal("d1"), name, database_id: name.optional(), id: name.optional() })
    .transform(({ database_id, id, ...binding }) => ({ ...binding, database_id: database_id ?? id ?? "" })),
  z.object({ type: z.literal("kv_namespace"), name, namespace_id: name }),
  z.object({ type: z.literal("r2_bucket"), name, bucket_name: name }),
  z.object({ type: z.literal("queue"), name, queue_name: name, delivery_delay: z.int().min(0).optional() }),
  z.object({
    type: z.literal("service"),
    name,
    service: name,
    entrypoint: z.undefined("the local Cloudflare has no named entry points").optional(),
  }),
]);
export type Binding = z.infer<typeof Binding>;

/** The store behind a D1, KV or R2 binding, unless its resource has been deleted. */
export function boundStore(state: AccountState, binding: Binding): Store | undefined {
  switch (binding.type) {
    case "d1":
      return state.databases.find(({ uuid }) => uuid === binding.database_id)?.store;
    case "kv_namespace":
      return state.namespaces.find(({ id }) => id === binding.namespace_id)?.store;
    case "r2_bucket":
      return state.buckets.find((bucket) => bucket.name === binding.bucket_name)?.store;
    default:
      return undefined;
  }
}

/** The resource that a binding names but the account lacks, with the code that Cloudflare refuses it by. */
export function missingTarget(
  state: AccountState,
  binding: Binding,
): { code: number; target: string } | undefined {
  const unless = (found: unknown, code: number, target: string) => (found ? undefined : { code, target });
  switch (binding.type) {
    case "d1":
      return unless(boundStore(state, binding), 10181, `D1 database '${binding.database_id}'`);
    case "kv_namespace":
      return unless(boundStore(state, binding), 10041, `KV namespace '${binding.namespace_id}'`);
    case "r2_bucket":
      return unless(boundStore(state, binding), 10085, `R2 bucket '${binding.bucket_name}'`);
    case "queue":
      return unless(queueNamed(state, binding.queue_name), 11000, `queue '${binding.queue_name}'`);
    case "service":
      return unless(scriptNamed(state, binding.service), 10143, `Worker '${binding.service}'`);
    default:
      return undefined;
  }
}
