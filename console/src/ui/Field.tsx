import { type ComponentProps, type ReactNode, useId } from "react";

interface Labelled {
  label: string;
  hint?: ReactNode;
}

type Wiring = { id: string; "aria-describedby": string | undefined };

function Field({ label, hint, children }: Labelled & { children: (wiring: Wiring) => ReactNode }) {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hintId })}
      {hint && <small id={hintId}>{hint}</small>}
    </div>
  );
}

/** A phone must not correct names and ids. */
export function Input({ label, hint, ...rest }: Labelled & ComponentProps<"input">) {
  return (
    <Field label={label} hint={hint}>
      {(wiring) => (
        <input
          autoComplete="off"
          autoCapitalize="none"
          autoCorrect="off"
          spellCheck={false}
          {...wiring}
          {...rest}
        />
      )}
    </Field>
  );
}

export function TextArea({ label, hint, ...rest }: Labelled & ComponentProps<"textarea">) {
  return (
    <Field label={label} hint={hint}>
      {(wiring) => <textarea rows={2} {...wiring} {...rest} />}
    </Field>
  );
}

export type Option = readonly [value: string, label: string];

export function Select({ label, hint, options, ...rest }: Labelled & ComponentProps<"select"> & Choices) {
  return (
    <Field label={label} hint={hint}>
      {(wiring) => (
        <select {...wiring} {...rest}>
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

interface Choices {
  options: readonly Option[];
}

export function Reason({ label = "Reason", required = false }) {
  const hint = required ? "It goes on the record." : "Optional. It goes on the record.";
  return <TextArea name="reason" label={label} hint={hint} required={required} maxLength={2000} />;
}

/** What a form holds under a name. */
export type Entries = (name: string) => string;

export function entriesOf(form: HTMLFormElement): Entries {
  const data = new FormData(form);
  return (name) => String(data.get(name) ?? "");
}
