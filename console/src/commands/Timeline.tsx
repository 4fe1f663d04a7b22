import { Link } from "@tanstack/react-router";
import type { CommandDetailFragment, CommandState, ReceiptFragment } from "../api/generated.ts";
import { contentOf } from "../record/receipt.ts";
import { Fold, Json } from "../ui/Code.tsx";
import { Panel } from "../ui/Page.tsx";
import { Moment } from "../ui/Time.tsx";
import { visible } from "../ui/words.ts";
import { AWAITED, TONES } from "./states.tsx";

interface Props {
  command: CommandDetailFragment;
  receipts: ReceiptFragment[];
  isPartial: boolean;
}

/** Every entry is a receipt, so the timeline says nothing that the record does not. */
export function Timeline({ command, receipts, isPartial }: Props) {
  const awaited = AWAITED[command.state];
  const inRecord = (
    <Link to="/record" search={{ command: command.id }}>
      {isPartial ? "The later steps are in the record" : "In the record"}
    </Link>
  );
  return (
    <Panel title="Timeline" actions={inRecord}>
      <ol className="timeline">
        {receipts.map((receipt) => {
          const content = contentOf(receipt);
          const tone = TONES[content.state as CommandState];
          return (
            <li key={receipt.number} data-tone={tone === "good" || tone === "bad" ? tone : "plain"}>
              <p>{visible(receipt.summary)}</p>
              <Fold
                title={
                  <>
                    <Moment at={receipt.at} /> · Receipt {receipt.number}
                  </>
                }
              >
                <Json value={content} />
              </Fold>
            </li>
          );
        })}
        {awaited && (
          <li data-tone={TONES[command.state]} className="awaited">
            {awaited}…
          </li>
        )}
      </ol>
    </Panel>
  );
}
