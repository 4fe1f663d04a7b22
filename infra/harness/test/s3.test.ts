import { createHash } from "node:crypto";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { GetObjectCommand, PutObjectCommand, paginateListObjectsV2, S3 } from "@aws-sdk/client-s3";
import { getSignedUrl } from "@aws-sdk/s3-request-presigner";
import { beforeAll, describe, expect, test } from "vitest";
import { answering, Harness, textAt } from "./harness.ts";

const Bucket = "files";
const AWKWARD_KEYS = [
  "a b+c",
  "100%/é😀",
  "q?x=1&y#z",
  "<tag>'\"",
  "(*)!~",
  "two//slashes",
  "folder/",
  " spaced ",
];

let harness: Harness;
let endpoint: string;
let s3: S3;

/** AWS's own client, with the keys that R2 derives from a new token. */
async function clientWith(grant: object, changes: { secret?: string; clockOffset?: number } = {}) {
  const { id, value } = await harness.must("POST", "/local/tokens", grant);
  const secretAccessKey = changes.secret ?? createHash("sha256").update(value).digest("hex");
  return new S3({
    endpoint,
    region: "auto",
    forcePathStyle: true,
    credentials: { accessKeyId: id, secretAccessKey },
    requestChecksumCalculation: "WHEN_REQUIRED",
    systemClockOffset: changes.clockOffset,
    maxAttempts: 1,
  });
}

const WRITE = { permissions: ["Workers R2 Storage Write"] };
const refusal = (name: string, httpStatusCode: number) => ({ name, $metadata: { httpStatusCode } });
const read = async (Key: string, client = s3) =>
  (await client.getObject({ Bucket, Key })).Body?.transformToString();

beforeAll(async () => {
  harness = await Harness.start();
  endpoint = await harness.origin(`${harness.ready.accountId}.r2.cloudflarestorage.com`);
  s3 = await clientWith(WRITE);
  await harness.must("POST", "r2/buckets", { name: Bucket });
  await s3.putObject({ Bucket, Key: "known", Body: "known text" });
});

describe("objects", () => {
  test("are the same for S3, the REST API and a Worker", async () => {
    await s3.putObject({ Bucket, Key: "shared", Body: "from S3", Metadata: { owner: "ops" } });
    await harness.must("PUT", `r2/buckets/${Bucket}/objects/by-rest`, new Blob(["from REST"]));
    const worker = await harness.deploy(
      "reader",
      answering('(await env.FILES.head("shared")).customMetadata.owner'),
      [{ type: "r2_bucket", name: "FILES", bucket_name: Bucket }],
    );

    expect(await (await harness.fetch("GET", `r2/buckets/${Bucket}/objects/shared`)).text()).toBe("from S3");
    expect(await read("by-rest")).toBe("from REST");
    expect(await textAt(worker)).toBe("ops");
  });

  test.for([
    { ContentEncoding: "gzip", Body: gzipSync("squeezed") },
    { ContentEncoding: "br", Body: brotliCompressSync("squeezed") },
  ])(
    "keep their bytes and metadata, though stored as $ContentEncoding",
    async ({ ContentEncoding, Body }) => {
      const described = {
        ContentType: "text/csv",
        ContentEncoding,
        ContentLanguage: "fr",
        ContentDisposition: "attachment",
        CacheControl: "no-store",
        Metadata: { origin: "a test" },
      };
      const { ETag } = await s3.putObject({ Bucket, Key: "described", Body, ...described });

      const object = await s3.getObject({ Bucket, Key: "described" });
      expect(object).toMatchObject({ ...described, ETag });
      expect(await object.Body?.transformToString("hex")).toBe(Body.toString("hex"));
      const head = await s3.headObject({ Bucket, Key: "described" });
      expect(head).toMatchObject({ ...described, ETag, ContentLength: Body.length });
    },
  );

  test("with awkward keys are listed page by page and deleted in bulk", async () => {
    const keys = AWKWARD_KEYS.map((key) => `odd/${key}`).sort();
    for (const Key of keys) await s3.putObject({ Bucket, Key, Body: Key });
    for (const Key of keys) expect(await read(Key)).toBe(Key);

    const listing = { Bucket, Prefix: "odd/", EncodingType: "url" as const };
    const pages = [];
    for await (const page of paginateListObjectsV2({ client: s3, pageSize: 3 }, listing)) pages.push(page);
    expect(pages.map(({ Name }) => Name)).toEqual([Bucket, Bucket, Bucket]);
    const listed = pages.flatMap(({ Contents = [] }) =>
      Contents.map(({ Key = "" }) => decodeURIComponent(Key)),
    );
    expect(listed).toEqual(keys);

    await s3.deleteObject({ Bucket, Key: keys[0] });
    await s3.deleteObjects({ Bucket, Delete: { Objects: keys.slice(1).map((Key) => ({ Key })) } });
    expect((await s3.listObjectsV2({ Bucket, Prefix: "odd/" })).KeyCount).toBe(0);
  });

  test("let exactly one of many conditional writers win", async () => {
    const race = async (condition: object) => {
      const writes = Array.from({ length: 8 }, (_, writer) =>
        s3.putObject({ Bucket, Key: "lock", Body: `${JSON.stringify(condition)} ${writer}`, ...condition }),
      );
      const outcomes = await Promise.all(writes.map((write) => write.catch((error) => error)));
      expect(outcomes.filter(({ name }) => name === "PreconditionFailed")).toHaveLength(7);
      return outcomes.find(({ ETag }) => ETag).ETag;
    };
    await race({ IfMatch: await race({ IfNoneMatch: "*" }) });
  });

  test("that are missing are told apart from a missing bucket", async () => {
    await expect(read("absent")).rejects.toMatchObject(refusal("NoSuchKey", 404));
    await expect(s3.getObject({ Bucket: "absent", Key: "known" })).rejects.toMatchObject(
      refusal("NoSuchBucket", 404),
    );
  });
});

