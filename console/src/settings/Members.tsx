import { ask } from "../api/gateway.ts";
import {
  AddMemberDocument,
  MembersDocument,
  type MembersQuery,
  RemoveMemberDocument,
  type Role,
  SetMemberRoleDocument,
} from "../api/generated.ts";
import { useListing } from "../api/reading.ts";
import { useMay } from "../shell/viewer.ts";
import { Action } from "../ui/Action.tsx";
import { Badge } from "../ui/Badge.tsx";
import { Input, Select } from "../ui/Field.tsx";
import { Panel } from "../ui/Page.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { Table } from "../ui/Table.tsx";
import { labelOf, visible } from "../ui/words.ts";
import { MACHINES, PEOPLE } from "./roles.ts";

type Member = MembersQuery["members"]["nodes"][number];

export function Members() {
  const members = useListing(MembersDocument, {}, (data) => data.members);
  const isAdmin = useMay("ADMINISTER");
  const add = (
    <Action
      label="Add a person"
      title="Add a person"
      confirm="Add"
      onSubmit={(entry) =>
        ask(AddMemberDocument, {
          input: { email: entry("email"), name: entry("name") || null, role: entry("role") as Role },
        })
      }
    >
      <Input
        name="email"
        label="Email"
        hint="The address by which Cloudflare Access knows them."
        inputMode="email"
        required
      />
      <Input name="name" label="Name" hint="Optional." />
      <Select name="role" label="Role" options={PEOPLE} />
    </Action>
  );
  return (
    <Panel
      title="Members"
      lead="The people and machines in this tenant. A machine is added with its token."
      actions={isAdmin && add}
    >
      <Listed from={members} empty={<Empty title="No members" />}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ id }) => id}
            columns={{
              name: ({ name }) => visible(name),
              role: ({ role }) => labelOf(role),
              "signs in with": ({ email, serviceToken }) => email ?? serviceToken ?? "A token",
              status: ({ status }) => (
                <Badge tone={status === "ACTIVE" ? "good" : "plain"}>{labelOf(status)}</Badge>
              ),
            }}
            actions={isAdmin && ((member) => <Changes {...member} />)}
          />
        )}
      </Listed>
    </Panel>
  );
}

function Changes({ id, name, role, status }: Member) {
  const roles = [PEOPLE, MACHINES].find((group) => group.some(([value]) => value === role));
  if (!roles || status === "REMOVED") return null;
  return (
    <>
      <Action
        label="Change role"
        look="quiet"
        title={`Change the role of ${visible(name)}`}
        onSubmit={(entry) => ask(SetMemberRoleDocument, { id, role: entry("role") as Role })}
      >
        <Select
          name="role"
          label="Role"
          hint="It holds from their next request."
          options={roles}
          defaultValue={role}
        />
      </Action>
      <Action
        label="Remove"
        look="quiet"
        title={`Remove ${visible(name)}?`}
        isDangerous
        onSubmit={() => ask(RemoveMemberDocument, { id })}
      >
        <p>Their tokens stop working at once. What they did stays on the record.</p>
      </Action>
    </>
  );
}
