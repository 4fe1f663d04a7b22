import type { ReactNode } from "react";
import { hasCode } from "../api/gateway.ts";
import { Page } from "../ui/Page.tsx";
import { Empty } from "../ui/states.tsx";

/** An id that is not well formed names nothing, too. */
export const isMissing = (error: unknown) => hasCode(error, "NOT_FOUND") || hasCode(error, "BAD_INPUT");

export function NoSuch({ thing, above }: { thing: string; above: ReactNode }) {
  return (
    <Page title={`No such ${thing}`} above={above}>
      <div className="panel">
        <Empty title={`This tenant has no ${thing} with that id`}>
          Check the link. If you belong to other tenants, switch to the right one under your name.
        </Empty>
      </div>
    </Page>
  );
}
