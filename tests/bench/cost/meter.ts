import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Cloud, startCloud } from "../../support/cloud.ts";
import { editedRelease, ROLES } from "../../support/release.ts";

/** What metering.js logs. */
export interface Invocation {
  /** A request's path and query, `commands`, `events` or `cron`. */
  cause: string;
  began: number;
  /** The time for which it awaited neither a binding nor a timer. */
  busyMs: number;
  roundTrips: number;
  rowsRead: number;
  rowsWritten: number;
  /** After its last round trip. */
  databaseBytes?: number;
  /** The queue of each message. */
  sent: string[];
  received: number;
  kvReads: number;
  kvWrites: number;
  r2Reads: number;
  r2Writes: number;
  r2Bytes: number;
}

/** Installs the built Workers, each with the meter added, as the environment `dev`. */
export async function installMetered() {
  const cloud = await startCloud();
  const release = editedRelease("90.0.0");
  const metering = readFileSync(join(import.meta.dirname, "metering.js"));
  for (const role of ROLES) appendFileSync(join(release, `workers/${role}/build/index.js`), metering);
  const { report, rootToken } = await cloud.must(["install", "--yes", "--env", "dev", "--release", release]);
  return { cloud, apiUrl: report.apiUrl as string, rootToken, invocations: reader(cloud) };
}

/** The function gives every invocation that has ended so far, in that order. */
function reader(cloud: Cloud) {
  const invocations: Invocation[] = [];
  let read = 0;
  return (): readonly Invocation[] => {
    const end = cloud.log().lastIndexOf("\n") + 1;
    const lines = cloud.log().slice(read, end);
    read = end;
    for (const [, json] of lines.matchAll(/^metered (.*)/gm)) invocations.push(JSON.parse(json));
    return invocations;
  };
}
