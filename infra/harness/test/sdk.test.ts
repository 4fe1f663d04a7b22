import type Cloudflare from "cloudflare";
import { beforeAll, expect, test } from "vitest";
import { answering, Harness, workerForm } from "./harness.ts";

let harness: Harness;
let sdk: Cloudflare;
let account: { account_id: string };
let zone: { zone_id: string };

beforeAll(async () => {
  harness = await Harness.start();
  sdk = harness.sdk;
  account = { account_id: harness.ready.accountId };
  zone = { zone_id: (await harness.must("POST", "/local/zones", { name: "example.test" })).id };
  await harness.deploy("app", answering("''", "queue() {}"));
});

interface Kind<Item> {
  /** More than the first page holds, where the list is paged. */
  count: number;
  create(name: string): Promise<unknown>;
  list(): AsyncIterable<Item>;
  name(item: Item): string | undefined;
  remove(item: Item): Promise<unknown>;
}

async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const collected = [];
  for await (const item of items) collected.push(item);
  return collected;
}

async function createListAndDelete<Item>({ count, create, list, name, remove }: Kind<Item>): Promise<void> {
  const before = await all(list());
  const names = Array.from({ length: count }, (_, index) => `item-${100 + index}`);
  for (const name of names) await create(name);

  const created = (await all(list())).slice(before.length);
  expect(created.map((item) => name(item)?.split(".")[0])).toEqual(names);
  for (const item of created) await remove(item);
  expect(await all(list())).toEqual(before);
}

test("D1 databases", () =>
  createListAndDelete({
    count: 25,
    create: async (name) =>
      sdk.d1.database.query((await sdk.d1.database.create({ ...account, name })).uuid ?? "", {
        ...account,
        sql: "SELECT 1",
      }),
    list: () => sdk.d1.database.list({ ...account, per_page: 10 }),
    name: ({ name }) => name,
    remove: ({ uuid = "" }) => sdk.d1.database.delete(uuid, account),
  }));

test("KV namespaces", () =>
  createListAndDelete({
    count: 25,
    create: (title) => sdk.kv.namespaces.create({ ...account, title }),
    list: () => sdk.kv.namespaces.list(account),
    name: ({ title }) => title,
    remove: ({ id }) => sdk.kv.namespaces.delete(id, account),
  }));

test("KV values", async () => {
  const { id } = await sdk.kv.namespaces.create({ ...account, title: "values" });
  await createListAndDelete({
    count: 25,
    create: (key) =>
      sdk.kv.namespaces.values.update(key, { ...account, namespace_id: id, value: "v", expiration_ttl: 600 }),
    list: () => sdk.kv.namespaces.keys.list(id, { ...account, limit: 10 }),
    name: ({ name }) => name,
    remove: ({ name }) => sdk.kv.namespaces.values.delete(name, { ...account, namespace_id: id }),
  });
});

test("R2 buckets", () =>
  createListAndDelete({
    count: 25,
    create: (name) => sdk.r2.buckets.create({ ...account, name }),
    // The SDK has no iterator for this list.
    async *list() {
      for (let start_after = ""; ; ) {
        const { buckets = [] } = await sdk.r2.buckets.list({ ...account, start_after });
        if (buckets.length === 0) return;
        expect(buckets.length).toBeLessThanOrEqual(20);
        yield* buckets;
        start_after = buckets.at(-1)?.name ?? "";
      }
    },
    name: ({ name }) => name,
    remove: ({ name = "" }) => sdk.r2.buckets.delete(name, account),
  }));

test("R2 buckets, by cursor", async () => {
  for (const name of ["page-a", "page-b", "page-c"]) await sdk.r2.buckets.create({ ...account, name });
  const first = await harness.call("GET", "r2/buckets?per_page=2");
  const second = await harness.call("GET", `r2/buckets?per_page=2&cursor=${first.info.cursor}`);
  expect(second.result.buckets).toMatchObject([{ name: "page-c" }]);
  expect(second.info.cursor).toBeUndefined();
});

test("R2 objects", async () => {
  const bucket = { ...account, bucket_name: "objects" };
  await sdk.r2.buckets.create({ ...account, name: "objects" });
  await createListAndDelete({
    count: 25,
    create: (key) => sdk.r2.buckets.objects.upload(key, Uint8Array.of(1), bucket),
    list: () => sdk.r2.buckets.objects.list("objects", account),
    name: ({ key }) => key,
    remove: ({ key = "" }) => sdk.r2.buckets.objects.delete(key, bucket),
  });
});

