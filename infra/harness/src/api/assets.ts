import { randomUUID } from "node:crypto";
import type { Context } from "hono";
import { z } from "zod";
import type { CodeStore } from "../account/code.ts";
import { bearer, forbid } from "./authorization.ts";
import { formBody, jsonBody, ok, partBytes, refuse } from "./envelope.ts";

const BAD_REQUEST = 10304;
const SESSION_SECONDS = 3600;
const FILES_PER_BUCKET = 100;

const Path = z
  .string()
  .regex(/^(\/[^/\0]+)+$/)
  .refine((path) => !/\/\.\.?(\/|$)/.test(path));

const Start = z.object({
  manifest: z.record(
    Path,
    z.object({
      hash: z.string().regex(/^[0-9a-f]{32}$/),
      size: z
        .int()
        .min(0)
        .max(25 * 1024 * 1024),
    }),
  ),
});

interface Session {
  manifest: z.infer<typeof Start>["manifest"];
  /** Contents by hash. */
  received: Map<string, Uint8Array>;
  missing: Set<string>;
}

/** Static assets on their way in: a manifest, then the files, then a Worker upload that names the session. */
export class AssetUploads {
  readonly #code: CodeStore;
  readonly #sessions = new Map<string, Session>();

  constructor(code: CodeStore) {
    this.#code = code;
  }

  async begin(c: Context): Promise<Response> {
    const { manifest } = await jsonBody(c, Start, BAD_REQUEST);
    const hashes = [...new Set(Object.values(manifest).map(({ hash }) => hash))];

    // wrangler reads the expiry from the token. Nothing checks a signature: the random last part is the secret.
    const claims = [{ alg: "none" }, { exp: Math.floor(Date.now() / 1000) + SESSION_SECONDS }, randomUUID()];
    const jwt = claims.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    this.#sessions.set(jwt, { manifest, received: new Map(), missing: new Set(hashes) });
    setTimeout(() => this.#sessions.delete(jwt), SESSION_SECONDS * 1000);

    const buckets = [];
    while (hashes.length > 0) buckets.push(hashes.splice(0, FILES_PER_BUCKET));
    return ok({ jwt, buckets });
  }

  async receive(c: Context): Promise<Response> {
    const jwt = bearer(c);
    const { received, missing } = this.#sessions.get(jwt) ?? forbid();
    if (c.req.query("base64") !== "true") refuse(400, BAD_REQUEST, "Files must be sent with base64=true.");
    for (const [hash, part] of await formBody(c, BAD_REQUEST)) {
      if (!missing.has(hash) && !received.has(hash))
        refuse(400, BAD_REQUEST, `The manifest has no file with the hash ${hash}.`);
      received.set(hash, Buffer.from(String(await partBytes(part)), "base64"));
      missing.delete(hash);
    }
    return ok(missing.size === 0 ? { jwt } : {});
  }

  /** Stores a finished session's files, with the rules that Miniflare reads from beside them, as a site. */
  complete(jwt: string, rules: { _headers?: string; _redirects?: string }): string {
    const session =
      this.#sessions.get(jwt) ??
      refuse(400, BAD_REQUEST, "The assets' upload session is unknown or has expired.");
    const files = new Map<string, Uint8Array>();
    for (const [path, { hash }] of Object.entries(session.manifest)) {
      files.set(
        path,
        session.received.get(hash) ?? refuse(400, BAD_REQUEST, `The asset ${path} was not uploaded.`),
      );
    }
    if (rules._headers) files.set("/_headers", Buffer.from(rules._headers));
    if (rules._redirects) files.set("/_redirects", Buffer.from(rules._redirects));
    return this.#code.putSite(files);
  }
}
