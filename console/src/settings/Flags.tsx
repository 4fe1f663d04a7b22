import { ask } from "../api/gateway.ts";
import { FlagsDocument, RemoveFlagDocument, SetFlagDocument } from "../api/generated.ts";
import { useListing } from "../api/reading.ts";
import { useMay } from "../shell/viewer.ts";
import { Action } from "../ui/Action.tsx";
import { Badge } from "../ui/Badge.tsx";
import { Input } from "../ui/Field.tsx";
import { Panel } from "../ui/Page.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { Table } from "../ui/Table.tsx";
import { Ago } from "../ui/Time.tsx";

export function Flags() {
  const flags = useListing(FlagsDocument, {}, (data) => data.featureFlags);
  const isAdmin = useMay("ADMINISTER");
  const add = (
    <Action
      label="Add a flag"
      title="Add a flag"
      confirm="Turn on"
      onSubmit={(entry) => ask(SetFlagDocument, { key: entry("key"), enabled: true })}
    >
      <Input
        name="key"
        label="Key"
        hint="Lower-case letters, digits, dots, dashes and underscores."
        maxLength={64}
        required
      />
    </Action>
  );
  const empty = (
    <Empty title="No flags" type="mnemose flag on KEY">
      An admin sets one directly. Anyone else requests <code>flag.set</code>.
    </Empty>
  );
  return (
    <Panel
      title="Feature flags"
      lead="This tenant’s switches. An absent flag counts as off."
      actions={isAdmin && add}
    >
      <Listed from={flags} empty={empty}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ key }) => key}
            columns={{
              key: ({ key }) => key,
              state: ({ enabled }) => (
                <Badge tone={enabled ? "good" : "plain"}>{enabled ? "On" : "Off"}</Badge>
              ),
              changed: ({ updatedAt }) => <Ago at={updatedAt} />,
            }}
            actions={isAdmin && changes}
          />
        )}
      </Listed>
    </Panel>
  );
}

function changes({ key, enabled }: { key: string; enabled: boolean }) {
  const label = enabled ? "Turn off" : "Turn on";
  return (
    <>
      <Action
        key={label}
        label={label}
        look="quiet"
        title={`${label} ${key}?`}
        onSubmit={() => ask(SetFlagDocument, { key, enabled: !enabled })}
      />
      <Action
        label="Remove"
        look="quiet"
        title={`Remove ${key}?`}
        isDangerous
        onSubmit={() => ask(RemoveFlagDocument, { key })}
      />
    </>
  );
}