test("queues", () =>
  createListAndDelete({
    count: 25,
    create: (queue_name) => sdk.queues.create({ ...account, queue_name }),
    // The list is paged although the SDK takes it for a single page.
    async *list() {
      for (let page = 1; ; page++) {
        const { result } = await sdk.queues.list(account, { query: { page } });
        if (result.length === 0) return;
        expect(result.length).toBeLessThanOrEqual(20);
        yield* result;
      }
    },
    name: ({ queue_name }) => queue_name,
    remove: ({ queue_id = "" }) => sdk.queues.delete(queue_id, account),
  }));

test("queue consumers", async () => {
  const { queue_id = "" } = await sdk.queues.create({ ...account, queue_name: "consumed" });
  const { consumer_id = "" } = await sdk.queues.consumers.create(queue_id, {
    ...account,
    type: "worker",
    script_name: "app",
  });
  expect(await all(sdk.queues.consumers.list(queue_id, account))).toMatchObject([
    { script_name: "app", settings: { batch_size: 10 } },
  ]);
  await sdk.queues.consumers.delete(consumer_id, { ...account, queue_id });
  expect(await all(sdk.queues.consumers.list(queue_id, account))).toEqual([]);
});

test("Workers", () =>
  createListAndDelete({
    count: 2,
    // The SDK's own method labels its form as JavaScript and flattens the metadata, so the form is made here.
    create: (name) =>
      sdk.put(`/accounts/${account.account_id}/workers/scripts/${name}`, {
        body: workerForm(answering("''")),
      }),
    list: () => sdk.workers.scripts.list(account),
    name: ({ id }) => id,
    remove: ({ id = "" }) => sdk.workers.scripts.delete(id, account),
  }));

test("Workers' secrets, and the versions that they make", async () => {
  await createListAndDelete({
    count: 1,
    create: (name) =>
      sdk.workers.scripts.secrets.update("app", { ...account, type: "secret_text", name, text: "hush" }),
    list: () => sdk.workers.scripts.secrets.list("app", account),
    name: ({ name }) => name,
    remove: ({ name }) => sdk.workers.scripts.secrets.delete(name, { ...account, script_name: "app" }),
  });
  const versions = await all(sdk.workers.scripts.versions.list("app", { ...account, per_page: 2 }));
  expect(versions.map(({ number }) => number)).toEqual([3, 2, 1]);
});

test("routes", () =>
  createListAndDelete({
    count: 3,
    create: (name) =>
      sdk.workers.routes.create({ ...zone, pattern: `${name}.example.test/*`, script: "app" }),
    list: () => sdk.workers.routes.list(zone),
    name: ({ pattern }) => pattern,
    remove: ({ id }) => sdk.workers.routes.delete(id, zone),
  }));

test("custom domains", () =>
  createListAndDelete({
    count: 3,
    create: (name) =>
      sdk.workers.domains.update({ ...account, ...zone, hostname: `${name}.example.test`, service: "app" }),
    list: () => sdk.workers.domains.list(account),
    name: ({ hostname }) => hostname,
    remove: ({ id }) => sdk.workers.domains.delete(id, account),
  }));

test("DNS records", () =>
  createListAndDelete({
    count: 105,
    create: (name) =>
      sdk.dns.records.create({ ...zone, type: "AAAA", name, content: "100::", proxied: true, ttl: 1 }),
    list: () => sdk.dns.records.list(zone),
    name: ({ name }) => name,
    remove: ({ id }) => sdk.dns.records.delete(id, zone),
  }));

test("Access applications", () =>
  createListAndDelete({
    count: 30,
    create: (name) =>
      sdk.zeroTrust.access.applications.create({
        ...account,
        type: "self_hosted",
        domain: `${name}.example.test`,
      }),
    list: () => sdk.zeroTrust.access.applications.list(account),
    name: ({ name }) => name,
    remove: ({ id = "" }) => sdk.zeroTrust.access.applications.delete(id, account),
  }));

test("Access policies", () =>
  createListAndDelete({
    count: 30,
    create: (name) =>
      sdk.zeroTrust.access.policies.create({
        ...account,
        name,
        decision: "allow",
        include: [{ everyone: {} }],
      }),
    list: () => sdk.zeroTrust.access.policies.list(account),
    name: ({ name }) => name,
    remove: ({ id = "" }) => sdk.zeroTrust.access.policies.delete(id, account),
  }));

test("the token, the zone and the Access organization", async () => {
  expect(await sdk.user.tokens.verify()).toMatchObject({ status: "active" });
  expect(await sdk.zones.get(zone)).toMatchObject({ name: "example.test", status: "active" });
  expect(await sdk.zeroTrust.organizations.list(account)).toMatchObject({
    auth_domain: "local.cloudflareaccess.com",
  });
});
