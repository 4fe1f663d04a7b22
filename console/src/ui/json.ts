import { exact } from "./words.ts";

export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Reads a part of a document that the API leaves untyped, and that may be absent. */
export const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});

export const objectsOf = (value: unknown): JsonObject[] =>
  Array.isArray(value) ? value.filter(isObject) : [];

/** Text keeps its quotes, so that `"3"` is never taken for `3`. */
export const spell = (value: unknown, indent?: number) => exact(JSON.stringify(value, null, indent) ?? "");

/** An odd key is quoted, so that it cannot pass for a line of its own, or for two keys. */
export const spellKey = (key: string) => (/^[\w/-]+$/.test(key) ? key : spell(key));

/** Text as it is, nothing for what is absent, and any other value as JSON. */
export const textOf = (value: unknown) =>
  typeof value === "string" ? value : value === undefined || value === null ? "" : JSON.stringify(value);

export const textsOf = (value: unknown): string[] => (Array.isArray(value) ? value.map(textOf) : []);
