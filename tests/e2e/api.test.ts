import { buildClientSchema, getIntrospectionQuery, validateSchema } from "graphql";
import { auditServer } from "graphql-http";
import { beforeAll, expect, test } from "vitest";
import { type Dev, graphql, startInstalledDev } from "../support/dev.ts";

let dev: Dev;

beforeAll(async () => {
  dev = await startInstalledDev();
});

const nest = (open: string, core: string, close: string, levels: number) =>
  open.repeat(levels) + core + close.repeat(levels);

const numbered = (count: number, item: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => item(n)).join(" ");

const doubling = (count: number) =>
  `${numbered(count, (n) => `fragment f${n} on Query { ...f${n + 1} ...f${n + 1} }`)}
  fragment f${count} on Query { __typename }`;

async function post(body: string) {
  const headers = { "content-type": "application/json" };
  const response = await fetch(`${dev.apiUrl}/graphql`, { method: "POST", headers, body });
  return { status: response.status, ...(await response.json()) };
}

const request = (query: string) => JSON.stringify({ query });

test("every audit of GraphQL over HTTP passes, with no token", async () => {
  const results = await auditServer({ url: `${dev.apiUrl}/graphql` });
  expect(results.filter(({ status }) => status !== "ok").map(({ name }) => name)).toEqual([]);
  expect(results).toHaveLength(61);
});

test("graphql-js builds a valid client schema from its fullest introspection", async () => {
  const query = getIntrospectionQuery({
    specifiedByUrl: true,
    directiveIsRepeatable: true,
    schemaDescription: true,
    inputValueDeprecation: true,
    oneOf: true,
  });
  const { data, errors } = await graphql(dev.apiUrl, query);
  expect(errors).toBeUndefined();
  const schema = buildClientSchema(data);
  expect(validateSchema(schema)).toEqual([]);
  expect(schema.getMutationType().getFields()).toHaveProperty("requestCommand");
});

test("fields come in the order of the query", async () => {
  const { data } = await dev.graphql("{ systemTenant { id } platform { health version build } __typename }");
  expect(Object.keys(data)).toEqual(["systemTenant", "platform", "__typename"]);
  expect(Object.keys(data.platform)).toEqual(["health", "version", "build"]);
});

test("a mutation over GET gets 405", async () => {
  const response = await fetch(`${dev.apiUrl}/graphql?query=mutation{__typename}`);
  expect([response.status, response.headers.get("allow")]).toEqual([405, "POST"]);
});

test.for([
  ["nesting", request(`{ a(x: ${nest("[", "", "]", 5000)}) }`)],
  ["nesting", request(nest("{a", "", "}", 5000))],
  ["nesting", request(`query ($a: ${nest("[", "Int", "]", 5000)}) { a }`)],
  ["nesting", `{ "query": "{ __typename }", "variables": { "a": ${nest("[", "", "]", 100_000)} } }`],
  ["fragment expansion", request(`{ ...f0 } ${doubling(22)}`)],
  ["aliases", request(`{ ${numbered(500, (n) => `a${n}: __typename`)} }`)],
  ["directives", request(`{ __typename ${"@a ".repeat(1000)} }`)],
  ["introspection depth", request(`{ __schema { types { ${nest("fields { type {", "name", "} }", 9)} } } }`)],
  ["batch size", `[${Array(1000).fill(request("{ __typename }"))}]`],
  ["body size", request(" ".repeat(300_000))],
])("a request past the %s limit is refused by name, and others are unharmed (%#)", async ([limit, body]) => {
  const bystander = () => dev.graphql("{ platform { health } }");
  const [before, refused, after] = await Promise.all([bystander(), post(body), bystander()]);
  expect(refused.status).toBeLessThan(500);
  expect(refused.errors[0].extensions).toEqual({ code: "LIMIT_EXCEEDED", limit });
  expect([before, after]).toEqual(Array(2).fill({ data: { platform: { health: "PASS" } } }));
});

test("the deepest of everything at once fits the Worker's stack", async () => {
  const argument = `{ operation: "system.ping", input: ${nest("{ a: ", "$j", "}", 7)} }`;
  const mutation = nest("... {", `requestCommand(input: ${argument}) { id }`, "}", 22);
  const { errors } = await dev.graphql(`mutation ($j: JSON = ${nest("[", "", "]", 31)}) { ${mutation} }`, {
    j: JSON.parse(nest("[", "", "]", 30)),
  });
  expect(errors).toMatchObject([{ path: ["requestCommand"], extensions: { code: "BAD_INPUT" } }]);

  const deepest = `{ __schema { types { fields { type { ${nest("ofType {", "name", "}", 19)} } } } } }`;
  expect(await post(request(deepest))).not.toHaveProperty("errors");
});

test("another origin is let in only while it is listed", async () => {
  const origin = "https://friend.example";
  async function preflight() {
    const headers = { origin, "access-control-request-method": "POST" };
    const response = await fetch(`${dev.apiUrl}/graphql`, { method: "OPTIONS", headers });
    return [response.status, response.headers.get("access-control-allow-origin")];
  }
  async function list(origins: string[]) {
    const mutation = "mutation ($origins: [String!]!) { setCorsOrigins(origins: $origins) }";
    expect(await dev.graphql(mutation, { origins })).not.toHaveProperty("errors");
  }

  expect(await preflight()).toEqual([403, null]);
  await list([origin]);
  expect(await preflight()).toEqual([204, origin]);
  await list([]);
  expect(await preflight()).toEqual([403, null]);
});
