import { useEffect, useRef, useState } from "react";
import { ask } from "../api/gateway.ts";
import { FileReceiptDocument, type ReceiptFilter } from "../api/generated.ts";
import { Action } from "../ui/Action.tsx";
import { Input, Reason } from "../ui/Field.tsx";
import { count } from "../ui/words.ts";
import { download } from "./export.ts";

export function Export({ filter }: { filter: ReceiptFilter | null }) {
  const [read, setRead] = useState(0);
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);

  return (
    <Action
      label="Export"
      confirm="Download"
      title={filter ? "Export the receipts that match" : "Export the record"}
      onClose={() => {
        running.current?.abort();
        setRead(0);
      }}
      onSubmit={() => {
        running.current = new AbortController();
        const { signal } = running.current;
        return download(filter, (receipts) => {
          signal.throwIfAborted();
          setRead(receipts);
        });
      }}
    >
      {filter ? (
        <p>A selection is only for reading. Clear the filters to export a record that can be verified.</p>
      ) : (
        <p>
          The file has every receipt and checkpoint. <code>mnemose record verify FILE --key KEY</code> checks
          it, given the key that <code>mnemose record key</code> prints. To include the evidence too, use{" "}
          <code>mnemose record export</code>.
        </p>
      )}
      {read > 0 && <small>{count(read, "receipt")} so far…</small>}
    </Action>
  );
}

export function FileReceipt({ onFiled }: { onFiled: () => void }) {
  return (
    <Action
      label="File a receipt"
      confirm="Put on record"
      title="Record a change made by hand"
      onSubmit={(entry) =>
        ask(FileReceiptDocument, {
          input: {
            summary: entry("summary"),
            target: entry("target") || null,
            reason: entry("reason") || null,
          },
        }).then(onFiled)
      }
    >
      <Input
        name="summary"
        label="What was done"
        hint="It cannot be edited or removed afterwards."
        required
        maxLength={500}
      />
      <Input name="target" label="Target" hint="Optional. It need not be in the catalog." />
      <Reason />
    </Action>
  );
}
