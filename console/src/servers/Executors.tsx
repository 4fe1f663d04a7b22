import { ExecutorsDocument } from "../api/generated.ts";
import { STEADY } from "../api/pace.ts";
import { useListing } from "../api/reading.ts";
import { Badge } from "../ui/Badge.tsx";
import { Notice } from "../ui/Notice.tsx";
import { Panel } from "../ui/Page.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { Table } from "../ui/Table.tsx";
import { Ago } from "../ui/Time.tsx";
import { visible } from "../ui/words.ts";

export function Executors() {
  const executors = useListing(ExecutorsDocument, {}, (data) => data.executors, STEADY);
  const empty = (
    <Empty
      title="No executor has enrolled"
      type={`MNEMOSE_URL=${location.origin} MNEMOSE_TOKEN=… mnemose executor`}
    >
      Make its token with <code>mnemose token create --name NAME --role executor</code>. Then start it on a
      host that has Ansible, your repository and the SSH keys.
    </Empty>
  );
  return (
    <Panel title="Executors" lead="They run the playbooks, and only ever call out.">
      <Listed from={executors} empty={empty}>
        {(rows) => (
          <>
            {!executors.hasNextPage && !rows.some(({ online }) => online) && (
              <Notice tone="warn">
                No executor is online, so playbooks wait. Start one with <code>mnemose executor</code>.
              </Notice>
            )}
            <Table
              rows={rows}
              keyOf={({ id }) => id}
              columns={{
                name: ({ name }) => visible(name),
                status: ({ online }) => (
                  <Badge tone={online ? "good" : "bad"}>{online ? "Online" : "Offline"}</Badge>
                ),
                "last seen": ({ lastSeenAt }) => <Ago at={lastSeenAt} />,
                Mnemose: ({ version }) => visible(version),
                Ansible: ({ ansibleVersion }) => visible(ansibleVersion),
              }}
            />
          </>
        )}
      </Listed>
    </Panel>
  );
}
