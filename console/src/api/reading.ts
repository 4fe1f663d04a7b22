import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { ask, type Connection, nextCursor, type Operation } from "./gateway.ts";
import { nextWait, type Pace } from "./pace.ts";

interface Options<Data> {
  /** Without one it is read when it comes into view, and after each change that the page makes. */
  pace?: Pace;
  /** Whether it can change no more, and so needs no polling. */
  isSettled?: (data: Data) => boolean;
}

export function useReading<Data extends object, Variables>(
  operation: Operation<Data, Variables>,
  variables: NoInfer<Variables>,
  { pace, isSettled }: Options<NoInfer<Data>> = {},
) {
  return useQuery({
    queryKey: [operation.toString(), variables],
    queryFn: () => ask(operation, variables),
    refetchInterval: ({ state }) =>
      pace && !(state.data && isSettled?.(state.data)) ? nextWait(pace, state) : false,
  });
}

export type Listing<Node> = ReturnType<typeof useListing<unknown, { after?: string | null }, Node>>;

/** A list that is read a page at a time. */
export function useListing<Data, Variables extends { after?: string | null }, Node>(
  operation: Operation<Data, Variables>,
  variables: NoInfer<Variables>,
  pick: (data: Data) => Connection<Node>,
  pace?: Pace,
) {
  return useInfiniteQuery({
    queryKey: [operation.toString(), variables],
    queryFn: async ({ pageParam }) => pick(await ask(operation, { ...variables, after: pageParam })),
    initialPageParam: null as string | null,
    getNextPageParam: nextCursor,
    select: nodesOf<Node>,
    // Each round reads every page that is on show.
    refetchInterval: ({ state }) => (pace ? nextWait(pace, state) * (state.data?.pages.length ?? 1) : false),
  });
}

export function nodesOf<Node>({ pages }: { pages: Connection<Node>[] }): Node[] {
  return pages.flatMap((page) => page.nodes);
}
