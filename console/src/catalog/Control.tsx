import type { ChangeEvent } from "react";
import { Input, Select, TextArea } from "../ui/Field.tsx";
import { visible } from "../ui/words.ts";
import type { FormField } from "./form.ts";

export function Control({
  field,
  text,
  onText,
}: {
  field: FormField;
  text: string;
  onText: (text: string) => void;
}) {
  const common = {
    label: visible(field.label),
    hint: visible(field.hint),
    required: field.isRequired,
    value: text,
    onChange: (event: ChangeEvent<{ value: string }>) => onText(event.target.value),
  };
  switch (field.control) {
    case "choice": {
      const choices = field.choices.map((json) => [json, json.replace(/^"(.+)"$/, "$1")] as const);
      return <Select {...common} options={[["", field.isRequired ? "Choose…" : "Leave out"], ...choices]} />;
    }
    case "lines":
      return <TextArea {...common} />;
    case "json":
      return <TextArea {...common} className="mono" spellCheck={false} autoCapitalize="none" />;
    default:
      return <Input {...common} />;
  }
}
