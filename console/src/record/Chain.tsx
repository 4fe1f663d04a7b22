import type { ChainQuery } from "../api/generated.ts";
import { Badge } from "../ui/Badge.tsx";
import { Fold } from "../ui/Code.tsx";
import { Notice } from "../ui/Notice.tsx";
import { Ago } from "../ui/Time.tsx";
import { count, sentence } from "../ui/words.ts";

export function Chain({ record }: ChainQuery) {
  const { receipts, sealedThrough, latestCheckpoint, publicKey, fault } = record;
  const unsealed = receipts - sealedThrough;
  return (
    <section className="stack tight" aria-label="The chain">
      {fault && (
        <Notice tone="bad" role="alert">
          Sealing has stopped. {sentence(fault)}
        </Notice>
      )}
      <div className="cluster">
        {fault ? (
          <Badge tone="bad">Broken</Badge>
        ) : (
          receipts > 0 && (
            <Badge tone={unsealed > 0 ? "busy" : "good"}>
              {unsealed > 0 ? `${unsealed.toLocaleString("en")} not sealed yet` : "All sealed"}
            </Badge>
          )
        )}
        <span className="muted">
          {count(receipts, "receipt")}
          {latestCheckpoint && (
            <>
              {" "}
              · signed through {sealedThrough.toLocaleString("en")}, <Ago at={latestCheckpoint.sealedAt} />
            </>
          )}
        </span>
      </div>
      <Fold title="This is the install’s own word. Check it yourself">
        <p>
          <code>mnemose record verify</code> checks every link and signature on your own machine. The install
          signs with this key:
        </p>
        <code className="typed">{publicKey}</code>
      </Fold>
    </section>
  );
}
