import { expect, test } from "vitest";
import { linesOf } from "./unified.ts";

const marked = (...lines) => linesOf(`${lines.join("\n")}\n`).map(({ mark, text }) => `${mark}|${text}`);

test("changes are told from headings, context and notes", () => {
  expect(marked("--- a", "+++ b", "@@ -1,2 +1,2 @@", " ", "-x\r", "+y", "\\ No newline", "[cut]")).toEqual([
    ...["note|--- a", "note|+++ b", "note|@@ -1,2 +1,2 @@"],
    ...["same|", "removed|x\r", "added|y", "note|\\ No newline", "note|[cut]"],
  ]);
});

test("a changed line cannot pass for the heading of the next file", () => {
  expect(marked("@@ -1 +1 @@", "--- a", "+++ b", "--- c", "+++ d")).toEqual([
    ...["note|@@ -1 +1 @@", "removed|-- a", "added|++ b", "note|--- c", "note|+++ d"],
  ]);
});

test("a change beyond its hunk's length is still a change", () => {
  expect(marked("@@ -0,0 +1 @@", "+a", "+++ b").slice(1)).toEqual(["added|a", "added|++ b"]);
});
