import { Link } from "@tanstack/react-router";
import { useVirtualizer } from "@tanstack/react-virtual";
import { memo, useEffect, useRef, useState } from "react";
import type { ReceiptFragment } from "../api/generated.ts";
import { Json } from "../ui/Code.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Moment } from "../ui/Time.tsx";
import { visible } from "../ui/words.ts";
import { contentOf } from "./receipt.ts";

const ROW_HEIGHT = 52;
const rowHeight = () => ROW_HEIGHT;
const ROWS_AHEAD = 40;

interface Props {
  receipts: ReceiptFragment[];
  hasMore: boolean;
  isPaused: boolean;
  /** Absent while more cannot be asked for. */
  readMore: (() => void) | undefined;
}

/** Only the rows in view are in the document, however many have been read. */
export function ReceiptList({ receipts, hasMore, isPaused, readMore }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [opened, setOpened] = useState<ReceiptFragment>();
  const rows = useVirtualizer({
    count: receipts.length,
    getScrollElement: () => scroller.current,
    estimateSize: rowHeight,
    overscan: 8,
  });
  const inView = rows.getVirtualItems();
  const lastInView = inView.at(-1)?.index ?? 0;
  useEffect(() => {
    if (lastInView >= receipts.length - ROWS_AHEAD) readMore?.();
  }, [lastInView, receipts, readMore]);

  return (
    <div ref={scroller} className="scroller">
      <ol aria-label="Receipts" style={{ height: rows.getTotalSize() }}>
        {inView.map(({ index, start }) => {
          const receipt = receipts[index];
          return (
            receipt && (
              <li
                key={receipt.number}
                aria-posinset={index + 1}
                aria-setsize={hasMore ? -1 : receipts.length}
                style={{ height: ROW_HEIGHT, top: start }}
              >
                <Row receipt={receipt} onOpen={setOpened} />
              </li>
            )
          );
        })}
      </ol>
      {hasMore && !isPaused && <small className="more">Reading on…</small>}
      {opened && (
        <Dialog title={`Receipt ${opened.number}`} onClose={() => setOpened(undefined)}>
          <p className="quoted">{visible(opened.summary)}</p>
          {opened.commandId && (
            <Link to="/commands/$id" params={{ id: opened.commandId }}>
              Open its command
            </Link>
          )}
          <Json value={contentOf(opened)} />
        </Dialog>
      )}
    </div>
  );
}

interface RowProps {
  receipt: ReceiptFragment;
  onOpen: (receipt: ReceiptFragment) => void;
}

const Row = memo(({ receipt, onOpen }: RowProps) => (
  <button type="button" className="row" aria-haspopup="dialog" onClick={() => onOpen(receipt)}>
    <span className="clipped">{visible(receipt.summary)}</span>
    <small>{receipt.number.toLocaleString("en")}</small>
    <small className="clipped">
      <Moment at={receipt.at} /> · {receipt.kind}
      {receipt.commandId && ` · command ${receipt.commandId.slice(-8)}`}
    </small>
  </button>
));
