// What a server's stored readings say. A playbook's data may have any shape, and a part that is not
// as expected is unknown: null here.

import type { ReadingFragment, ServerFragment } from "../api/generated.ts";
import type { Operation } from "../catalog/catalog.ts";
import { isWithin } from "../catalog/targets.ts";
import type { Tone } from "../ui/Badge.tsx";
import { objectOf, objectsOf, textOf, textsOf } from "../ui/json.ts";
import { count } from "../ui/words.ts";

export const FACTS = "server.facts";
const STALE_AFTER_MS = 86_400_000;

/** Ansible's templates often give a number as text. */
function amountOf(value: unknown): number | null {
  const amount = typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value;
  return typeof amount === "number" && amount >= 0 ? amount : null;
}

export function factsOf(data: unknown) {
  const { system, disks, failed_units, pending_updates } = objectOf(data);
  const { distribution, version } = objectOf(system);
  const fills = objectsOf(disks).flatMap((disk) => {
    const [size, available] = [amountOf(disk.size_bytes), amountOf(disk.available_bytes)];
    if (!size || available === null || available > size) return [];
    return [{ mount: textOf(disk.mount), percent: Math.ceil((100 * (size - available)) / size) }];
  });
  return {
    system: `${textOf(distribution)} ${textOf(version)}`.trim() || null,
    fullestDisk: fills.sort((one, other) => other.percent - one.percent)[0] ?? null,
    failedUnits: Array.isArray(failed_units) ? textsOf(failed_units) : null,
    pendingUpdates: amountOf(pending_updates),
  };
}

export const isStale = ({ observedAt }: ReadingFragment, now: number) =>
  !(now - Date.parse(observedAt) <= STALE_AFTER_MS);

/** Only a fresh audit that could judge every task is good news. */
export function verdictOn(reading: ReadingFragment, now: number): [Tone, string] {
  const { status, data } = reading;
  if (status === "UNKNOWN") return ["warn", "Unknown"];
  const isOld = isStale(reading, now);
  if (status === "READ") return isOld ? ["warn", "Stale"] : ["plain", "Read"];
  if (status === "DRIFTED") {
    const changed = amountOf(objectOf(data).changed);
    return ["bad", isOld ? "Stale: had drifted" : `Drifted${changed ? `: ${count(changed, "task")}` : ""}`];
  }
  if (isOld) return ["warn", "Stale: was in sync"];
  const unpredicted = amountOf(objectOf(data).unpredicted);
  return unpredicted ? ["warn", `In sync, but ${count(unpredicted, "task")} unchecked`] : ["good", "In sync"];
}

/** The operations that should have a reading on each server within their targets. */
export function watchedOf(servers: ServerFragment[], operations: Operation[]) {
  const seen = new Set(servers.flatMap(({ readings }) => readings.map(({ operation }) => operation)));
  return operations.filter(({ name, ansible }) => ansible && (ansible.keep || seen.has(name)));
}

export interface Slot {
  operation: string;
  isAudit: boolean;
  /** Absent if there has never been one. */
  reading: ReadingFragment | undefined;
}

/** What is, or should be, known of a server beside its facts. */
export function slotsOf(server: ServerFragment, watched: Operation[]): Slot[] {
  const due = watched.filter(({ targets }) => isWithin(server, targets)).map(({ name }) => name);
  const names = new Set([...due, ...server.readings.map(({ operation }) => operation)]);
  names.delete(FACTS);
  return [...names].sort().map((operation) => {
    const reading = server.readings.find((each) => each.operation === operation);
    const isRead =
      reading?.status === "READ" || watched.find(({ name }) => name === operation)?.risk === "READ";
    return { operation, isAudit: !isRead, reading };
  });
}

export function matches({ name, fleet, environment, groups, readings }: ServerFragment, search: string) {
  const { system, failedUnits } = factsOf(readings.find(({ operation }) => operation === FACTS)?.data);
  const statuses = readings.map(({ status }) => status.replace("_", " "));
  const known = [name, fleet, environment, groups, system, failedUnits, statuses].flat().join("\n");
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => known.toLowerCase().includes(word));
}
