import { Link, useParams } from "@tanstack/react-router";
import type { ComponentType } from "react";
import type { Permission } from "../api/generated.ts";
import { useViewer } from "../shell/viewer.ts";
import { Page } from "../ui/Page.tsx";
import { Empty } from "../ui/states.tsx";
import { DeadLetters } from "./DeadLetters.tsx";
import { Flags } from "./Flags.tsx";
import { Freeze } from "./Freeze.tsx";
import { InstallReport } from "./InstallReport.tsx";
import { Members } from "./Members.tsx";
import { Providers } from "./Providers.tsx";
import { Secrets } from "./Secrets.tsx";
import { Tenants } from "./Tenants.tsx";
import { Tokens } from "./Tokens.tsx";

const SECTIONS: { section: string; label: string; Content: ComponentType; needs?: Permission }[] = [
  { section: "members", label: "Members", Content: Members },
  { section: "tokens", label: "Tokens", Content: Tokens },
  { section: "secrets", label: "Secrets", Content: Secrets },
  { section: "flags", label: "Feature flags", Content: Flags },
  { section: "providers", label: "Providers", Content: Providers },
  { section: "tenants", label: "Tenants", Content: Tenants, needs: "ADMINISTER_SYSTEM" },
  { section: "freeze", label: "Freeze", Content: Freeze },
  { section: "dead-letters", label: "Dead letters", Content: DeadLetters },
  { section: "install", label: "Install report", Content: InstallReport, needs: "READ_SYSTEM" },
];

export function SettingsPage() {
  const { permissions } = useViewer();
  const params = useParams({ strict: false });
  const offered = SECTIONS.filter(({ needs }) => !needs || permissions.includes(needs));
  const current = offered.find(({ section }) => section === params.section);
  return (
    <Page title="Settings">
      <nav className="tabs" aria-label="Settings">
        {offered.map(({ section, label }) => (
          <Link key={section} to="/settings/$section" params={{ section }}>
            {label}
          </Link>
        ))}
      </nav>
      {current ? (
        <current.Content />
      ) : (
        <div className="panel">
          <Empty title="Your role has no such settings">Pick one of the sections above.</Empty>
        </div>
      )}
    </Page>
  );
}
