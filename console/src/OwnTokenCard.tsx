import { useState } from "react";
import { Card } from "./Card.tsx";
import { FieldForm } from "./FieldForm.tsx";
import { createOwnToken, TOKEN_DAYS } from "./session.ts";

export function OwnTokenCard({ tenant }: { tenant: string }) {
  const [secret, setSecret] = useState<string>();
  return (
    <Card title="Use Mnemose from a terminal">
      {secret === undefined ? (
        <FieldForm
          label="Token name"
          placeholder="laptop"
          button="Make a token"
          hint={`The token acts as you in this tenant, for ${TOKEN_DAYS} days.`}
          onSubmit={(name) => createOwnToken(name, tenant).then(setSecret)}
        />
      ) : (
        <>
          <p role="status">Put this token in your password manager. It is shown only now.</p>
          <code className="secret">{secret}</code>
          <p className="aside">
            Run <code>mnemose login URL</code> with the API’s address, and paste the token when it asks.
          </p>
          <button type="button" onClick={() => setSecret(undefined)}>
            Done
          </button>
        </>
      )}
    </Card>
  );
}
