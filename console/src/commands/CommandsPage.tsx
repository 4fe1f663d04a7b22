import { getRouteApi, Link, useNavigate } from "@tanstack/react-router";
import { type CommandState, CommandsDocument } from "../api/generated.ts";
import { STEADY } from "../api/pace.ts";
import { useListing } from "../api/reading.ts";
import { Input, Select } from "../ui/Field.tsx";
import { Filters } from "../ui/Filters.tsx";
import { Page } from "../ui/Page.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { capitalised } from "../ui/words.ts";
import { CommandRows } from "./CommandRows.tsx";

const route = getRouteApi("/signed-in/commands");

const GROUPS = new Map<string, CommandState[]>([
  ["waiting", ["AWAITING_APPROVAL"]],
  ["running", ["REQUESTED", "APPROVED", "RUNNING", "VERIFYING"]],
  ["verified", ["VERIFIED"]],
  ["failed", ["FAILED", "ROLLED_BACK", "INTERRUPTED"]],
  ["not run", ["REJECTED", "EXPIRED", "CANCELLED", "REFUSED", "PREVIEWED"]],
]);

export function CommandsPage() {
  const { show, operation, target, actor } = route.useSearch();
  const navigate = useNavigate();
  const filter = {
    states: GROUPS.get(show ?? ""),
    operation: operation || null,
    target: target || null,
    actor: actor || null,
  };
  const commands = useListing(CommandsDocument, { filter }, (data) => data.commands, STEADY);

  const empty = Object.values(filter).some(Boolean) ? (
    <Empty title="No command matches">
      Names must match in full. <Link to="/commands">Clear the filters</Link> to see every command.
    </Empty>
  ) : (
    <Empty title="Nothing has been requested yet" type="mnemose run system.ping">
      Pick an operation from the <Link to="/catalog">catalog</Link>, or run one from a terminal.
    </Empty>
  );
  return (
    <Page title="Commands" lead="Every request, newest first.">
      <Filters
        values={{ show, operation, target, actor }}
        onChange={(search) => navigate({ to: "/commands", search })}
      >
        <Input name="operation" label="Operation" type="search" />
        <Input name="target" label="Target" />
        <Input name="actor" label="Who" placeholder="Asked or approved" />
        <Select
          name="show"
          label="State"
          options={[["", "Any"], ...[...GROUPS.keys()].map((name) => [name, capitalised(name)] as const)]}
        />
      </Filters>
      <div className="panel">
        <Listed from={commands} empty={empty}>
          {(nodes) => <CommandRows commands={nodes} />}
        </Listed>
      </div>
    </Page>
  );
}
