// Holds requests against Cloudflare's own description of its API.

import { Ajv } from "ajv";
import formats from "ajv-formats";
import { OUTDATED } from "./outdated.ts";
import { readJson } from "./program.ts";
import type { Call } from "./wiretap.ts";

const description = readJson(import.meta.dirname, "../fixtures/cloudflare-openapi-subset.json");

/** Parameters arrive as text, so theirs is the validator that converts. */
const [bodies, parameters] = [false, true].map((coerceTypes) => {
  const options = { strict: false, validateSchema: false, unicodeRegExp: false, logger: false as const };
  const ajv = new Ajv({ ...options, allErrors: true, coerceTypes });
  return formats.default(ajv).addSchema({ components: forRequests(description.components) }, "cloudflare");
});

/** OpenAPI 3.0 excuses a request from a required property that is read-only, and JSON Schema does not. */
function forRequests(node) {
  if (Array.isArray(node)) return node.map(forRequests);
  if (node === null || typeof node !== "object") return node;
  const copy = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, forRequests(value)]));
  if (typeof node.$ref === "string") copy.$ref = `cloudflare${node.$ref}`;
  if (Array.isArray(node.required))
    copy.required = node.required.filter((name) => !resolve(node.properties?.[name])?.readOnly);
  // Without a type beside it, `nullable` means nothing.
  if (!node.type) delete copy.nullable;
  return copy;
}

function resolve(node) {
  const steps = node?.$ref?.split("/").slice(1);
  return steps ? resolve(steps.reduce((parent, step) => parent[step], description)) : node;
}

const compiled = new Map();

function check(ajv: Ajv, schema: object, value: unknown, dataVar: string): string[] {
  if (!compiled.has(schema)) compiled.set(schema, ajv.compile(forRequests(schema)));
  const validate = compiled.get(schema);
  return validate(value) ? [] : [ajv.errorsText(validate.errors, { dataVar })];
}

/** The values of a template's `{parameters}`, if the path fits it. */
function fit(template: string, path: string) {
  return new RegExp(`^${template.replaceAll(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`).exec(path);
}

/** Every way in which a call departs from the description. */
export function departures({ method, url, path, headers, body }: Call): string[] {
  // As OpenAPI says, a path without a parameter wins over one with.
  const template = Object.keys(description.paths)
    .sort()
    .find((template) => fit(template, path));
  const operation = description.paths[template]?.[method.toLowerCase()];
  if (!operation) return ["there is no such operation"];

  const given = { path: fit(template, path).groups ?? {}, query: Object.fromEntries(url.searchParams) };
  const declared = (operation.parameters ?? []).filter((parameter) => parameter.in in given);
  const found = declared.flatMap(({ name, in: place, required, schema }) => {
    const value = given[place][name];
    if (value === undefined) return required ? [`${name} is missing`] : [];
    return check(parameters, schema, place === "path" ? decodeURIComponent(value) : value, name);
  });
  for (const name of Object.keys(given.query))
    if (!declared.some((parameter) => parameter.name === name)) found.push(`${name} is not a parameter`);

  const { required, content = {} } = resolve(operation.requestBody) ?? {};
  // Many a DELETE is described as needing a body, and with no schema for one.
  if (body.length === 0) return required && method !== "DELETE" ? [...found, "the body is missing"] : found;
  const type = headers["content-type"]?.split(";")[0];
  if (!content[type]) return [...found, `the body may not be ${type}`];
  if (type !== "application/json") return found;
  return [...found, ...check(bodies, content[type].schema, JSON.parse(String(body)), "body")];
}

/** The departures that the description's age does not explain. */
export function faults(call: Call): string[] {
  const excuses = OUTDATED.filter(({ operation }) => fit(operation, `${call.method} ${call.path}`));
  return departures(call)
    .filter((departure) => !excuses.some((excuse) => excuse.departure === departure))
    .map((departure) => `${call.method} ${call.path}: ${departure}`);
}
