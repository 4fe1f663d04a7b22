import type { KVNamespace, R2Bucket, R2HTTPMetadata, R2Object } from "@cloudflare/workers-types";
import type { ContentType } from "../events/broker.ts";

export interface KvEntry {
  key: string;
  /** Base64. */
  value: string;
  expiration?: number;
  expirationTtl?: number;
  metadata?: unknown;
}

export interface Delivery {
  id: string;
  timestamp: number;
  attempts: number;
  contentType: ContentType;
  /** Base64. */
  body: string;
}

export interface Verdict {
  outcome: string;
  ackAll: boolean;
  retryBatch: { retry: boolean; delaySeconds?: number };
  explicitAcks: string[];
  retryMessages: { msgId: string; delaySeconds?: number }[];
}

/** A D1 binding, given the `d1_binding_jsrpc` flag. Unlike `batch()` it keeps columns' order and duplicates. */
interface Database {
  query(request: {
    queries: Statement[];
  }): Promise<{ results: { data: { columns: string[]; rows: unknown[][] }; meta: object }[] }>;
}

interface Statement {
  sql: string;
  params: (string | null)[];
}

/** A service binding, given the `service_binding_extra_handlers` flag. */
interface EventTarget {
  queue(queue: string, messages: object[]): Promise<Verdict>;
  scheduled(event: { cron: string; scheduledTime: Date }): Promise<{ outcome: string }>;
}

/**
 * What the harness does inside workerd, each on the binding that is its first argument. The text of this
 * function becomes the bridge Worker, so it may use only its own names and workerd's globals.
 */
export function operations() {
  const describeObject = (object: R2Object) => ({
    key: object.key,
    size: object.size,
    etag: object.etag,
    version: object.version,
    uploaded: object.uploaded.toISOString(),
    httpMetadata: object.httpMetadata ?? {},
    customMetadata: object.customMetadata ?? {},
  });

  const decodeBody = ({ contentType, body }: Delivery) => {
    const bytes = Buffer.from(body, "base64");
    if (contentType === "text") return { body: bytes.toString() };
    if (contentType === "json") return { body: JSON.parse(bytes.toString()) };
    const { buffer } = new Uint8Array(bytes);
    return contentType === "bytes" ? { body: buffer } : { serializedBody: buffer };
  };

  return {
    async runSql(database: Database, queries: Statement[]) {
      const { results } = await database.query({ queries });
      return results.map(({ data: { columns, rows }, meta }) => ({
        success: true,
        results: { columns, rows },
        meta,
      }));
    },

    async listKeys(namespace: KVNamespace, options: { prefix?: string; limit: number; cursor?: string }) {
      const page = await namespace.list(options);
      return { keys: page.keys, cursor: page.list_complete ? "" : page.cursor };
    },

    async getValues(namespace: KVNamespace, keys: string[]) {
      const read = async (key: string) => {
        const { value, metadata } = await namespace.getWithMetadata(key, "arrayBuffer");
        if (value === null) return null;
        const [listed] = (await namespace.list({ prefix: key, limit: 1 })).keys;
        return { value: Buffer.from(value).toString("base64"), metadata, expiration: listed?.expiration };
      };
      return Promise.all(keys.map(read));
    },

    async putValues(namespace: KVNamespace, entries: KvEntry[]) {
      for (const { key, value, ...options } of entries)
        await namespace.put(key, Buffer.from(value, "base64"), options);
    },

    async deleteValues(namespace: KVNamespace, keys: string[]) {
      for (const key of keys) await namespace.delete(key);
    },

    async listObjects(
      bucket: R2Bucket,
      options: { limit: number; prefix?: string; cursor?: string; delimiter?: string; startAfter?: string },
    ) {
      const withMetadata = { ...options, include: ["httpMetadata" as const, "customMetadata" as const] };
      const page = await bucket.list(withMetadata);
      const cursor = page.truncated ? page.cursor : "";
      return { objects: page.objects.map(describeObject), prefixes: page.delimitedPrefixes, cursor };
    },

    async getObject(bucket: R2Bucket, key: string) {
      const object = await bucket.get(key);
      return (
        object && {
          ...describeObject(object),
          body: Buffer.from(await object.arrayBuffer()).toString("base64"),
        }
      );
    },

    async putObject(bucket: R2Bucket, object: { key: string; body: string; httpMetadata: R2HTTPMetadata }) {
      const { key, body, httpMetadata } = object;
      return describeObject(await bucket.put(key, Buffer.from(body, "base64"), { httpMetadata }));
    },

    /** Tells whether the object existed. */
    async deleteObject(bucket: R2Bucket, key: string) {
      const existed = (await bucket.head(key)) !== null;
      await bucket.delete(key);
      return existed;
    },

    async deliver(worker: EventTarget, batch: { queue: string; messages: Delivery[] }): Promise<Verdict> {
      const messages = batch.messages.map((message) => ({
        id: message.id,
        timestamp: new Date(message.timestamp),
        attempts: message.attempts,
        ...decodeBody(message),
      }));
      return worker.queue(batch.queue, messages);
    },

    async fireCron(worker: EventTarget, event: { cron: string; scheduledTime: number }) {
      return (await worker.scheduled({ cron: event.cron, scheduledTime: new Date(event.scheduledTime) }))
        .outcome;
    },
  };
}

export type Operations = ReturnType<typeof operations>;