describe("a request", () => {
  test("may be a presigned URL, for its own key and until it expires", async () => {
    const object = { Bucket, Key: "signed a+b" };
    const upload = await getSignedUrl(s3, new PutObjectCommand(object));
    expect((await fetch(upload, { method: "PUT", body: "presigned" })).status).toBe(200);
    const download = await getSignedUrl(s3, new GetObjectCommand(object));
    expect(await textAt(download)).toBe("presigned");

    expect(await textAt(download.replace("/signed", "/other"))).toContain("SignatureDoesNotMatch");
    const past = { expiresIn: 60, signingDate: new Date(Date.now() - 120_000) };
    expect(await textAt(await getSignedUrl(s3, new GetObjectCommand(object), past))).toContain(
      "ExpiredRequest",
    );
  });

  test("needs a current signature by an active token", async () => {
    const refused = async (...client: Parameters<typeof clientWith>) =>
      read("known", await clientWith(...client)).catch((error) => error);

    expect(await refused(WRITE, { secret: "wrong" })).toMatchObject(refusal("SignatureDoesNotMatch", 403));
    expect(await refused(WRITE, { clockOffset: -3_600_000 })).toMatchObject(
      refusal("RequestTimeTooSkewed", 403),
    );
    expect(await refused({ ...WRITE, status: "disabled" })).toMatchObject(refusal("Unauthorized", 401));
    expect((await fetch(`${endpoint}/${Bucket}/known`)).status).toBe(400);
  });

  test("goes no further than its token's permissions", async () => {
    const reader = await clientWith({ ...WRITE, readOnly: true });
    const denied = refusal("AccessDenied", 403);

    expect(await read("known", reader)).toBe("known text");
    await expect(reader.putObject({ Bucket, Key: "known", Body: "changed" })).rejects.toMatchObject(denied);
    await expect(reader.deleteObject({ Bucket, Key: "known" })).rejects.toMatchObject(denied);
    await expect(read("known", await clientWith({ permissions: ["D1 Write"] }))).rejects.toMatchObject(
      denied,
    );
  });

  test("is refused while R2 is switched off", async () => {
    await harness.must("PATCH", "/local/account", { r2: false });
    await expect(read("known")).rejects.toMatchObject(refusal("NotEntitled", 403));
    await harness.must("PATCH", "/local/account", { r2: true });
  });
});
