import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { cache, viewerQuery } from "../api/cache.ts";
import { chosenTenant, hasCode } from "../api/gateway.ts";
import { Problem } from "../ui/Notice.tsx";
import { Loading } from "../ui/states.tsx";
import { Doorstep, SignIn, Visitor } from "./Doorstep.tsx";
import { Shell } from "./Shell.tsx";
import { ViewerContext } from "./viewer.ts";

/** Stands before every page. Signing in happens at the page's own address, so a link is not lost. */
export function Entrance() {
  const { data: viewer, error, refetch } = useQuery(viewerQuery);

  const memberId = viewer?.member?.id;
  const shownTo = useRef(memberId);
  useEffect(() => {
    // What one member has read is not for the next.
    if (!memberId) cache.removeQueries({ type: "inactive" });
    else if (shownTo.current && shownTo.current !== memberId) {
      cache.resetQueries({ predicate: ({ queryKey }) => queryKey[0] !== viewerQuery.queryKey[0] });
    }
    shownTo.current = memberId;
  }, [memberId]);

  if (viewer === undefined && !error) return <Loading />;
  if (viewer === undefined || hasCode(error, "FORBIDDEN")) {
    return (
      <Doorstep>
        <Problem error={error} />
        <button type="button" onClick={() => refetch()}>
          Try again
        </button>
        {chosenTenant() && <a href="/">Go to your usual tenant</a>}
      </Doorstep>
    );
  }

  // Someone who belongs nowhere may still hold a token, as root does after a restore.
  if (!viewer?.member || !viewer.tenant) {
    return (
      <Doorstep>
        {viewer?.email && <Visitor email={viewer.email} />}
        <SignIn />
      </Doorstep>
    );
  }

  return (
    <ViewerContext value={{ ...viewer, member: viewer.member, tenant: viewer.tenant }}>
      <Shell key={memberId} />
    </ViewerContext>
  );
}
