import { ask } from "../api/gateway.ts";
import { RemoveSecretDocument, SecretsDocument } from "../api/generated.ts";
import { useListing } from "../api/reading.ts";
import { useMay } from "../shell/viewer.ts";
import { Action } from "../ui/Action.tsx";
import { Panel } from "../ui/Page.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { Table } from "../ui/Table.tsx";
import { Ago } from "../ui/Time.tsx";

export function Secrets() {
  const secrets = useListing(SecretsDocument, {}, (data) => data.secrets);
  const isAdmin = useMay("ADMINISTER");
  const empty = (
    <Empty title="No secrets" type="mnemose secret set NAME">
      An admin stores one from a terminal, and the catalog refers to it by name.
    </Empty>
  );
  const remove = ({ name }: { name: string }) => (
    <Action
      label="Remove"
      look="quiet"
      title={`Remove ${name}?`}
      isDangerous
      onSubmit={() => ask(RemoveSecretDocument, { name })}
    >
      <p>Commands that need it are refused until it is set again.</p>
    </Action>
  );
  return (
    <Panel title="Secrets" lead="Only their names. Nothing can read a value back.">
      <Listed from={secrets} empty={empty}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ name }) => name}
            columns={{
              name: ({ name }) => name,
              "sent only to": ({ origin }) => <code>{origin}</code>,
              set: ({ setAt }) => <Ago at={setAt} />,
            }}
            actions={isAdmin && remove}
          />
        )}
      </Listed>
    </Panel>
  );
}
