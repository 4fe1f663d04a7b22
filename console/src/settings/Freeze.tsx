import { useQuery } from "@tanstack/react-query";
import { viewerQuery } from "../api/cache.ts";
import { ask } from "../api/gateway.ts";
import { SetFrozenDocument } from "../api/generated.ts";
import { SLOW } from "../api/pace.ts";
import { useMay, useViewer } from "../shell/viewer.ts";
import { Action } from "../ui/Action.tsx";
import { Badge } from "../ui/Badge.tsx";
import { Reason } from "../ui/Field.tsx";
import { Facts, Panel } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";

export function Freeze() {
  const { name, frozen } = useViewer().tenant;
  const reading = useQuery({ ...viewerQuery, refetchInterval: SLOW.fastest });
  const isAdmin = useMay("ADMINISTER");
  const label = frozen ? "Unfreeze" : "Freeze";
  const turn = (
    <Action
      key={label}
      label={label}
      title={`${label} ${name}?`}
      isDangerous={!frozen}
      onSubmit={(entry) => ask(SetFrozenDocument, { frozen: !frozen, reason: entry("reason") || null })}
    >
      <Reason />
    </Action>
  );
  return (
    <Panel
      title="Freeze"
      lead="An admin’s switch that stops every command that changes things. Reads still run."
      actions={isAdmin && turn}
    >
      <Loaded from={reading}>
        {() => (
          <Facts
            of={{
              "This tenant": frozen ? (
                <Badge tone="warn">Frozen</Badge>
              ) : (
                <Badge tone="good">Not frozen</Badge>
              ),
            }}
          />
        )}
      </Loaded>
    </Panel>
  );
}
