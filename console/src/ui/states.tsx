import type { ReactNode } from "react";
import type { Listing } from "../api/reading.ts";
import { Notice, Problem } from "./Notice.tsx";
import { Moment } from "./Time.tsx";

export function Loading() {
  return (
    <div className="skeleton" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

/** Says that there is nothing, and what to do next. */
export function Empty({ title, type, children }: { title: string; type?: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <p className="muted">{children}</p>}
      {type && <code className="typed">{type}</code>}
    </div>
  );
}

interface Reading<Data> {
  data: Data | undefined;
  error: Error | null;
  dataUpdatedAt: number;
  refetch: () => unknown;
}

/** Shows what was read. What is unknown or stale is never passed off as empty or current. */
export function Loaded<Data>({
  from,
  children,
}: {
  from: Reading<Data>;
  children: (data: Data) => ReactNode;
}) {
  const { data, error, dataUpdatedAt, refetch } = from;
  const retry = (
    <button type="button" onClick={() => refetch()}>
      Try again
    </button>
  );
  if (data === undefined) return error ? <Problem error={error} action={retry} /> : <Loading />;
  return (
    <>
      {error && (
        <Notice tone="warn" role="alert" action={retry}>
          Out of date: this is how things stood at <Moment at={new Date(dataUpdatedAt).toISOString()} />.{" "}
          {error.message}
        </Notice>
      )}
      {children(data)}
    </>
  );
}

interface ListedProps<Node> {
  from: Listing<Node>;
  empty: ReactNode;
  children: (nodes: Node[]) => ReactNode;
}

export function Listed<Node>({ from, empty, children }: ListedProps<Node>) {
  return (
    <Loaded from={from}>
      {(nodes) => (
        <>
          {nodes.length > 0 ? children(nodes) : !from.hasNextPage && empty}
          {nodes.length === 0 && from.hasNextPage && (
            <Empty title="Nothing among the latest">Older ones have not been searched yet.</Empty>
          )}
          {from.hasNextPage && (
            <button
              type="button"
              className="more"
              aria-busy={from.isFetchingNextPage}
              onClick={() => from.fetchNextPage()}
            >
              Show more
            </button>
          )}
        </>
      )}
    </Loaded>
  );
}
