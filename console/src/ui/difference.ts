import { isObject, type JsonObject } from "./json.ts";

export interface Line {
  mark: "removed" | "added" | "same";
  path: string[];
  value: unknown;
}

/** Compares two documents value by value. `undefined` stands for one that is absent. */
export function difference(before: unknown, after: unknown, path: string[] = []): Line[] {
  const [was, is] = [membersOf(before), membersOf(after)];
  const names = new Set([...Object.keys(was ?? {}), ...Object.keys(is ?? {})]);
  if (was && is && names.size > 0) {
    return [...names].flatMap((name) => difference(own(was, name), own(is, name), [...path, name]));
  }
  if (JSON.stringify(before) === JSON.stringify(after)) return [{ mark: "same", path, value: before }];
  const lines: Line[] = [
    { mark: "removed", path, value: before },
    { mark: "added", path, value: after },
  ];
  return lines.filter(({ value }) => value !== undefined);
}

const membersOf = (value: unknown) => (value === undefined ? {} : isObject(value) ? value : undefined);

const own = (object: JsonObject, name: string) => (Object.hasOwn(object, name) ? object[name] : undefined);
