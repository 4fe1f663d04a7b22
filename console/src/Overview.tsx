import { useState } from "react";
import { HealthBanner } from "./HealthBanner.tsx";
import { PlatformCard } from "./PlatformCard.tsx";
import { TenantCard } from "./TenantCard.tsx";
import { TokenForm } from "./TokenForm.tsx";

export function Overview() {
  // The token lives here and nowhere else, so a reload forgets it.
  const [token, setToken] = useState<string>();
  // A new round mounts the readers afresh.
  const [round, setRound] = useState(0);

  return (
    <>
      <header className="masthead">
        <img src="/mark.svg" alt="" width="28" height="28" />
        <h1>Mnemose</h1>
        <button type="button" onClick={() => setRound(round + 1)}>
          Refresh
        </button>
      </header>
      <main key={round}>
        <HealthBanner />
        <TenantCard />
        {token === undefined ? (
          <TokenForm onToken={setToken} />
        ) : (
          <PlatformCard token={token} onForget={() => setToken(undefined)} />
        )}
      </main>
    </>
  );
}
