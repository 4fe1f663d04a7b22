import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { ask, readHealth } from "../api/gateway.ts";
import { RegisterSelfDocument, SystemTenantDocument } from "../api/generated.ts";
import { useReading } from "../api/reading.ts";
import { signIn } from "../api/session.ts";
import { ActionForm } from "../ui/ActionForm.tsx";
import { Input } from "../ui/Field.tsx";
import { Panel } from "../ui/Page.tsx";
import { SignOutOfAccess } from "./Account.tsx";
import { HealthBadge } from "./HealthBadge.tsx";

/** The page for whoever is not let in yet. It shows what anyone may know of the install. */
export function Doorstep({ children }: { children: ReactNode }) {
  const health = useQuery({ queryKey: ["health"], queryFn: readHealth });
  const system = useReading(SystemTenantDocument, {}).data?.systemTenant;
  useEffect(() => {
    document.title = "Sign in · Mnemose";
  }, []);

  return (
    <main className="doorstep">
      <h1>
        <img src="/mark.svg" alt="" width="32" height="32" /> Mnemose
      </h1>
      {children}
      <section className="cluster muted" aria-label="This install">
        {!health.isPending && <HealthBadge health={health.error ? undefined : health.data} />}
        <span title={system?.id}>{system?.name}</span>
      </section>
    </main>
  );
}

export function SignIn() {
  return (
    <Panel title="Sign in with a token">
      <ActionForm confirm="Sign in" onSubmit={(entry) => signIn(entry("token").trim())}>
        <Input
          name="token"
          label="Token"
          type="password"
          placeholder="mnm_…"
          hint="You stay signed in for 12 hours. This browser does not keep the token."
          required
        />
      </ActionForm>
    </Panel>
  );
}

export function Visitor({ email }: { email: string }) {
  return (
    <Panel title="You belong to no tenant">
      <ActionForm
        confirm="Make a tenant"
        onSubmit={(entry) => ask(RegisterSelfDocument, { name: entry("name") })}
      >
        <p>
          Ask an admin to add <strong>{email}</strong>, or make a tenant of your own.
        </p>
        <Input
          name="name"
          label="Tenant name"
          placeholder="Your team or company"
          hint="You become its admin. This works only where self-registration is on."
          required
        />
        <SignOutOfAccess />
      </ActionForm>
    </Panel>
  );
}
