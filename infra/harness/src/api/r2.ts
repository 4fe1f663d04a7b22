import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { z } from "zod";
import { now } from "../account/account.ts";
import { allocateStore, type Bucket, remove } from "../account/model.ts";
import { requires } from "./authorization.ts";
import type { Cloud } from "./cloud.ts";
import { LocationHint } from "./d1.ts";
import { jsonBody, ok, param, refuse } from "./envelope.ts";
import { pageSize } from "./paging.ts";

const BAD_REQUEST = 10040;
const PAGES = { default: 20, max: 1000, code: BAD_REQUEST };
const OBJECT_BYTES = 100 * 1024 * 1024;

const Creation = z.object({
  name: z.string(),
  locationHint: LocationHint.default("enam"),
  storageClass: z.enum(["Standard", "InfrequentAccess"]).default("Standard"),
});

/** The headers that are kept with an object, by their names in `httpMetadata`. */
const KEPT_HEADERS = [
  ["contentType", "Content-Type"],
  ["contentLanguage", "Content-Language"],
  ["contentDisposition", "Content-Disposition"],
  ["contentEncoding", "Content-Encoding"],
  ["cacheControl", "Cache-Control"],
] as const;

function view({ name, creation_date, location, storage_class }: Bucket) {
  return { name, creation_date, location, storage_class, jurisdiction: "default" };
}

function objectKey(c: Context): string {
  const key = param(c, "key");
  return Buffer.byteLength(key) <= 1024 ? key : refuse(400, 10020, "The specified object name is not valid.");
}

function noSuchKey(): never {
  return refuse(404, 10007, "The specified key does not exist.");
}

export function r2Api({ account, runtime }: Cloud): Hono {
  const find = (c: Context) =>
    account.state.buckets.find(({ name }) => name === param(c, "bucket")) ??
    refuse(404, 10006, "The specified bucket does not exist.");

  const tooLarge = () =>
    refuse(413, 100100, `An object sent through this API holds at most ${OBJECT_BYTES} bytes.`);

  return new Hono()
    .use(requires(account, "Workers R2 Storage"))
    .use((_, next) =>
      account.state.features.r2
        ? next()
        : refuse(403, 10042, "Please enable R2 through the Cloudflare Dashboard."),
    )
    .get("/", (c) => {
      const size = pageSize(c, PAGES);
      const { cursor, start_after = "", name_contains = "" } = c.req.query();
      const after = cursor ? Buffer.from(cursor, "base64url").toString() : start_after;
      const rest = account.state.buckets
        .filter(({ name }) => name > after && name.includes(name_contains))
        .sort((left, right) => (left.name < right.name ? -1 : 1));
      const last = rest.length > size ? rest[size - 1] : undefined;
      const next = last && Buffer.from(last.name).toString("base64url");
      return ok({ buckets: rest.slice(0, size).map(view) }, { per_page: size, cursor: next });
    })
    .post("/", async (c) => {
      const { name, locationHint, storageClass } = await jsonBody(c, Creation, BAD_REQUEST);
      if (!/^[a-z0-9][a-z0-9-]{1,61}[a-z0-9]$/.test(name))
        refuse(400, 10005, "The specified bucket name is not valid.");
      return account.change((state) => {
        if (state.buckets.some((other) => other.name === name)) {
          refuse(409, 10004, "The bucket you tried to create already exists, and you own it.");
        }
        const store = allocateStore(state, "r2");
        const bucket = {
          store,
          name,
          creation_date: now(),
          location: locationHint.toUpperCase(),
          storage_class: storageClass,
        };
        state.buckets.push(bucket);
        return ok(view(bucket));
      });
    })
    .get("/:bucket", (c) => ok(view(find(c))))
    .delete("/:bucket", async (c) => {
      const { objects } = await runtime.onStore(find(c).store, "listObjects", { limit: 1 });
      if (objects.length > 0) refuse(409, 10008, "The bucket you tried to delete is not empty.");
      const bucket = find(c);
      account.change(({ buckets }) => remove(buckets, bucket));
      runtime.erase(bucket.store);
      return ok({});
    })
    .get("/:bucket/objects", async (c) => {
      const limit = pageSize(c, PAGES);
      const { prefix, delimiter, cursor, start_after } = c.req.query();
      const { store, storage_class } = find(c);
      const options = { limit, prefix, delimiter, cursor: cursor || undefined, startAfter: start_after };
      const page = await runtime.onStore(store, "listObjects", options);
      const objects = page.objects.map(({ key, size, etag, uploaded, httpMetadata, customMetadata }) => ({
        key,
        size,
        etag,
        storage_class,
        last_modified: uploaded,
        http_metadata: httpMetadata,
        custom_metadata: customMetadata,
      }));
      return ok(objects, {
        per_page: limit,
        cursor: page.cursor,
        is_truncated: page.cursor !== "",
        delimited: page.prefixes,
      });
    })
    .get("/:bucket/objects/:key{.+}", async (c) => {
      const object = (await runtime.onStore(find(c).store, "getObject", objectKey(c))) ?? noSuchKey();
      const headers = new Headers({
        "Content-Type": "application/octet-stream",
        "Last-Modified": new Date(object.uploaded).toUTCString(),
        ETag: `"${object.etag}"`,
      });
      for (const [field, header] of KEPT_HEADERS) {
        const value = object.httpMetadata[field];
        if (value) headers.set(header, value);
      }
      return new Response(Buffer.from(object.body, "base64"), { headers });
    })
    .put("/:bucket/objects/:key{.+}", bodyLimit({ maxSize: OBJECT_BYTES, onError: tooLarge }), async (c) => {
      const body = Buffer.from(await c.req.arrayBuffer()).toString("base64");
      const httpMetadata = Object.fromEntries(
        KEPT_HEADERS.map(([field, header]) => [field, c.req.header(header)]),
      );
      const { store, storage_class } = find(c);
      const { key, size, etag, version, uploaded } = await runtime.onStore(store, "putObject", {
        key: objectKey(c),
        body,
        httpMetadata,
      });
      return ok({ key, size: String(size), etag, version, uploaded, storage_class });
    })
    .delete("/:bucket/objects/:key{.+}", async (c) => {
      const key = objectKey(c);
      return (await runtime.onStore(find(c).store, "deleteObject", key)) ? ok({ key }) : noSuchKey();
    });
}
