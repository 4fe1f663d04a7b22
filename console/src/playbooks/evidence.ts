// Reads the evidence document of one run of a playbook.

import { type JsonObject, objectOf, objectsOf, textOf } from "../ui/json.ts";

export interface Task {
  name: string;
  module: string;
  /** `changed`, `unpredicted` or `failed`. */
  result: string;
  diff: string;
  message: string;
}

export interface Outcome {
  /** `ok`, `failed` or `unreachable`; `silent` if no play reached the server. */
  status: string;
  hasChecked: boolean;
  changed: number;
  unpredicted: number;
  omitted: number;
  tasks: Task[];
  data: JsonObject;
  /** It took part without being one of the command's servers, as the executor's own host may. */
  isBystander: boolean;
}

/** Servers of which the report says the very same. */
export interface Alike extends Outcome {
  servers: string[];
}

export interface Report {
  executor: string;
  playbook: string;
  isCheckMode: boolean;
  /** What went wrong with the run as a whole; empty if nothing did. */
  trouble: string;
  /** Those in trouble come first, then those that change. */
  groups: Alike[];
  log: string;
}

const FORMAT = 1;

/** Null unless it is a playbook's evidence, in a format that this console knows. */
export function reportOf(document: unknown, servers: string[]): Report | null {
  const { format, executor, playbook, checkMode, report } = objectOf(document);
  const { ending, servers: reported, log } = objectOf(report);
  if (format !== FORMAT || !ending) return null;

  const [told, wanted] = [new Map(Object.entries(objectOf(reported))), new Set(servers)];
  const alike = new Map<string, Alike>();
  for (const name of new Set([...servers, ...told.keys()])) {
    const outcome = outcomeOf(told.get(name), !wanted.has(name));
    const key = JSON.stringify(outcome);
    const group = alike.get(key) ?? { ...outcome, servers: [] };
    group.servers.push(name);
    alike.set(key, group);
  }
  const groups = [...alike.values()].sort((one, other) => urgencyOf(other) - urgencyOf(one));
  return {
    executor: textOf(executor),
    playbook: textOf(playbook),
    isCheckMode: checkMode === true,
    trouble: troubleOf(objectOf(ending), groups),
    groups,
    log: textOf(log),
  };
}

function outcomeOf(reported: unknown, isBystander: boolean): Outcome {
  const { status, checked, changed, unpredicted, omitted, tasks, data } = objectOf(reported);
  return {
    status: textOf(status) || "silent",
    hasChecked: Number(checked) > 0,
    changed: Number(changed ?? 0),
    unpredicted: Number(unpredicted ?? 0),
    omitted: Number(omitted ?? 0),
    tasks: objectsOf(tasks).map((task) => ({
      name: textOf(task.name),
      module: textOf(task.module),
      result: textOf(task.result),
      diff: textOf(task.diff),
      message: textOf(task.message),
    })),
    data: objectOf(data),
    isBystander,
  };
}

const urgencyOf = ({ status, changed, unpredicted }: Outcome) =>
  status === "ok" ? Math.sign(changed + unpredicted) : 2;

function troubleOf({ kind, cause, error, code }: JsonObject, groups: Alike[]): string {
  if (kind === "not-started") return `it did not start: ${textOf(cause)}`;
  if (kind !== "exited") return `it was cut short: ${textOf(cause)}`;
  if (error) return `Ansible stopped: ${textOf(error)}`;
  const isExplained = groups.some(({ status }) => status === "failed" || status === "unreachable");
  return code === 0 || isExplained ? "" : `Ansible exited with status ${textOf(code)}`;
}
