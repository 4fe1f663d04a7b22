import { useInfiniteQuery } from "@tanstack/react-query";
import { getRouteApi, Link, useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { ask, nextCursor } from "../api/gateway.ts";
import {
  ChainDocument,
  type ReceiptFilter,
  type ReceiptFragment,
  ReceiptsDocument,
} from "../api/generated.ts";
import { STEADY } from "../api/pace.ts";
import { nodesOf, useReading } from "../api/reading.ts";
import { useMay } from "../shell/viewer.ts";
import { Input } from "../ui/Field.tsx";
import { Filters } from "../ui/Filters.tsx";
import { Problem } from "../ui/Notice.tsx";
import { Page } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { count } from "../ui/words.ts";
import { Export, FileReceipt } from "./actions.tsx";
import { Chain } from "./Chain.tsx";
import { ReceiptList } from "./ReceiptList.tsx";

const route = getRouteApi("/signed-in/record");

const COMMON_KINDS = ["request", "approve", "reject", "license", "verify", "fail", "apply-catalog", "freeze"];

/** The start of a day where the reader is. What is no date goes to the gateway as it is, to be refused. */
function midnight(date: string | undefined, daysLater = 0) {
  if (!date) return null;
  const moment = new Date(`${date}T00:00`);
  moment.setDate(moment.getDate() + daysLater);
  return moment.toJSON() ?? date;
}

export function RecordPage() {
  const { text, kind, actor, from, to, command } = route.useSearch();
  const navigate = useNavigate();
  const mayFile = useMay("APPROVE");
  const chain = useReading(ChainDocument, {}, { pace: STEADY });
  // A new round reads the list from its start.
  const [round, setRound] = useState(0);
  const restart = () => setRound(round + 1);

  const asked: ReceiptFilter = {
    text: text || null,
    kind: kind || null,
    actor: actor || null,
    commandId: command || null,
    since: midnight(from),
    until: midnight(to, 1),
  };
  const filter = Object.values(asked).some(Boolean) ? asked : null;

  return (
    <div className="tall">
      <Page
        title="Record"
        actions={
          <>
            {mayFile && <FileReceipt onFiled={restart} />}
            <Export filter={filter} />
          </>
        }
      >
        <Loaded from={chain}>{(data) => <Chain {...data} />}</Loaded>
        <Filters
          values={{ text, kind, actor, from, to }}
          onChange={(search) => {
            restart();
            navigate({ to: "/record", search: { ...search, command } });
          }}
        >
          <Input name="text" label="Containing" type="search" maxLength={200} />
          <Input name="kind" label="Kind" list="kinds" />
          <Input name="actor" label="Who" />
          <Input name="from" label="From" type="date" />
          <Input name="to" label="To" type="date" />
        </Filters>
        <datalist id="kinds">
          {COMMON_KINDS.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        {command && (
          <small>
            Only the receipts of one command. <Link to="/record">Show all</Link>
          </small>
        )}
        <Results
          key={JSON.stringify([filter, round])}
          round={round}
          filter={filter}
          total={chain.data?.record.receipts ?? 0}
          onRestart={restart}
        />
      </Page>
    </div>
  );
}

interface ResultsProps {
  filter: ReceiptFilter | null;
  round: number;
  total: number;
  onRestart: () => void;
}

/** A search reads on by itself only so far, since every page costs the install rows of its daily allowance. */
const PAGES_UNASKED = 100;

const withPageCount = (read: Parameters<typeof nodesOf<ReceiptFragment>>[0]) => ({
  receipts: nodesOf(read),
  pages: read.pages.length,
});

function Results({ filter, round, total, onRestart }: ResultsProps) {
  const list = useInfiniteQuery({
    queryKey: ["receipts", filter, round],
    queryFn: async ({ pageParam }) =>
      (await ask(ReceiptsDocument, { filter, newestFirst: true, after: pageParam })).receipts,
    initialPageParam: null as string | null,
    getNextPageParam: nextCursor,
    select: withPageCount,
    // Receipts never change, so the pages are neither read again nor compared, nor kept after the visit.
    staleTime: "static",
    structuralSharing: false,
    gcTime: 0,
  });
  const { data, hasNextPage, isFetching, error, fetchNextPage } = list;
  const newer = data && !filter ? total - (data.receipts[0]?.number ?? 0) : 0;
  const isPaused = Boolean(filter && data && data.pages % PAGES_UNASKED === 0) && hasNextPage && !isFetching;
  const readMore = () => fetchNextPage({ cancelRefetch: false });
  const retry = (
    <button type="button" onClick={readMore}>
      Try again
    </button>
  );

  return (
    <div className="panel results">
      {newer > 0 && (
        <button type="button" className="more" onClick={onRestart}>
          Show {count(newer, "new receipt")}
        </button>
      )}
      <Loaded from={{ ...list, error: data ? null : error }}>
        {({ receipts }) =>
          receipts.length > 0 || hasNextPage ? (
            <ReceiptList
              receipts={receipts}
              hasMore={hasNextPage}
              isPaused={isPaused}
              readMore={hasNextPage && !isFetching && !error && !isPaused ? readMore : undefined}
            />
          ) : filter ? (
            <Empty title="No receipt matches">
              A kind or a name must match in full. <Link to="/record">Clear the filters</Link> to see them
              all.
            </Empty>
          ) : (
            <Empty title="The record is empty" type="mnemose run system.ping">
              Every decision leaves a receipt here.
            </Empty>
          )
        }
      </Loaded>
      {isPaused && (
        <button type="button" className="more" onClick={readMore}>
          Search older receipts
        </button>
      )}
      {data && <Problem error={error} action={retry} />}
    </div>
  );
}
