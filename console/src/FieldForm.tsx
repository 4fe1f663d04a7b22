import { type ReactNode, useId, useState } from "react";
import { useAction } from "./action.ts";
import { Problem } from "./Card.tsx";

interface Props {
  label: string;
  type?: "text" | "password";
  placeholder: string;
  button: string;
  hint: ReactNode;
  onSubmit: (typed: string) => Promise<void>;
}

/** One field and its button. What was typed stays if it is refused. */
export function FieldForm({ label, type = "text", placeholder, button, hint, onSubmit }: Props) {
  const [typed, setTyped] = useState("");
  const { run, isPending, problem } = useAction();
  const fieldId = useId();
  const hintId = useId();

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        run(() => onSubmit(typed));
      }}
    >
      <label htmlFor={fieldId}>{label}</label>
      <input
        id={fieldId}
        type={type}
        placeholder={placeholder}
        autoComplete="off"
        required
        aria-describedby={hintId}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <button type="submit" disabled={isPending}>
        {button}
      </button>
      {problem && <Problem>{problem}</Problem>}
      <p id={hintId} className="aside">
        {hint}
      </p>
    </form>
  );
}
