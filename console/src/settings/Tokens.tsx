import { useState } from "react";
import { ask } from "../api/gateway.ts";
import {
  CreateTokenDocument,
  RevokeTokenDocument,
  type Role,
  type TokenScope,
  TokensDocument,
  type TokensQuery,
} from "../api/generated.ts";
import { useListing } from "../api/reading.ts";
import { useMay, useViewer } from "../shell/viewer.ts";
import { Action } from "../ui/Action.tsx";
import { Badge } from "../ui/Badge.tsx";
import { Copy } from "../ui/Copy.tsx";
import { Input, type Option, Select } from "../ui/Field.tsx";
import { Panel } from "../ui/Page.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { Table } from "../ui/Table.tsx";
import { Ago, TimeLeft } from "../ui/Time.tsx";
import { visible } from "../ui/words.ts";
import { MACHINES, PEOPLE } from "./roles.ts";

type Token = TokensQuery["tokens"]["nodes"][number];

const DAY_MS = 86_400_000;
const LIFETIMES: Option[] = [
  ["7", "7 days"],
  ["90", "90 days"],
  ["365", "A year"],
  ["", "Until it is revoked"],
];

const SCOPES: Record<TokenScope, string> = {
  FULL: "Full",
  REQUEST: "Read and request",
  ALERTS: "Alerts only",
};
const ALERT_SENDER: Option = ["ALERTS", "A new agent that can only send alerts"];

const hasExpired = ({ expiresAt }: Token) => expiresAt !== null && Date.parse(expiresAt) <= Date.now();

export function Tokens() {
  const tokens = useListing(TokensDocument, {}, (data) => data.tokens);
  const { tokenId } = useViewer();
  const [isAdmin, mayIssue] = [useMay("ADMINISTER"), useMay("ISSUE_TOKENS")];
  const revoke = (token: Token) =>
    !token.revokedAt &&
    !hasExpired(token) && (
      <Action
        label="Revoke"
        look="quiet"
        title={`Revoke ${visible(token.name)}?`}
        isDangerous
        onSubmit={() => ask(RevokeTokenDocument, { id: token.id })}
      >
        <p>
          It stops at once, with its sessions and logins.{" "}
          {token.id === tokenId && <strong>You are signed in with it now.</strong>}
        </p>
      </Action>
    );

  return (
    <Panel
      title="Tokens"
      lead={isAdmin ? "Every token in this tenant." : "Your own tokens."}
      actions={mayIssue && <NewToken />}
    >
      <Listed
        from={tokens}
        empty={<Empty title="You have no token">Make one to use Mnemose from a terminal.</Empty>}
      >
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ id }) => id}
            columns={{
              name: ({ name }) => visible(name),
              "acts as": ({ memberName, role }) => `${visible(memberName)} (${role.toLowerCase()})`,
              scope: ({ scope }) => SCOPES[scope],
              made: ({ createdAt }) => <Ago at={createdAt} />,
              status: (token) => <Standing {...token} />,
            }}
            actions={mayIssue && revoke}
          />
        )}
      </Listed>
    </Panel>
  );
}

function Standing(token: Token) {
  if (token.revokedAt) return <Badge>Revoked</Badge>;
  if (hasExpired(token)) return <Badge>Expired</Badge>;
  return <Badge tone="good">{token.expiresAt ? <TimeLeft until={token.expiresAt} /> : "No expiry"}</Badge>;
}

function NewToken() {
  const [made, setMade] = useState<{ secret: string; scope: TokenScope }>();
  const isAdmin = useMay("ADMINISTER");
  const newMembers = [...MACHINES, ...PEOPLE].map(
    ([role]) => [role, `A new ${role.toLowerCase()} of that name`] as const,
  );
  const result = made && (
    <>
      <p role="status">Put this token in your password manager. It is shown only now.</p>
      <code className="typed">{made.secret}</code>
      {made.scope === "ALERTS" ? (
        <small>
          Alertmanager sends it as a bearer to <code>/webhooks/alertmanager</code> at the API’s address, and
          Grafana to <code>/webhooks/grafana</code>.
        </small>
      ) : (
        <small>
          Run <code>mnemose login URL</code> with the API’s address, and paste the token when it asks.
        </small>
      )}
      <div className="form-buttons">
        <Copy label="Copy" text={made.secret} />
      </div>
    </>
  );
  return (
    <Action
      label="Make a token"
      title="Make a token"
      result={result}
      staysOpen
      onClose={() => setMade(undefined)}
      onSubmit={async (entry) => {
        const days = Number(entry("days"));
        const scope: TokenScope = entry("role") === "ALERTS" ? "ALERTS" : "FULL";
        const input = {
          name: entry("name"),
          role: (scope === "ALERTS" ? "AGENT" : entry("role") || null) as Role | null,
          scope,
          expiresAt: days ? new Date(Date.now() + days * DAY_MS).toISOString() : null,
        };
        const { secret } = (await ask(CreateTokenDocument, { input })).createToken;
        setMade({ secret, scope });
      }}
    >
      <Input name="name" label="Token name" placeholder="laptop" required />
      {isAdmin && <Select name="role" label="Acts as" options={[["", "You"], ...newMembers, ALERT_SENDER]} />}
      <Select name="days" label="Lasts" options={LIFETIMES} defaultValue="90" />
    </Action>
  );
}
