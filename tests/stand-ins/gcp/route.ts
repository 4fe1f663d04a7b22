import type { Cloud } from "./cloud.ts";
import { ensure, Refusal } from "./refusal.ts";

export interface Request {
  cloud: Cloud;
  /** The pattern's groups, decoded. */
  parts: string[];
  query: URLSearchParams;
  body: string;
  /** As a policy would name the caller. */
  member: string;
}

export interface Route {
  /** A method and a path. */
  pattern: RegExp;
  parameters: string[];
  /** What the caller must hold on the project. Without one, the route decides. */
  permission?: string;
  answer(request: Request): unknown;
}

/** In a template, `*` is one part of the path, and parameters follow `?`. */
export function route(template: string, permission: string | undefined, answer: Route["answer"]): Route {
  const [path = "", parameters = ""] = template.split("?");
  const pattern = new RegExp(`^${path.replaceAll("*", "([^/:]+)")}$`);
  return { pattern, parameters: parameters.split("&"), permission, answer };
}

/** A RegExp is a string that matches it, and the key `*` makes a map. */
type Shape = RegExp | "boolean" | "number" | [Shape] | { [field: string]: Shape };

export const TEXT = /^/;

export function upTo(length: number): RegExp {
  return new RegExp(`^.{0,${length}}$`, "s");
}

/** Refuses a field that `shape` lacks, and a value of the wrong type. */
export function parse<Value>(body: string, shape: Shape): Value {
  let value: Value;
  try {
    value = JSON.parse(body || "{}");
  } catch {
    throw new Refusal("INVALID_ARGUMENT", "Invalid JSON payload received.");
  }
  conform(value, shape, "");
  return value;
}

function conform(value: unknown, shape: Shape, path: string): void {
  const invalid = `Invalid value at '${path}'`;
  if (shape instanceof RegExp) ensure(typeof value === "string" && shape.test(value), invalid);
  else if (typeof shape === "string") ensure(typeof value === shape, invalid);
  else if (Array.isArray(shape)) {
    ensure(Array.isArray(value), invalid);
    for (const item of value) conform(item, shape[0], path);
  } else {
    ensure(value && typeof value === "object" && !Array.isArray(value), invalid);
    for (const [name, item] of Object.entries(value)) {
      const inner = Object.hasOwn(shape, name) ? shape[name] : shape["*"];
      ensure(inner, `Invalid JSON payload received. Unknown name "${name}" at '${path}': Cannot find field.`);
      conform(item, inner, path ? `${path}.${name}` : name);
    }
  }
}

/** The fields that `mask` names. One that `patch` lacks is cleared. */
export function masked<Value>(
  patch: Value,
  mask: string | null | undefined,
  fields: (keyof Value & string)[],
) {
  ensure(mask, "An update mask is required.");
  const entries = mask.split(",").map((path) => {
    const field = fields.find(
      (field) => field === path.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
    );
    ensure(field, `The field "${path}" cannot be updated.`);
    return [field, patch[field]];
  });
  return Object.fromEntries(entries) as Partial<Value>;
}
