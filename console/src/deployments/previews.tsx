// What a command on a deployment shows, wherever it is approved or followed.

import { Link } from "@tanstack/react-router";
import { diffLines } from "diff";
import type { CommandDetailFragment } from "../api/generated.ts";
import { DiffRow } from "../ui/Diff.tsx";
import { objectOf, textOf } from "../ui/json.ts";
import { exact } from "../ui/words.ts";
import { actionOf } from "./actions.ts";

interface Props {
  preview: NonNullable<CommandDetailFragment["gate"]["preview"]>;
}

/** A team's own operation may have the same name, and then has a request or a playbook to show. */
export const isDeclaration = ({ operation, execution, gate }: CommandDetailFragment) =>
  actionOf(operation) === "declare" && !execution && gate.preview?.request === null;

/** There is none to a deployment that this command has yet to make. */
export function deploymentLinkOf(command: CommandDetailFragment) {
  const { operation, target, state, execution, gate } = command;
  const exists = isDeclaration(command)
    ? state === "VERIFIED" || objectOf(gate.preview?.before).record
    : execution && actionOf(operation);
  if (!target || !exists) return undefined;
  return (
    <Link to="/deployments/$name" params={{ name: target }}>
      {target}
    </Link>
  );
}

export function Declaration({ preview }: Props) {
  const earlier = textOf(objectOf(preview.before).record);
  const { record, committedToRepository } = objectOf(preview.after);
  const lines = diffLines(earlier, textOf(record)).flatMap(({ added, removed, value }) =>
    value
      .replace(/\n$/, "")
      .split("\n")
      .map((text) => ({ mark: added ? "added" : removed ? "removed" : "same", text }) as const),
  );
  return (
    <div className="stack tight">
      <ul className="diff unified">
        {lines.map(({ mark, text }, index) => (
          <DiffRow key={index} mark={mark}>
            {exact(text)}
          </DiffRow>
        ))}
      </ul>
      <p>
        This makes the record the intent, and touches no server.{" "}
        {committedToRepository
          ? "An executor then commits it to a branch of the project’s repository, with no second approval."
          : "It is not committed to the project’s repository."}
      </p>
    </div>
  );
}

export function BoundCommit({ preview }: Props) {
  const commit = textOf(objectOf(preview.after).commit);
  const current = textOf(objectOf(preview.before).commit);
  if (!commit) return null;
  return (
    <p>
      An approval binds the commit <code>{exact(commit)}</code>
      {current === commit && ", which is the current release"}
      {current && current !== commit && (
        <>
          , in place of <code>{exact(current)}</code>
        </>
      )}
      .
    </p>
  );
}
