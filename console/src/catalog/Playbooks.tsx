import { Link } from "@tanstack/react-router";
import { textOf, textsOf } from "../ui/json.ts";
import { Facts, Panel } from "../ui/Page.tsx";
import { Table } from "../ui/Table.tsx";
import { visible } from "../ui/words.ts";
import type { Catalog, Operation } from "./catalog.ts";

const path = (value: unknown) => (value ? <code>{visible(textOf(value))}</code> : null);
const list = (value: unknown) => visible(textsOf(value).join(", "));

export function Playbook({ operation: { ansible, targets } }: { operation: Operation }) {
  if (!ansible) return null;
  const { playbook, tags, verify, rollback, actsInCheckMode } = ansible;
  return (
    <Panel title="Playbook" lead="An executor runs it.">
      <Facts
        of={{
          Runs: path(playbook),
          Tags: list(tags),
          Within: list(targets),
          "Verified by": verify === "unchanged" ? "Check mode finding nothing more to change" : path(verify),
          Rollback: path(rollback),
          "Acts even in a dry run": list(actsInCheckMode),
        }}
      />
    </Panel>
  );
}

export function Fleets({ catalog: { fleets, hosts } }: { catalog: Catalog }) {
  if (fleets.length === 0) return null;
  return (
    <Panel title="Fleets" actions={<Link to="/servers">Their servers</Link>}>
      <Table
        rows={fleets}
        keyOf={({ name }) => textOf(name)}
        columns={{
          name: ({ name }) => visible(textOf(name)),
          inventory: ({ inventory }) => path(list(inventory)) ?? "As in ansible.cfg",
          environment: ({ environment }) => visible(textOf(environment)),
          servers: ({ name }) => hosts.filter(({ fleet }) => fleet === name).length,
        }}
      />
    </Panel>
  );
}
