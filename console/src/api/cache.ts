import { QueryCache, QueryClient, queryOptions } from "@tanstack/react-query";
import { GatewayError, hasCode } from "./gateway.ts";
import { SLOW } from "./pace.ts";
import { readViewer } from "./session.ts";

export const viewerQuery = queryOptions({
  queryKey: ["viewer"],
  queryFn: readViewer,
  refetchInterval: ({ state }) => (state.data ? SLOW.slowest : false),
});

/** These mean that the caller is no longer who the page takes them for. */
const CHANGES_OF_STANDING = ["UNAUTHENTICATED", "FORBIDDEN", "TENANT_SUSPENDED"];

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error) {
      // Asking again about someone who has already been turned away would never end.
      const viewer = cache.getQueryState(viewerQuery.queryKey);
      if (viewer?.data && !viewer.error && CHANGES_OF_STANDING.some((code) => hasCode(error, code))) {
        cache.invalidateQueries(viewerQuery, { cancelRefetch: false });
      }
    },
  }),
  defaultOptions: {
    queries: {
      // Offline, a request must fail, so that the page can say that it is stale.
      networkMode: "always",
      refetchOnReconnect: true,
      refetchIntervalInBackground: false,
      retry: (failures, error) => failures < 1 && !(error instanceof GatewayError),
    },
  },
});

/** Reads again whatever is on show. */
export async function refresh(): Promise<void> {
  // A first read that is still under way may be older than the change, and would pass for the new one.
  await cache.cancelQueries({ predicate: ({ state }) => state.data === undefined });
  await cache.invalidateQueries();
}
