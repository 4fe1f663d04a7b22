import { useId } from "react";
import { Input, Select, TextArea } from "../../ui/Field.tsx";
import { visible } from "../../ui/words.ts";
import { type Draft, withName } from "./draft.ts";
import type { Group, Question } from "./steps.ts";

export interface Editing {
  draft: Draft;
  onChange: (draft: Draft) => void;
}

export function Questions({ group: { title, questions }, ...editing }: Editing & { group: Group }) {
  const fields = questions.map((question) => <Answer key={question.key} question={question} {...editing} />);
  if (!title) return fields;
  return (
    <fieldset className="stack">
      <legend>{withName(title, editing.draft)}</legend>
      {fields}
    </fieldset>
  );
}

export function Answer({ question, draft, onChange }: Editing & { question: Question }) {
  const { key, label, hint = "", fallback = "", isNeeded, control, pattern, options, suggestions } = question;
  const listId = useId();
  const common = {
    label,
    hint: visible(hint),
    value: draft.answers.get(key) ?? "",
    onChange: ({ target }: { target: { value: string } }) =>
      onChange({ ...draft, answers: new Map(draft.answers).set(key, target.value) }),
  };
  if (options) return <Select {...common} value={common.value || fallback} options={options} />;
  if (control === "lines") return <TextArea {...common} spellCheck={false} autoCapitalize="none" />;
  return (
    <>
      <Input
        {...common}
        placeholder={visible(withName(fallback, draft))}
        required={isNeeded && !fallback}
        list={suggestions && listId}
        inputMode={control === "number" ? "numeric" : undefined}
        pattern={pattern && ` *${pattern} *`}
      />
      {suggestions && (
        <datalist id={listId}>
          {suggestions.map((text) => (
            <option key={text} value={text} />
          ))}
        </datalist>
      )}
    </>
  );
}
