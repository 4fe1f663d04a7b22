import type { ReactNode } from "react";
import { Card } from "./Card.tsx";
import type { Member, OwnTenant, TenantName } from "./session.ts";

interface Props {
  member: Member;
  tenant: OwnTenant;
  choices: TenantName[];
  onChoose: (slug: string) => void;
  children: ReactNode;
}

export function MemberCard({ member, tenant, choices, onChoose, children }: Props) {
  return (
    <Card title="Signed in">
      {tenant.status === "SUSPENDED" && (
        <p className="notice">
          This tenant is suspended. Nobody can act in it until a system admin reactivates it.
        </p>
      )}
      {tenant.frozen && (
        <p className="notice">
          This tenant is frozen. Commands that change things are stopped until an admin unfreezes it.
        </p>
      )}
      <dl>
        <div>
          <dt>Name</dt>
          <dd>{member.name}</dd>
        </div>
        <div>
          <dt>Role</dt>
          <dd>{member.role.toLowerCase()}</dd>
        </div>
        <div>
          <dt>Tenant</dt>
          <dd>
            {choices.length > 1 ? (
              <select
                aria-label="Tenant"
                value={tenant.slug}
                onChange={(event) => onChoose(event.target.value)}
              >
                {choices.map((choice) => (
                  <option key={choice.slug} value={choice.slug}>
                    {describe(choice)}
                  </option>
                ))}
              </select>
            ) : (
              describe(tenant)
            )}
          </dd>
        </div>
      </dl>
      {children}
    </Card>
  );
}

/** Two tenants may share a name, but never a slug. */
function describe({ name, slug }: TenantName) {
  return name === slug ? name : `${name} (${slug})`;
}
