// Linux only: these read /proc.

import { readdirSync, readFileSync } from "node:fs";

/** One of a process's files, or nothing if the process has gone. */
function about(pid: number | string, file: string) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** Empty once it has ended, even if nobody has reaped it. */
export const commandLine = (pid: number) => about(pid, "cmdline").replaceAll("\0", " ");

export function descendants(ancestor: number): number[] {
  const parents = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => [Number(pid), Number(about(pid, "status").match(/^PPid:\s*(\d+)/m)?.[1])]);
  const below = (of: number) =>
    parents.flatMap(([pid, parent]) => (parent === of ? [pid, ...below(pid)] : []));
  return below(ancestor);
}
