// What is asked of each history. See history.sql for what they hold.

import { type History, idOf } from "./history.ts";

export interface Case {
  group: string;
  name: string;
  query: string;
  variables?: object;
  /** How many items the reply must list, whatever the length of the history. If left out, as many in each. */
  items?: number;
}

const COMMAND = "id operation state target requestedAt requestedBy { name } events { nodes { kind } }";
const RECEIPT = "number at kind commandId summary";
const BY_AGE = "printf('%015d', created_at) || id FROM tokens WHERE id";

export async function casesFor(history: History, first: number): Promise<Case[]> {
  const { sql, tenant, commands, timeOf } = history;
  const [old, recent] = [timeOf(20), timeOf(commands - 20)];
  const cases: Case[] = [];

  /** A cursor halfway down. `keyWhere` selects the list's sort key, by the id of a command. */
  async function halfway(list: string, keyWhere: string) {
    const [row] = await sql(`SELECT ${keyWhere} = ? AND tenant_id = ? LIMIT 1`, idOf(commands / 2), tenant);
    return Buffer.from(`${list}:${Object.values(row)[0]}`).toString("hex");
  }

  /** Adds a list's first page, and a deep one if there is a cursor. */
  function add(group: string, field: string, selection: string, items: number, deep?: string) {
    const [list, terms = ""] = field.split(/ (.*)/);
    const query = `query ($after: String) { it: ${list}(first: ${first}, after: $after ${terms}) { nodes { ${selection} } } }`;
    const name = field.replace(old, "OLD").replace(recent, "RECENT");
    cases.push({ group, name, query, items: Math.min(first, items) });
    if (deep) cases.push({ ...cases.at(-1), name: `${name}, deep`, variables: { after: deep } });
  }

  const deepCommand = await halfway("commands", "recency FROM commands WHERE id");
  const command = (filter: string, items: number, deep?: string) =>
    add("commands", `commands filter: { ${filter} }`, COMMAND, items, deep);
  for (const common of [
    "",
    'operation: "scale"',
    'target: "web"',
    'actor: "regular"',
    "states: [VERIFIED]",
    "states: [FAILED, ROLLED_BACK, INTERRUPTED]",
    `since: "${old}", until: "${recent}"`,
    'operation: "scale", target: "web", actor: "regular", states: [VERIFIED, FAILED], unresolved: true',
  ])
    command(common, first, deepCommand);
  for (const onlyOld of ['operation: "retired"', 'target: "gone"', `until: "${old}"`]) command(onlyOld, 20);
  command("states: [INTERRUPTED], unresolved: true", 10);
  for (const nothing of [
    "states: [REQUESTED, APPROVED, RUNNING, VERIFYING]",
    'actor: "nobody"',
    'actor: "member 40"',
    'operation: "retired", target: "web"',
    'target: "gone", states: [FAILED, ROLLED_BACK]',
  ])
    command(nothing, 0);

  const deepReceipt = await halfway("receipts", "at || ' ' || number FROM receipts WHERE command_id");
  const receipt = (filter: string, items: number, deep?: string, order = "") =>
    add("receipts", `receipts filter: { ${filter} }${order}`, RECEIPT, items, deep);
  receipt("", first, deepReceipt, ", newestFirst: false");
  for (const common of [
    "",
    'kind: "verify"',
    'actor: "regular"',
    'text: "system.ping"',
    `since: "${old}", until: "${recent}"`,
    `kind: "request", actor: "regular", text: "ping", since: "${old}"`,
  ])
    receipt(common, first, deepReceipt);
  for (const onlyOld of ['kind: "reject"', 'actor: "leaver"']) receipt(onlyOld, 20);
  receipt(`until: "${old}"`, 100);
  receipt(`commandId: "${idOf(3)}"`, 5);
  for (const nothing of [
    'text: "needle"',
    'kind: "none"',
    'kind: "reject", actor: "regular"',
    `kind: "reject", since: "${old}"`,
  ])
    receipt(nothing, 0);

  const others = "other lists and counts";
  const deepIncident = await halfway("incidents", "recency FROM incidents WHERE id");
  add(others, "incidents", "id state openedAt", first, deepIncident);
  add(others, "incidents open: false", "id state openedAt", first, deepIncident);
  add(others, "incidents open: true", "id state openedAt", 1);
  const deepCheckpoint = await halfway("checkpoints", "number FROM receipts WHERE command_id");
  add(others, "checkpoints", "number sealedAt", first, deepCheckpoint);
  const deepLetter = await halfway("dead letters", "recency FROM commands WHERE id");
  add(others, "deadLetters", "messageId replayable", first, deepLetter);
  const deepBackup = await halfway("backups", "recency FROM backups WHERE id");
  add(others, 'backups deployment: "shop"', "id takenAt", first, deepBackup);
  add(others, "tokens", "id memberName", first, await halfway("tokens", BY_AGE));
  add(others, "members", "id name", 2);
  for (const [field, items] of [
    ["outcomes(days: 14) { day verified failed }", 14],
    [`story(commandId: "${idOf(3)}")`, undefined],
    ["record { receipts sealedThrough }", 1],
    ['catalog { trackRecord(operation: "flag.set", environment: "staging") { approvedAndVerified } }', 1],
  ] as const)
    cases.push({ group: others, name: field, query: `{ it: ${field} }`, items });
  return cases;
}
