import { Card, Problem } from "./Card.tsx";
import { MemberCard } from "./MemberCard.tsx";
import { OwnTokenCard } from "./OwnTokenCard.tsx";
import { PlatformCard } from "./PlatformCard.tsx";
import { useReading } from "./reading.ts";
import { SignInCard } from "./SignInCard.tsx";
import { SignOut, SignOutOfAccess } from "./SignOut.tsx";
import { readViewer } from "./session.ts";
import { VisitorCard } from "./VisitorCard.tsx";

// The choice lives in the address, so it survives a reload and each tab has its own.
const chosenTenant = () => new URLSearchParams(location.search).get("tenant") ?? undefined;
const readInChosenTenant = () => readViewer(chosenTenant());

/** The cards that depend on who is looking. */
export function Identity({ onChange }: { onChange: () => void }) {
  const reading = useReading(readInChosenTenant);
  if (reading.state === "loading") return <p className="card aside">Loading…</p>;
  if (reading.state === "failed") {
    return (
      <Card title="Not signed in">
        <Problem>{reading.reason}</Problem>
        {chosenTenant() && <a href="/">Go to your usual tenant</a>}
      </Card>
    );
  }

  const viewer = reading.value;
  // Someone who belongs nowhere may still hold a token, as root does after a restore.
  if (!viewer?.member || !viewer.tenant) {
    return (
      <>
        {viewer?.email && <VisitorCard email={viewer.email} onRegistered={onChange} />}
        <SignInCard onSignedIn={onChange} />
      </>
    );
  }

  function choose(tenant: string) {
    history.replaceState(null, "", `?${new URLSearchParams({ tenant })}`);
    onChange();
  }

  const { email, member, tenant, tenants } = viewer;
  const canAct = tenant.status === "ACTIVE";
  return (
    <>
      <MemberCard member={member} tenant={tenant} choices={tenants} onChoose={choose}>
        {email ? <SignOutOfAccess /> : <SignOut onSignedOut={onChange} />}
      </MemberCard>
      {canAct && email && <OwnTokenCard tenant={tenant.slug} />}
      {canAct && <PlatformCard tenant={tenant.slug} />}
    </>
  );
}
