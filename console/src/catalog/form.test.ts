import { expect, test } from "vitest";
import { fieldsOf, inputOf } from "./form.ts";

const formOf = (properties, required = []) => fieldsOf({ properties, required, additionalProperties: false });
const sent = (schema, text) => inputOf(formOf({ a: schema }), [text]);

test.each([
  [{ type: "string" }, " 007 ", " 007 "],
  [{ type: "string" }, "true", "true"],
  [{ type: "integer" }, " 0 ", 0],
  [{ type: "boolean" }, "false", false],
  [{ enum: [1, "1"] }, '"1"', "1"],
  [{ type: ["string", "null"] }, "null", null],
  [{ type: "array" }, '["x"]', ["x"]],
  [{ type: "string", default: "x" }, "", ""],
])("%j sends %j as %j", (schema, text, value) => {
  expect(sent(schema, text)).toEqual({ a: value });
});

test.each(["string", "integer", "boolean", "object"])("an empty %s is left out", (type) => {
  expect(sent({ type }, "")).toEqual({});
});

test("an untouched form sends the defaults", () => {
  const fields = formOf({
    a: { type: "string", default: "3" },
    b: { type: "boolean", default: false },
    c: { enum: ["x", "y"], default: "y" },
    d: { default: [1] },
  });
  const texts = fields.map((field) => field.initial);
  expect(inputOf(fields, texts)).toEqual({ a: "3", b: false, c: "y", d: [1] });
});

test.each([
  [{ type: "integer" }, "1,5", "must hold a number"],
  [{ type: "integer" }, "9007199254740993", "too large"],
  [{ type: "array" }, "[1e999]", "too large"],
  [{ type: "object" }, "{a: 1}", "must hold JSON"],
])("%j refuses %s", (schema, text, cause) => {
  expect(() => sent(schema, text)).toThrow(cause);
});

test("what is required comes first, and bounds are told", () => {
  const [first, second] = formOf(
    { a: { type: "string", pattern: "^a$'" }, b: { type: "integer", minimum: 0 } },
    ["b"],
  );
  expect([first.label, first.hint, second.hint]).toEqual(["b", "At least 0.", "Optional. Must match ^a$'"]);
});

test("a schema that is open to any property takes the whole input as JSON", () => {
  expect(inputOf(fieldsOf({ additionalProperties: true }), ['{"any": 1}'])).toEqual({ any: 1 });
});

test("only a text that is bounded gets a field of one line", () => {
  const controls = [{}, { maxLength: 64 }].map(
    (bound) => formOf({ a: { type: "string", ...bound } })[0].control,
  );
  expect(controls).toEqual(["lines", "text"]);
});
