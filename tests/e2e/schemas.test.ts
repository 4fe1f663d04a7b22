import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { CHECKOUT, readJson } from "../support/program.ts";

const SCHEMAS = join(CHECKOUT, "schemas/v1");
const NUMBERS = [-1, 0, 1, 1.5, 2, 3];
const TEXTS = ["", "a", "ab", "abc", "1", "a1\n", "é", "🦀🦀", "٣", "a b", "a\u00a0b", "a\rb"];
const PATTERNS = ["^a", "b$", "^[a-z]+$", "\\d", "^\\w*$", "^.{2}$", "^(a|ab)$", "1$", "^\\S+$", "^.*$"];
const TYPES = ["object", "array", "string", "integer", "number", "boolean", "null"];
const KEYS = ["x", "y", "z"];

let seed = 1;
function below(bound: number) {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed % bound;
}
const pick = <T>(options: T[]) => options[below(options.length)] as T;
const upTo = <T>(most: number, make: () => T) => Array.from({ length: below(most + 1) }, make);
const oneOrTwo = <T>(make: () => T) => [make(), ...upTo(1, make)];
const keyed = <T>(make: () => T) => Object.fromEntries(upTo(3, () => [pick(KEYS), make()]));
const unique = <T>(items: T[]) => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

type Kind = "number" | "string" | "other" | "array" | "object";

const KINDS: Kind[] = ["number", "string", "other", "array", "object"];
const VALUES: Record<Kind, (depth: number) => unknown> = {
  number: () => pick(NUMBERS),
  string: () => pick(TEXTS),
  other: () => pick([null, true, false]),
  array: (depth) => upTo(3, () => anyValue(depth - 1)),
  object: (depth) => keyed(() => anyValue(depth - 1)),
};

function anyValue(depth: number): unknown {
  return pick(Object.values(VALUES).slice(0, depth > 0 ? undefined : 3))(depth);
}

/** By the kind of value that they bear on. */
const KEYWORDS: Record<Kind, Record<string, (depth: number) => unknown>> = {
  number: Object.fromEntries(
    ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"].map((bound) => [bound, VALUES.number]),
  ),
  string: { minLength: () => below(4), maxLength: () => below(4), pattern: () => pick(PATTERNS) },
  other: {
    type: () => pick<unknown>([pick(TYPES), unique(oneOrTwo(() => pick(TYPES)))]),
    enum: () => unique(oneOrTwo(() => anyValue(1))),
    const: () => anyValue(1),
    not: anySchema,
    allOf: (depth) => oneOrTwo(() => anySchema(depth)),
    anyOf: (depth) => oneOrTwo(() => anySchema(depth)),
    oneOf: (depth) => oneOrTwo(() => anySchema(depth)),
  },
  array: { items: anySchema, minItems: () => below(4), maxItems: () => below(4), uniqueItems: () => true },
  object: {
    properties: (depth) => keyed(() => anySchema(depth)),
    required: () => [pick(KEYS)],
    additionalProperties: (depth) => pick<unknown>([true, false, anySchema(depth)]),
  },
};

function anySchema(depth: number, kind = pick(KINDS)) {
  if (depth === 0) return { type: pick(TYPES) };
  const keywords = oneOrTwo(() => pick(Object.entries(KEYWORDS[kind])));
  const schema: Record<string, unknown> = Object.fromEntries(
    keywords.map(([keyword, make]) => [keyword, make(depth - 1)]),
  );
  // Mnemose refuses a schema that no object can meet in this way.
  if (schema.additionalProperties === false) delete schema.required;
  return schema;
}

test("the verdicts that the catalog's own validator is held to are Ajv's", async () => {
  const ajv = new Ajv2020({ strict: false });
  const lines = Array.from({ length: 300 }, () => {
    const kind = pick(KINDS);
    const schema = anySchema(2, kind);
    const accepts = ajv.compile(schema);
    const make = kind === "other" ? anyValue : VALUES[kind];
    const values = unique([...Array.from({ length: 8 }, () => make(1)), anyValue(2)]);
    const verdicts = [true, false].map((verdict) => values.filter((value) => accepts(value) === verdict));
    return `${JSON.stringify([schema, ...verdicts])}\n`;
  });
  await expect(lines.join("")).toMatchFileSnapshot(
    join(CHECKOUT, "shared/catalog/tests/catalog/verdicts.jsonl"),
  );
});

test("the published schemas pass Ajv's strict mode, and tell a sound document from a misspelt one", () => {
  const ajv = new Ajv2020();
  for (const file of readdirSync(SCHEMAS)) ajv.compile(readJson(SCHEMAS, file));
  const operation = { apiVersion: "mnemose/v1", kind: "Operation", name: "a", risk: "read", timeout: "5s" };
  const accepts = (run: object) => ajv.validate("urn:mnemose:v1:operation", { ...operation, http: { run } });
  expect(accepts({ path: "/", headers: { a: { secret: "b" } }, expect: { status: [200] } })).toBe(true);
  expect(accepts({ path: "/", expects: {} })).toBe(false);
});
