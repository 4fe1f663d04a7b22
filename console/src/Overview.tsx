import { useState } from "react";
import { HealthBanner } from "./HealthBanner.tsx";
import { Identity } from "./Identity.tsx";
import { TenantCard } from "./TenantCard.tsx";

export function Overview() {
  // A new round mounts the readers afresh.
  const [round, setRound] = useState(0);
  const refresh = () => setRound((last) => last + 1);

  return (
    <>
      <header className="masthead">
        <img src="/mark.svg" alt="" width="28" height="28" />
        <h1>Mnemose</h1>
        <button type="button" onClick={refresh}>
          Refresh
        </button>
      </header>
      <main key={round}>
        <HealthBanner />
        <Identity onChange={refresh} />
        <TenantCard />
      </main>
    </>
  );
}
