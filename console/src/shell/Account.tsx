import { useQuery } from "@tanstack/react-query";
import { ChevronsUpDown } from "lucide-react";
import { useState } from "react";
import { readOwnTenants, signOut } from "../api/session.ts";
import { ActionForm } from "../ui/ActionForm.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Select } from "../ui/Field.tsx";
import { Facts } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { useViewer } from "./viewer.ts";

/** Two tenants may share a name, but never a slug. */
const describe = ({ name, slug }: { name: string; slug: string }) =>
  name === slug ? name : `${name} (${slug})`;

export function Account() {
  const { email, member, tenant } = useViewer();
  const [isOpen, setOpen] = useState(false);
  const role = member.role.toLowerCase();
  return (
    <>
      <button type="button" className="account" aria-haspopup="dialog" onClick={() => setOpen(true)}>
        <span className="unseen">Account: </span>
        <span>
          <strong>{member.name}</strong>{" "}
          <small>
            {role} in {tenant.name}
          </small>
        </span>
        <ChevronsUpDown />
      </button>
      {isOpen && (
        <Dialog title="Account" onClose={() => setOpen(false)}>
          <Facts of={{ Name: member.name, Email: email, Role: role, Tenant: describe(tenant) }} />
          {email && <TenantChoice />}
          {email ? <SignOutOfAccess /> : <ActionForm confirm="Sign out" onSubmit={signOut} />}
        </Dialog>
      )}
    </>
  );
}

/** It loads the console afresh, so that nothing read in one tenant shows in another. */
function TenantChoice() {
  const { tenant } = useViewer();
  const tenants = useQuery({ queryKey: ["own tenants"], queryFn: readOwnTenants });
  return (
    <Loaded from={tenants}>
      {(choices) =>
        choices.length > 1 && (
          <Select
            label="Switch tenant"
            options={choices.map((choice) => [choice.slug, describe(choice)])}
            value={tenant.slug}
            onChange={({ target }) => location.assign(`?${new URLSearchParams({ tenant: target.value })}`)}
          />
        )
      }
    </Loaded>
  );
}

/** Only Access can end its own session, and it answers this path on every host that it guards. */
export const SignOutOfAccess = () => <a href="/cdn-cgi/access/logout">Sign out of Cloudflare Access</a>;
