import { ask } from "../api/gateway.ts";
import { IssuerDocument, RotateIssuerKeyDocument } from "../api/generated.ts";
import { useReading } from "../api/reading.ts";
import { useMay } from "../shell/viewer.ts";
import { Action } from "../ui/Action.tsx";
import { Badge } from "../ui/Badge.tsx";
import { Facts, Panel } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Table } from "../ui/Table.tsx";
import { Ago } from "../ui/Time.tsx";
import { labelOf } from "../ui/words.ts";

export function Issuer() {
  const reading = useReading(IssuerDocument, {});
  const isSystemAdmin = useMay("ADMINISTER_SYSTEM");
  const rotate = (withdraw: boolean) => () => ask(RotateIssuerKeyDocument, { withdraw });
  const actions = (
    <>
      <Action label="Rotate" title="Bring the next key into use?" onSubmit={rotate(false)} />
      <Action label="Withdraw all" title="Replace every key at once?" isDangerous onSubmit={rotate(true)}>
        <p>Do this after a leak. A cloud may refuse operations until it has fetched the new keys.</p>
      </Action>
    </>
  );
  return (
    <Panel
      title="Identity in other clouds"
      lead="A role or pool must trust this issuer, and this subject alone."
      actions={isSystemAdmin && actions}
    >
      <Loaded from={reading}>
        {({ issuer: { url, subject, publishedKeys } }) => (
          <>
            <Facts of={{ Issuer: <code>{url}</code>, Subject: <code>{subject}</code> }} />
            <Table
              rows={publishedKeys}
              keyOf={({ keyId }) => keyId}
              columns={{
                key: ({ keyId }) => <code>{keyId}</code>,
                standing: ({ standing }) => (
                  <Badge tone={standing === "SIGNING" ? "good" : "plain"}>{labelOf(standing)}</Badge>
                ),
                made: ({ createdAt }) => <Ago at={createdAt} />,
              }}
            />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
