import { Badge, type Tone } from "../ui/Badge.tsx";
import { Code, Fold, Json } from "../ui/Code.tsx";
import { DiffRow } from "../ui/Diff.tsx";
import { Notice } from "../ui/Notice.tsx";
import { count, exact, labelOf, sentence, visible } from "../ui/words.ts";
import type { Alike, Report as Content, Task } from "./evidence.ts";
import { ServerNames } from "./ServerNames.tsx";
import { linesOf } from "./unified.ts";

interface Mode {
  isCheckMode: boolean;
}

/** One run of a playbook, server by server. */
export function Report({ report }: { report: Content }) {
  const { playbook, executor, isCheckMode, trouble, groups, log } = report;
  return (
    <div className="stack tight">
      <small>
        <code>{visible(playbook)}</code>
        {isCheckMode && " in check mode"}, by <bdi>{visible(executor)}</bdi>
      </small>
      {trouble && <Notice tone="bad">{sentence(visible(trouble))}</Notice>}
      {groups.map((group) => (
        <Servers key={group.servers[0]} group={group} isCheckMode={isCheckMode} />
      ))}
      {log && (
        <Fold title="Log">
          <Code text={log} />
        </Fold>
      )}
    </div>
  );
}

function verdictOn(group: Alike, isCheckMode: boolean): [Tone, string] {
  const { status, changed, unpredicted, hasChecked } = group;
  if (status === "silent") return ["bad", "No word from it"];
  if (status === "failed" && isCheckMode) return ["warn", "Stopped early"];
  if (status !== "ok") return ["bad", labelOf(visible(status))];
  if (changed > 0) return ["plain", `${count(changed, "change")}${isCheckMode ? " foreseen" : ""}`];
  if (unpredicted > 0) return ["plain", "No change foreseen"];
  return ["plain", hasChecked ? "No change" : "Nothing was checked"];
}

function Servers({ group, isCheckMode }: Mode & { group: Alike }) {
  const { servers, status, unpredicted, omitted, tasks, data, isBystander } = group;
  const [tone, verdict] = verdictOn(group, isCheckMode);
  const last = tasks.findLast(({ result }) => result === "failed");
  return (
    <div className="outcome stack tight">
      <div className="cluster">
        <strong>
          <ServerNames names={servers} />
        </strong>
        {servers.length > 1 && <small>each the same</small>}
        <Badge tone={tone}>{verdict}</Badge>
        {unpredicted > 0 && <Badge tone="warn">{count(unpredicted, "task")} not predicted</Badge>}
        {isBystander && <span className="tag">Outside the target</span>}
      </div>
      {tasks.map((task, index) => (
        <Step key={index} task={task} isCheckMode={isCheckMode} />
      ))}
      {omitted > 0 && <Notice tone="warn">Too long to keep, and not shown: {count(omitted, "task")}.</Notice>}
      {isCheckMode && status === "failed" && (
        <Notice tone="warn">
          Check mode stopped{last && <> at “{visible(last.name)}”</>}. What later tasks would do is unknown.
        </Notice>
      )}
      {Object.keys(data).length > 0 && <Json value={data} />}
    </div>
  );
}

function Step({ task, isCheckMode }: Mode & { task: Task }) {
  const { name, module, result, diff, message } = task;
  const isChange = result === "changed";
  const failure = result === "unpredicted" ? "Not predicted" : labelOf(visible(result));
  return (
    <>
      <p className="task">
        <span className="tag" data-tone={isChange ? "plain" : result === "failed" ? "bad" : "warn"}>
          {isChange ? (isCheckMode ? "Would change" : "Changed") : failure}
        </span>{" "}
        <bdi>{visible(name)}</bdi> <code className="muted">{visible(module)}</code>
      </p>
      {result === "unpredicted" && <small>Check mode skips this task. A real run does not.</small>}
      {diff && <UnifiedDiff diff={diff} />}
      {message && <Code text={message} />}
    </>
  );
}

function UnifiedDiff({ diff }: { diff: string }) {
  return (
    <ul className="diff unified">
      {linesOf(diff).map(({ mark, text }, index) =>
        mark === "note" ? (
          <li key={index} data-tone="plain">
            {exact(text)}
          </li>
        ) : (
          <DiffRow key={index} mark={mark}>
            {exact(text)}
          </DiffRow>
        ),
      )}
    </ul>
  );
}
