import { TextArea } from "../../ui/Field.tsx";
import type { JsonObject } from "../../ui/json.ts";
import { secretsOf, withName } from "./draft.ts";
import { Answer, type Editing } from "./Questions.tsx";

interface Props extends Editing {
  template: JsonObject;
  /** What was typed for each secret, by its key. */
  values: ReadonlyMap<string, string>;
  /** The secrets that any deployment may name. */
  shared: string[];
  onValues: (values: ReadonlyMap<string, string>) => void;
}

export function SecretFields({ template, values, shared, onValues, draft, onChange }: Props) {
  const hintFor = (name: string) =>
    shared.includes(name)
      ? `Leave it blank: deployments share the secret ${name}.`
      : `It is stored as ${name}.`;
  return (
    <fieldset className="stack">
      <legend>Secrets</legend>
      <p className="muted">
        A value is sealed in this browser to the executors’ keys, and the record holds only its name. That
        takes an admin and an enrolled executor. A value that is left blank must be set before it is
        provisioned.
      </p>
      {secretsOf(template, draft).map(({ key, variable, given, isAdded }) => (
        <div key={key} className="stack tight">
          {isAdded && (
            <Answer
              question={{
                key,
                label: "Variable",
                isNeeded: Boolean(values.get(key)),
                hint: "Such as API_KEY.",
              }}
              draft={draft}
              onChange={onChange}
            />
          )}
          {/* A password field would drop a key file's line breaks, and the browser would offer to save it. */}
          <TextArea
            label={`Value of ${variable || "the variable"}`}
            hint={given && hintFor(withName(given, draft))}
            className="masked"
            rows={1}
            autoComplete="off"
            autoCapitalize="none"
            autoCorrect="off"
            spellCheck={false}
            value={values.get(key) ?? ""}
            onChange={({ target }) => onValues(new Map(values).set(key, target.value))}
          />
        </div>
      ))}
      <p>
        <button type="button" onClick={() => onChange({ ...draft, addedSecrets: draft.addedSecrets + 1 })}>
          Add a secret
        </button>
      </p>
    </fieldset>
  );
}
