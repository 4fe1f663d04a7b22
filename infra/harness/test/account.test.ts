import { beforeAll, expect, test } from "vitest";
import { Harness, type Json } from "./harness.ts";

const POLICY = { name: "admins", decision: "allow", include: [{ email: { email: "admin@example.test" } }] };
const ABSENT = "0".repeat(32);

let harness: Harness;
let zone: string;

beforeAll(async () => {
  harness = await Harness.start();
  zone = `/zones/${(await harness.must("POST", "/local/zones", { name: "example.test" })).id}`;
});

const mint = (grant: object): Promise<Json> => harness.must("POST", "/local/tokens", grant);
const inZone = (path: string) => path.replace("ZONE", zone);

test.for<[string, object, object, [number, number, number]]>([
  ["d1/database", { name: "db" }, { name: "Not Valid" }, [7502, 7400, 7404]],
  ["r2/buckets", { name: "bucket" }, { name: "-no" }, [10004, 10005, 10006]],
  ["storage/kv/namespaces", { title: "kv" }, { title: "" }, [10014, 10019, 10013]],
  ["queues", { queue_name: "queue" }, { queue_name: "under_score" }, [11009, 11003, 11000]],
  ["ZONE/workers/routes", { pattern: "example.test/*" }, { pattern: "other.test/*" }, [10020, 10022, 10009]],
  [
    "ZONE/dns_records",
    { type: "AAAA", name: "@", content: "100::" },
    { type: "CNAME", name: "@", content: "other.test" },
    [81058, 81053, 81044],
  ],
  [
    "access/apps",
    { type: "self_hosted", domain: "example.test" },
    { type: "self_hosted", domain: "other.test" },
    [11010, 12130, 11021],
  ],
])(
  "%s has its own codes for a duplicate, an invalid one and a missing one",
  async ([collection, valid, invalid, codes]) => {
    const path = inZone(collection);
    await harness.must("POST", path, valid);
    const replies = [
      await harness.call("POST", path, valid),
      await harness.call("POST", path, invalid),
      await harness.call("GET", `${path}/${ABSENT}`),
    ];
    expect(replies.map(({ code }) => code)).toEqual(codes);
  },
);

test("a token verifies only at the endpoint of its kind", async () => {
  const { id, value } = await mint({ permissions: [], kind: "account" });
  expect(await harness.must("GET", "tokens/verify", undefined, value)).toEqual({ id, status: "active" });
  expect(await harness.call("GET", "/user/tokens/verify", undefined, value)).toMatchObject({
    status: 401,
    code: 1000,
  });
  expect(await harness.must("GET", "/user/tokens/verify")).toMatchObject({ status: "active" });
});

test("an expired token says so and can do nothing", async () => {
  const { value } = await mint({ permissions: ["D1 Write"], status: "expired" });
  expect(await harness.must("GET", "/user/tokens/verify", undefined, value)).toMatchObject({
    status: "expired",
  });
  expect(await harness.call("GET", "d1/database", undefined, value)).toMatchObject({
    status: 401,
    code: 10000,
  });
});

test.for([
  ["D1", "d1/database"],
  ["Workers R2 Storage", "r2/buckets"],
  ["Workers KV Storage", "storage/kv/namespaces"],
  ["Queues", "queues"],
  ["Workers Scripts", "workers/domains"],
  ["Access: Apps and Policies", "access/apps"],
  ["DNS", "ZONE/dns_records"],
  ["Workers Routes", "ZONE/workers/routes"],
] as const)(
  "%s is read with either of its groups, and written only with Write",
  async ([product, collection]) => {
    const outcomes = async (grant: object) => {
      const { value } = await mint(grant);
      const read = await harness.call("GET", inZone(collection), undefined, value);
      const write = await harness.call(
        product === "Workers Scripts" ? "PUT" : "POST",
        inZone(collection),
        {},
        value,
      );
      return [read, write].map(({ status, code }) => (status === 403 ? code : "admitted"));
    };
    expect(await outcomes({ permissions: [`${product} Write`] })).toEqual(["admitted", "admitted"]);
    expect(await outcomes({ permissions: [`${product} Write`], readOnly: true })).toEqual([
      "admitted",
      10000,
    ]);
    expect(await outcomes({ permissions: ["Pages Write"] })).toEqual([10000, 10000]);
  },
);

test("a token reads its own policies only if it was allowed to", async () => {
  const own = ({ id, value }: Json) => harness.call("GET", `/user/tokens/${id}`, undefined, value);
  const permissions = ["D1 Write", "DNS Read"];
  expect(await own(await mint({ permissions }))).toMatchObject({ status: 403, code: 10000 });
  const { result } = await own(await mint({ permissions, readOwnPolicies: true }));
  const groups = result.policies.map((policy: Json) =>
    policy.permission_groups.map(({ name }: Json) => name),
  );
  expect(groups).toEqual([["D1 Write", "API Tokens Read"], ["DNS Read"]]);
});

test("a limited token may resolve origins but not use the other controls, and no token reaches another account", async () => {
  const { value } = await mint({ permissions: [] });
  expect(await harness.call("GET", "/local/origins/example.test", undefined, value)).toMatchObject({
    status: 200,
  });
  expect(await harness.call("POST", "/local/tokens", { permissions: [] }, value)).toMatchObject({
    status: 403,
  });
  expect(await harness.call("GET", `/accounts/${ABSENT}`)).toMatchObject({ status: 403, code: 10000 });
  expect(await harness.call("GET", "/accounts/malformed/queues")).toMatchObject({ status: 404, code: 7003 });
  expect(await harness.must("GET", `/accounts/${harness.ready.accountId}`)).toMatchObject({
    id: harness.ready.accountId,
  });
});

test.for([
  ["r2", "r2/buckets", 10042],
  ["workersSubdomain", "workers/subdomain", 10007],
  ["zeroTrust", "access/organizations", 9999],
] as const)("the feature %s can be switched off and on", async ([feature, path, code]) => {
  await harness.must("PATCH", "/local/account", { [feature]: false });
  expect(await harness.call("GET", path)).toMatchObject({ code });
  await harness.must("PATCH", "/local/account", { [feature]: true });
  expect(await harness.call("GET", path)).toMatchObject({ status: 200 });
});

test("an Access application keeps its audience when updated, and holds on to its reusable policy", async () => {
  const policy = await harness.must("POST", "access/policies", POLICY);
  const fields = {
    type: "self_hosted",
    domain: "console.example.test",
    policies: [{ id: policy.id, precedence: 1 }],
  };
  const app = await harness.must("POST", "access/apps", fields);
  expect(app.policies).toMatchObject([{ ...POLICY, id: policy.id, reusable: true }]);
  expect(await harness.call("DELETE", `access/policies/${policy.id}`)).toMatchObject({ status: 409 });

  const updated = await harness.must("PUT", `access/apps/${app.id}`, { ...fields, policies: [POLICY] });
  expect(updated).toMatchObject({ aud: app.aud, policies: [{ reusable: false }] });
  await harness.must("DELETE", `access/policies/${policy.id}`);
});

test("DNS records are found by exact name, with their comment", async () => {
  for (const name of ["api", "api2"]) {
    await harness.must("POST", `${zone}/dns_records`, {
      type: "AAAA",
      name,
      content: "100::",
      comment: `for ${name}`,
    });
  }
  expect(await harness.must("GET", `${zone}/dns_records?name=api.example.test`)).toMatchObject([
    { comment: "for api" },
  ]);
});
