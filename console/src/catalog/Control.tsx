import type { ChangeEvent } from "react";
import { Input, Select, TextArea } from "../ui/Field.tsx";
import { visible } from "../ui/words.ts";
import type { FormField } from "./form.ts";

const MOST_ROWS = 28;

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
      const choices = field.choices.map(
        (json, index) => [json, field.choiceLabels?.[index] ?? json.replace(/^"(.+)"$/, "$1")] as const,
      );
      return <Select {...common} options={[["", field.isRequired ? "Choose…" : "Leave out"], ...choices]} />;
    }
    case "lines":
      return <TextArea {...common} />;
    case "json": {
      const rows = Math.min(MOST_ROWS, text.split("\n").length + 1);
      return <TextArea {...common} rows={rows} className="mono" spellCheck={false} autoCapitalize="none" />;
    }
    default:
      return <Input {...common} />;
  }
}
