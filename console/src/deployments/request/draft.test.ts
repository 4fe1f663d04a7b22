import { expect, test } from "vitest";
import { commandOf, type Draft, formOf, wordsOf } from "./draft.ts";
import { named } from "./secrets.ts";

const TEMPLATE = { database: { server: "db1" }, components: [{ name: "web" }], env: { MODE: "calm" } };

const draftOf = (answers: Record<string, string>, added = {}): Draft => ({
  answers: new Map(Object.entries({ name: " shop ", ...answers })),
  addedComponents: 0,
  addedSecrets: 0,
  ...added,
});

test("a command's words survive being shown and typed again", () => {
  const words = ["serve", "--title=a b", "", `it's "so"`, "$HOME", "a\\b"];
  expect(wordsOf(commandOf(words))).toEqual(words);
  expect(wordsOf(` run  --title="a b" `)).toEqual(["run", "--title=a b"]);
  expect(() => wordsOf("say it's")).toThrow("not closed");
});

test("a service is left out or added only when that is asked for", () => {
  expect(formOf(TEMPLATE, draftOf({}))).toMatchObject({
    name: "shop",
    database: { server: "" },
    redis: false,
  });
  const swapped = draftOf({ database: "no", redis: "yes", "redis.server": "db1" });
  expect(formOf(TEMPLATE, swapped)).toMatchObject({ database: false, redis: { server: "db1", port: 0 } });
});

test("what cannot be sent as it was typed is refused, and never dropped", () => {
  const refuses = (draft: Draft, cause: string) => expect(() => formOf(TEMPLATE, draft)).toThrow(cause);
  refuses(draftOf({ "components.web.port": "80a" }), "not a whole number");
  refuses(draftOf({ env: "A=1\n\nB" }), "line 3");
  refuses(draftOf({ env: "MODE=wild", "env.MODE": "tame" }), "given twice");
  refuses(draftOf({ "components.+1.name": "web" }, { addedComponents: 1 }), "given twice");
});

test("an added secret is named for its deployment", () => {
  const draft = draftOf({ "secrets.+1": "API_KEY" }, { addedSecrets: 2 });
  expect(formOf(TEMPLATE, draft).secrets).toEqual({ API_KEY: "shop.api-key" });
});

test("a secret of one line loses its line break, and a key file keeps its own", () => {
  const record = { secrets: { A: "shop.a", B: "shop.b", b: "shop.b" } };
  const typed = [
    { variable: "A", value: "one\n" },
    { variable: "B", value: "a\nfile\n" },
  ];
  expect(Object.fromEntries(named(typed, record))).toEqual({ "shop.a": "one", "shop.b": "a\nfile\n" });
  expect(() => named([...typed, { variable: "b", value: "x" }], record)).toThrow("typed twice");
  expect(() => named([{ variable: "", value: "x" }], record)).toThrow("no variable");
});
