// From an operation's input schema to a form, and from the form's text back to its input. The
// gateway checks the input against the schema; this only has to say faithfully what was typed.

import { type JsonObject, objectOf } from "../ui/json.ts";

export interface FormField {
  /** The property that it fills in; null for one field that holds the whole input. */
  property: string | null;
  label: string;
  hint: string;
  control: "text" | "lines" | "number" | "choice" | "json";
  isRequired: boolean;
  /** For a choice, each value as JSON. */
  choices: string[];
  /** What to call each of those, if not by its value. */
  choiceLabels?: string[];
  initial: string;
}

const LONGEST_LINE = 256;

export function fieldsOf(inputSchema: unknown): FormField[] {
  const schema = objectOf(inputSchema);
  const required = Array.isArray(schema.required) ? schema.required : [];
  if (schema.additionalProperties !== false) {
    const names = Object.keys(objectOf(schema.properties));
    const hint = `A JSON object${names.length > 0 ? `, which may have ${names.join(", ")} and more` : ""}.`;
    return [
      {
        property: null,
        label: "Input",
        hint,
        control: "json",
        isRequired: false,
        choices: [],
        initial: "{}",
      },
    ];
  }
  const fields = Object.entries(objectOf(schema.properties)).map(([name, property]) =>
    fieldOf(name, objectOf(property), required.includes(name)),
  );
  return fields.toSorted((one, other) => Number(other.isRequired) - Number(one.isRequired));
}

function fieldOf(property: string, schema: JsonObject, isListed: boolean): FormField {
  const choices = choicesOf(schema).map((value) => JSON.stringify(value));
  const control = choices.length > 0 ? "choice" : controlOf(schema);
  const hasDefault = schema.default !== undefined;
  const isRequired = isListed && !hasDefault;
  const isText = control === "text" || control === "lines";
  const notes = [
    schema.description,
    !isRequired && "Optional.",
    control === "json" && "As JSON.",
    ...boundsOf(schema),
  ];
  return {
    property,
    label: typeof schema.title === "string" ? schema.title : property,
    hint: notes.filter(Boolean).join(" "),
    control,
    isRequired,
    choices,
    initial: !hasDefault ? "" : isText ? String(schema.default) : JSON.stringify(schema.default),
  };
}

function choicesOf(schema: JsonObject): unknown[] {
  if ("const" in schema) return [schema.const];
  if (Array.isArray(schema.enum)) return schema.enum;
  return schema.type === "boolean" ? [true, false] : [];
}

/** A field of one line drops the line breaks of what is pasted into it. */
function controlOf({ type, maxLength, pattern }: JsonObject): FormField["control"] {
  if (type === "string") return pattern || Number(maxLength) <= LONGEST_LINE ? "text" : "lines";
  return type === "integer" || type === "number" ? "number" : "json";
}

const BOUNDS = {
  minimum: "At least #.",
  exclusiveMinimum: "More than #.",
  maximum: "At most #.",
  exclusiveMaximum: "Less than #.",
  minLength: "At least # characters.",
  maxLength: "Up to # characters.",
  pattern: "Must match #",
};

const boundsOf = (schema: JsonObject) =>
  Object.entries(BOUNDS).map(
    ([key, words]) => key in schema && words.replace("#", () => String(schema[key])),
  );

/** A field that is left empty is left out. Throws if a text cannot be sent as it was typed. */
export function inputOf(fields: FormField[], texts: string[]): unknown {
  const entries = fields.flatMap((field, index) => {
    const text = texts[index] ?? "";
    if (field.control === "text" || field.control === "lines") {
      // Clearing a default means the empty text. Leaving it out would bring the default back.
      return text || field.initial ? [[field.property, text] as const] : [];
    }
    return text.trim() ? [[field.property, parse(field, text)] as const] : [];
  });
  return entries[0]?.[0] === null ? entries[0][1] : Object.fromEntries(entries);
}

function parse({ label, control }: FormField, text: string): unknown {
  try {
    return JSON.parse(text, (_, value) => {
      if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
        throw new RangeError(`The field ${label} has a number too large to be sent exactly.`);
      }
      return value;
    });
  } catch (error) {
    if (error instanceof RangeError) throw error;
    throw new Error(
      `The field ${label} must hold ${control === "number" ? "a number, such as 3 or 0.5" : "JSON"}.`,
    );
  }
}
