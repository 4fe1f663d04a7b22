import { Link } from "@tanstack/react-router";
import type { CommandDetailFragment, LiveLogFragment } from "../api/generated.ts";
import { Notice } from "../ui/Notice.tsx";
import { count, labelOf, visible } from "../ui/words.ts";
import { ServerNames } from "./ServerNames.tsx";

/** What an approval covers beside the forecast, as rows for `Facts`. */
export const scopeOf = ({ execution }: CommandDetailFragment) =>
  execution && {
    Servers: <ServerNames names={execution.servers} />,
    Repository: <code>{execution.repositoryDigest}</code>,
  };

export function NoExecutor({ command }: { command: CommandDetailFragment }) {
  if (!command.execution?.noExecutorOnline) return null;
  return (
    <Notice tone="warn">
      No executor is online, so this waits. See <Link to="/servers">the executors</Link>.
    </Notice>
  );
}

type Tail = NonNullable<NonNullable<LiveLogFragment["execution"]>["log"]>;

export function LiveLog({ log: { phase, text, offset } }: { log: Tail }) {
  return (
    <div className="panel-body stack tight">
      <small>
        {labelOf(phase)}, so far.{offset > 0 && ` ${count(offset, "byte")} came before this.`}
      </small>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div className="code tail" role="log" aria-label="Log" aria-live="off" tabIndex={0}>
        <pre>{visible(text) || "Nothing has been logged yet."}</pre>
      </div>
    </div>
  );
}
