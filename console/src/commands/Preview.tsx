import type { CommandDetailFragment } from "../api/generated.ts";
import { BoundCommit, Declaration, isDeclaration } from "../deployments/previews.tsx";
import { Forecast } from "../playbooks/Forecast.tsx";
import { Code, Fold } from "../ui/Code.tsx";
import { Diff } from "../ui/Diff.tsx";
import { difference } from "../ui/difference.ts";
import { objectOf } from "../ui/json.ts";
import { Notice } from "../ui/Notice.tsx";
import { visible } from "../ui/words.ts";
import { requestText } from "./transcript.ts";

export function Preview({ command }: { command: CommandDetailFragment }) {
  const { preview } = command.gate;
  if (!preview) return null;
  if (isDeclaration(command)) return <Declaration preview={preview} />;
  if (preview.forecast) {
    return (
      <div className="stack tight">
        <BoundCommit preview={preview} />
        <Forecast command={command} />
      </div>
    );
  }
  const before = objectOf(preview.before);
  // `after` has only the values that will be checked. Nothing is promised of the rest.
  const after = { ...before, ...objectOf(preview.after) };
  const lines = Object.keys(after).length > 0 ? difference(before, after) : [];
  const showsChange = lines.some(({ mark }) => mark !== "same");
  const project = objectOf(preview.request).credentialsOf;
  return (
    <div className="stack tight">
      {preview.before === null && (
        <Notice tone="warn">
          This operation cannot look before it acts, so only its request can be shown.
        </Notice>
      )}
      {lines.length > 0 && <Diff lines={lines} />}
      {lines.some(({ mark }) => mark === "same") && (
        <small>A value with no sign is how things stand now.</small>
      )}
      {typeof project === "string" && <p>It signs in to {visible(project)}.</p>}
      {preview.request !== null && (
        <Fold title="The exact request" open={!showsChange}>
          <Code text={requestText(preview.request)} />
        </Fold>
      )}
    </div>
  );
}

export function CommandInput({ command }: { command: CommandDetailFragment }) {
  return isDeclaration(command) ? "The record in the preview" : <InputValues input={command.input} />;
}

export function InputValues({ input }: { input: unknown }) {
  const values = objectOf(input);
  return Object.keys(values).length > 0 ? <Diff lines={difference(values, values)} /> : "None";
}
