import { type Context, Hono } from "hono";
import { z } from "zod";
import { newId } from "../account/account.ts";
import { allocateStore, type Namespace, remove } from "../account/model.ts";
import type { KvEntry } from "../runtime/operations.ts";
import { requires } from "./authorization.ts";
import type { Cloud } from "./cloud.ts";
import { formBody, jsonBody, ok, param, parse, parseJson, partBytes, refuse } from "./envelope.ts";
import { paged, pageSize } from "./paging.ts";

const BAD_REQUEST = 10026;
const VALUE_BYTES = 25 * 1024 * 1024;

const Title = z.object({ title: z.string().min(1).max(512) });
const Expiry = z.object({
  expiration: z.coerce.number().int().optional(),
  expiration_ttl: z.coerce.number().int().optional(),
});
const Pairs = z
  .array(
    Expiry.extend({
      key: z.string(),
      value: z.string(),
      base64: z.boolean().optional(),
      metadata: z.json().optional(),
    }),
  )
  .max(10_000);
const BulkGet = z.object({
  keys: z.array(z.string()).min(1).max(100),
  type: z.enum(["text", "json"]).default("text"),
  withMetadata: z.boolean().default(false),
});

function view({ id, title }: Namespace) {
  return { id, title, supports_url_encoding: true };
}

function checkKey(key: string): string {
  if (["", ".", ".."].includes(key)) refuse(400, 10030, `Illegal key name "${key}".`);
  return Buffer.byteLength(key) <= 512 ? key : refuse(414, 10030, "A key holds at most 512 bytes.");
}

function entry(key: string, value: Buffer, expiry: z.infer<typeof Expiry>, metadata: unknown): KvEntry {
  const { expiration, expiration_ttl } = expiry;
  if (value.length > VALUE_BYTES) refuse(413, 10024, `A value holds at most ${VALUE_BYTES} bytes.`);
  if (Buffer.byteLength(JSON.stringify(metadata ?? null)) > 1024)
    refuse(413, 10048, "Metadata holds at most 1024 bytes.");
  if (expiration_ttl !== undefined && expiration_ttl < 60)
    refuse(400, 10034, "Expiration TTL must be at least 60.");
  if (expiration_ttl === undefined && expiration !== undefined && expiration < Date.now() / 1000 + 60) {
    refuse(400, 10033, "Expiration times must be at least 60 seconds in the future.");
  }
  return {
    key: checkKey(key),
    value: value.toString("base64"),
    expiration,
    expirationTtl: expiration_ttl,
    metadata,
  };
}

/** A value comes as the whole body, or in a form beside its metadata. */
async function uploadedValue(c: Context): Promise<{ value: Buffer; metadata?: unknown }> {
  if (!c.req.header("Content-Type")?.startsWith("multipart/form-data"))
    return { value: Buffer.from(await c.req.arrayBuffer()) };
  const form = await formBody(c, BAD_REQUEST);
  const metadata = String(await partBytes(form.get("metadata")));
  return {
    value: await partBytes(form.get("value") ?? refuse(400, BAD_REQUEST, "The form has no value.")),
    metadata: metadata ? parseJson(z.json(), metadata, BAD_REQUEST) : undefined,
  };
}

export function kvApi({ account, runtime }: Cloud): Hono {
  const find = (c: Context) =>
    account.state.namespaces.find(({ id }) => id === param(c, "id")) ??
    refuse(404, 10013, "namespace not found");

  const checkTitle = (title: string, owner?: Namespace) => {
    if (account.state.namespaces.some((other) => other.title === title && other !== owner)) {
      refuse(400, 10014, "a namespace with this account ID and title already exists");
    }
  };

  const read = async (c: Context) => {
    const [found] = await runtime.onStore(find(c).store, "getValues", [checkKey(param(c, "key"))]);
    return found ?? refuse(404, 10009, "key not found");
  };

  const deleteMany = async (c: Context) => {
    const keys = await jsonBody(c, z.array(z.string()).max(10_000), BAD_REQUEST);
    await runtime.onStore(find(c).store, "deleteValues", keys.map(checkKey));
    return ok({ successful_key_count: keys.length, unsuccessful_keys: [] });
  };

  return new Hono()
    .use(requires(account, "Workers KV Storage"))
    .get("/", (c) => paged(c, account.state.namespaces, { default: 20, max: 1000, code: 10028 }, view))
    .post("/", async (c) => {
      const { title } = await jsonBody(c, Title, 10019);
      checkTitle(title);
      return account.change((state) => {
        const namespace = { store: allocateStore(state, "kv"), id: newId(), title };
        state.namespaces.push(namespace);
        return ok(view(namespace));
      });
    })
    .get("/:id", (c) => ok(view(find(c))))
    .put("/:id", async (c) => {
      const { title } = await jsonBody(c, Title, 10019);
      checkTitle(title, find(c));
      return ok(view(account.change(() => Object.assign(find(c), { title }))));
    })
    .delete("/:id", (c) => {
      const namespace = find(c);
      account.change(({ namespaces }) => remove(namespaces, namespace));
      runtime.erase(namespace.store);
      return ok(null);
    })
    .get("/:id/keys", async (c) => {
      const limit = pageSize(c, { default: 1000, min: 10, max: 1000, code: 10028 }, "limit");
      const options = { limit, prefix: c.req.query("prefix"), cursor: c.req.query("cursor") || undefined };
      const { keys, cursor } = await runtime.onStore(find(c).store, "listKeys", options);
      return ok(keys, { count: keys.length, cursor });
    })
    .get("/:id/metadata/:key", async (c) => ok((await read(c)).metadata))
    .get("/:id/values/:key", async (c) => {
      const { value, expiration } = await read(c);
      const headers = {
        "Content-Type": "application/octet-stream",
        ...(expiration && { expiration: String(expiration) }),
      };
      return new Response(Buffer.from(value, "base64"), { headers });
    })
    .put("/:id/values/:key", async (c) => {
      const { value, metadata } = await uploadedValue(c);
      const expiry = parse(Expiry, c.req.query(), BAD_REQUEST);
      await runtime.onStore(find(c).store, "putValues", [entry(param(c, "key"), value, expiry, metadata)]);
      return ok(null);
    })
    .delete("/:id/values/:key", async (c) => {
      await runtime.onStore(find(c).store, "deleteValues", [checkKey(param(c, "key"))]);
      return ok(null);
    })
    .put("/:id/bulk", async (c) => {
      const entries = (await jsonBody(c, Pairs, BAD_REQUEST)).map((pair) => {
        const value = pair.base64
          ? Buffer.from(parse(z.base64(), pair.value, BAD_REQUEST), "base64")
          : Buffer.from(pair.value);
        return entry(pair.key, value, pair, pair.metadata);
      });
      await runtime.onStore(find(c).store, "putValues", entries);
      return ok({ successful_key_count: entries.length, unsuccessful_keys: [] });
    })
    .post("/:id/bulk/delete", deleteMany)
    .delete("/:id/bulk", deleteMany)
    .post("/:id/bulk/get", async (c) => {
      const { keys, type, withMetadata } = await jsonBody(c, BulkGet, BAD_REQUEST);
      const values = (await runtime.onStore(find(c).store, "getValues", keys.map(checkKey))).map((found) => {
        if (!found) return null;
        const text = Buffer.from(found.value, "base64").toString();
        const value = type === "json" ? parseJson(z.json(), text, 10029) : text;
        return withMetadata ? { ...found, value } : value;
      });
      return ok({ values: Object.fromEntries(keys.map((key, index) => [key, values[index]])) });
    });
}
