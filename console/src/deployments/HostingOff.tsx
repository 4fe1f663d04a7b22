import type { Catalog } from "../catalog/catalog.ts";
import { textOf } from "../ui/json.ts";
import { Notice } from "../ui/Notice.tsx";

/** Says what is missing, if anything is. */
export function HostingOff({ catalog: { hosting } }: { catalog: Catalog }) {
  if (hosting?.enabled) return null;
  return (
    <Notice tone="warn">
      {hosting ? (
        <>
          Hosting is off, so every action is refused. Set <code>enabled: true</code> in the Hosting named{" "}
          {textOf(hosting.name)}
        </>
      ) : (
        <>
          The catalog has no Hosting. Run <code>mnemose add hosting</code>, set <code>enabled: true</code>
        </>
      )}
      , and run <code>mnemose apply</code>.
    </Notice>
  );
}
