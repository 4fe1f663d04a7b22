import { expect, test } from "vitest";
import { spell, spellKey } from "./json.ts";
import { sentence, span, visible } from "./words.ts";

test("marks that hide or reorder text are spelt out", () => {
  expect(visible("pay\u202egnp.exe\u200b\u001b[2J")).toBe("pay\\u{202e}gnp.exe\\u{200b}\\u{1b}[2J");
});

test("ordinary text in any script is left alone", () => {
  const text = "שלום\r\n\t👩‍💻 می‌خواهم";
  expect(visible(text)).toBe(text);
});

test.each([
  [-5, "0 ms"],
  [999, "999 ms"],
  [119_999, "1 min"],
  [86_399_999, "23 h"],
])("%i ms is %s, never rounded up", (milliseconds, words) => {
  expect(span(milliseconds)).toBe(words);
});

test("neither a value nor a key can pass for another", () => {
  expect(spell("prod\u200d\u3164")).toBe('"prod\\u{200d}\\u{3164}"');
  expect(["replicas", "note: 1\nreplicas"].map(spellKey)).toEqual(["replicas", '"note: 1\\nreplicas"']);
});

test("a sentence does not respell the server that it starts with", () => {
  expect(["db is unreachable", "dbus failed"].map((clause) => sentence(clause, ["db"]))).toEqual([
    "db is unreachable.",
    "Dbus failed.",
  ]);
});
