// Miniflare speaks S3, but with one key a bucket, fixed when it starts. Tokens and buckets come and go here, so
// this checks the caller's signature and permission, and hands the request on under the harness's own key.

import { once } from "node:events";
import { type IncomingMessage, request, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import { AwsV4Signer } from "aws4fetch";
import type { Account } from "../account/account.ts";
import type { AccountState, Bucket } from "../account/model.ts";
import { permits } from "../account/tokens.ts";
import { describe, log } from "../log.ts";
import { loopbackOrigin, workerdAgent } from "../loopback.ts";
import { S3_CREDENTIALS } from "../runtime/bridge.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { refuse, S3Error } from "./errors.ts";
import { type S3Request, signerOf } from "./signature.ts";

const MINIFLARE_PATH = "/cdn-cgi/local/r2/s3";

/** Headers about one hop or one signature, and those by which Miniflare is told how to route. */
const NOT_PASSED_ON =
  /^(authorization|connection|expect|host|keep-alive|transfer-encoding|x-amz-date|mf-.*)$/;

export function s3Hostname(state: AccountState): string {
  return `${state.id}.r2.cloudflarestorage.com`;
}

/** Answers one request to R2's S3 API, which takes the bucket from the path. */
export async function answerS3(
  account: Account,
  runtime: Runtime,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): Promise<void> {
  try {
    const asked = {
      method: incoming.method ?? "GET",
      url: new URL(`http://${incoming.headers.host}${incoming.url}`),
      headers: new Headers(incoming.headers as Record<string, string>),
    };
    const body = await buffer(incoming);
    const bucket = await admit(asked, account.state);
    const reply = await runtime.withS3(bucket.store, (port) => passOn(asked, body, bucket, port));
    outgoing.writeHead(reply.status, reply.headers).end(reply.body);
  } catch (error) {
    if (error instanceof S3Error) return error.send(outgoing);
    log(`an S3 request failed: ${describe(error)}`);
    new S3Error(500, "InternalError", "The local Cloudflare failed.").send(outgoing);
  }
}

async function admit(asked: S3Request, state: AccountState): Promise<Bucket> {
  const token = await signerOf(asked, state);
  if (!state.features.r2) refuse(403, "NotEntitled", "Please enable R2 through the Cloudflare Dashboard.");
  if (!permits(token, "Workers R2 Storage", ["GET", "HEAD"].includes(asked.method) ? "Read" : "Write"))
    refuse(403, "AccessDenied", "Access Denied");

  const { name, key } = locate(asked.url);
  const managesBuckets = name === "" || (key === "" && ["PUT", "DELETE"].includes(asked.method));
  if (managesBuckets || asked.headers.has("x-amz-copy-source"))
    refuse(501, "NotImplemented", "The local Cloudflare neither manages buckets nor copies through S3.");
  return (
    state.buckets.find((bucket) => bucket.name === name) ??
    refuse(404, "NoSuchBucket", "The specified bucket does not exist.")
  );
}

/** The key stays encoded. */
function locate({ pathname }: URL): { name: string; key: string } {
  const [, name = "", ...segments] = pathname.split("/");
  return { name, key: segments.join("/") };
}

async function passOn(asked: S3Request, body: Buffer, { name, store }: Bucket, port: number) {
  const { key } = locate(asked.url);
  const url = new URL(`${loopbackOrigin(port)}${MINIFLARE_PATH}/${store}${key && `/${key}`}`);
  for (const [parameter, value] of asked.url.searchParams)
    if (!parameter.startsWith("X-Amz-")) url.searchParams.append(parameter, value);
  const signer = new AwsV4Signer({
    method: asked.method,
    url: url.href,
    headers: [...asked.headers].filter(([header]) => !NOT_PASSED_ON.test(header)),
    service: "s3",
    region: "auto",
    ...S3_CREDENTIALS,
  });
  const { headers } = await signer.sign();
  url.pathname = signer.encodedPath;

  const call = request(url, {
    method: asked.method,
    headers: Object.fromEntries(headers),
    agent: workerdAgent,
  });
  const [response] = (await once(call.end(body), "response")) as [IncomingMessage];
  // From here on, reading the response reports a broken connection.
  call.on("error", () => {});
  const reply = {
    status: response.statusCode ?? 502,
    headers: Object.fromEntries(
      Object.entries(response.headers).filter(([header]) => !NOT_PASSED_ON.test(header)),
    ),
    body: await buffer(response),
  };
  if (asked.method === "HEAD") return reply;

  // workerd compresses a body as its Content-Encoding says, though the object was stored that way already.
  if (reply.headers["content-encoding"] === "gzip" && reply.body.length > 0)
    reply.body = gunzipSync(reply.body);
  if (reply.headers["content-encoding"] === "br" && reply.body.length > 0)
    reply.body = brotliDecompressSync(reply.body);
  // Listings and multipart uploads name their bucket, which Miniflare knows by its store.
  if (key === "" || asked.method === "POST")
    reply.body = Buffer.from(
      String(reply.body).replace(new RegExp(`(<Name>|<Bucket>)${store}<`), `$1${name}<`),
    );
  reply.headers["content-length"] = String(reply.body.length);
  return reply;
}
