import { Link, Outlet, useRouter } from "@tanstack/react-router";
import { useEffect, useRef } from "react";
import { announce, useFailure } from "../api/failure.ts";
import { needsPerson } from "../incidents/standing.ts";
import { useAttention } from "../overview/attention.ts";
import { Notice, Problem } from "../ui/Notice.tsx";
import { Page } from "../ui/Page.tsx";
import { Account } from "./Account.tsx";
import { PLACES } from "./places.ts";
import { Shortcuts } from "./Shortcuts.tsx";
import { useViewer } from "./viewer.ts";

export function Shell() {
  const { tenant } = useViewer();
  const isActive = tenant.status === "ACTIVE";
  const main = useRef<HTMLElement>(null);
  const router = useRouter();
  useEffect(
    () =>
      // As after a page load, the keyboard and a screen reader start from the new page.
      router.subscribe("onResolved", ({ fromLocation, pathChanged }) => {
        if (fromLocation && pathChanged) main.current?.focus({ preventScroll: true });
      }),
    [router],
  );

  return (
    <div className="shell">
      <header className="sidebar">
        <button type="button" className="skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <span className="brand">
          <img src="/mark.svg" alt="" width="22" height="22" /> Mnemose
        </span>
        {isActive && <Navigation />}
        {isActive && <Shortcuts />}
        <Account />
      </header>
      <main ref={main} tabIndex={-1}>
        {isActive && tenant.frozen && (
          <Notice tone="warn" role="status">
            This tenant is frozen. Commands that change things are stopped until an admin{" "}
            <Link to="/settings/$section" params={{ section: "freeze" }}>
              unfreezes it
            </Link>
            .
          </Notice>
        )}
        {isActive ? (
          <Outlet />
        ) : (
          <Page
            title="This tenant is suspended"
            lead="Nobody can act in it until a system admin reactivates it."
          />
        )}
        <LostFailure />
      </main>
    </div>
  );
}

function LostFailure() {
  const failure = useFailure();
  useEffect(() => () => announce(undefined), []);
  const dismiss = (
    <button type="button" onClick={() => announce(undefined)}>
      Dismiss
    </button>
  );
  return (
    Boolean(failure) && (
      <div className="toast">
        <Problem error={failure} action={dismiss} />
      </div>
    )
  );
}

function Navigation() {
  return (
    <nav aria-label="Pages">
      {PLACES.map(({ to, label, Icon }) => (
        <Link key={to} to={to} activeOptions={{ exact: to === "/", includeSearch: false }}>
          <Icon />
          {label}
          {to === "/approvals" && <WaitingCount />}
          {to === "/incidents" && <IncidentCount />}
        </Link>
      ))}
    </nav>
  );
}

function WaitingCount() {
  const { data, error } = useAttention();
  if (error) return <span className="count">?</span>;
  if (!data) return null;
  const proposals = data.proposals.nodes.filter((proposal) => !proposal.countersignedBy);
  const total = data.waiting.nodes.length + proposals.length;
  const more = data.waiting.pageInfo.hasNextPage ? "+" : "";
  return total > 0 && <span className="count">{`${total}${more}`}</span>;
}

function IncidentCount() {
  const { data, error } = useAttention();
  if (error) return <span className="count">?</span>;
  if (!data) return null;
  const total = data.incidents.nodes.filter(needsPerson).length;
  const more = data.incidents.pageInfo.hasNextPage ? "+" : "";
  return (total > 0 || more) && <span className="count">{`${total}${more}`}</span>;
}
