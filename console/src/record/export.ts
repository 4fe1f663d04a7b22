import { ask, readAll } from "../api/gateway.ts";
import {
  ChainDocument,
  CheckpointsDocument,
  type ReceiptFilter,
  ReceiptsDocument,
  SealRecordDocument,
} from "../api/generated.ts";

const FORMAT = 1;

/** Told how many receipts have been read. It stops the export by throwing. */
type Progress = (receipts: number) => void;

async function readReceipts(filter: ReceiptFilter | null, onProgress: Progress) {
  let read = 0;
  const receipts = await readAll(async (after) => {
    const page = (await ask(ReceiptsDocument, { filter, newestFirst: false, after })).receipts;
    read += page.nodes.length;
    onProgress(read);
    return page;
  });
  return receipts.map(({ number, body }) => ({ type: "receipt", number, body }));
}

/** A file passes only if its last receipt is sealed. Tells whether all of the first `wanted` are. */
async function seal(wanted: number, sealed: number): Promise<boolean> {
  if (sealed >= wanted) return true;
  const { sealedThrough } = (await ask(SealRecordDocument, {})).sealRecord;
  return sealedThrough > sealed && seal(wanted, sealedThrough);
}

/** The whole record, as `mnemose record verify` reads it. */
async function readRecord(onProgress: Progress): Promise<object[]> {
  const { tenantId, publicKey, ...chain } = (await ask(ChainDocument, {})).record;
  const isSealed = await seal(chain.receipts, chain.sealedThrough);
  // Checkpoints come first, so that none covers a receipt that was written after the reading.
  const checkpoints = await readAll(async (after) => (await ask(CheckpointsDocument, { after })).checkpoints);
  // What was written since the export began is left out; what could not be sealed is not.
  const last = isSealed ? (checkpoints.at(-1)?.number ?? 0) : Number.POSITIVE_INFINITY;
  const receipts = (await readReceipts(null, onProgress)).filter(({ number }) => number <= last);
  const seals = checkpoints.map(({ document }) => ({ type: "checkpoint", ...JSON.parse(document) }));
  const exportedAt = new Date().toISOString();
  return [
    {
      type: "header",
      format: FORMAT,
      install: location.origin,
      tenantId,
      publicKey,
      exportedAt,
      withEvidence: false,
    },
    // The sort is stable, so a checkpoint follows the last receipt that it covers.
    ...[...receipts, ...seals].sort((one, other) => one.number - other.number),
    { type: "end", receipts: receipts.length },
  ];
}

/** Saves JSON lines: the whole record, or the receipts that match. */
export async function download(filter: ReceiptFilter | null, onProgress: Progress) {
  const lines = await (filter ? readReceipts(filter, onProgress) : readRecord(onProgress));
  const file = new Blob(lines.map((line) => `${JSON.stringify(line)}\n`));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = filter ? "receipts.jsonl" : "record.jsonl";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
