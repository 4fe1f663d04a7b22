import { ask } from "../api/gateway.ts";
import {
  AppointTenantAdminDocument,
  CreateTenantDocument,
  TenantsDocument,
  type TenantsQuery,
  type TenantTier,
  UpdateTenantDocument,
} from "../api/generated.ts";
import { useListing } from "../api/reading.ts";
import { useViewer } from "../shell/viewer.ts";
import { Action } from "../ui/Action.tsx";
import { Badge } from "../ui/Badge.tsx";
import { Input, Select } from "../ui/Field.tsx";
import { Panel } from "../ui/Page.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { Table } from "../ui/Table.tsx";
import { labelOf, visible } from "../ui/words.ts";

type Tenant = TenantsQuery["tenants"]["nodes"][number];

const TIERS = (["FREE", "TEAM", "ENTERPRISE"] satisfies TenantTier[]).map(
  (tier) => [tier, labelOf(tier)] as const,
);

export function Tenants() {
  const tenants = useListing(TenantsDocument, {}, (data) => data.tenants);
  const create = (
    <Action
      label="Make a tenant"
      title="Make a tenant"
      onSubmit={(entry) =>
        ask(CreateTenantDocument, {
          input: { slug: entry("slug"), name: entry("name") || null, tier: entry("tier") as TenantTier },
        })
      }
    >
      <p>It starts with no members. Appoint its admin next.</p>
      <Input
        name="slug"
        label="Slug"
        hint="Lower-case letters, digits, dots, dashes and underscores."
        maxLength={64}
        required
      />
      <Input name="name" label="Name" hint="Optional." />
      <Select name="tier" label="Tier" options={TIERS} />
    </Action>
  );
  return (
    <Panel title="Tenants" lead="Each has its own members, catalog and record." actions={create}>
      <Listed from={tenants} empty={<Empty title="No tenants" />}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ id }) => id}
            columns={{
              name: ({ name }) => visible(name),
              slug: ({ slug }) => <code>{slug}</code>,
              tier: ({ tier }) => labelOf(tier),
              status: (tenant) => <Standing {...tenant} />,
            }}
            actions={(tenant) => <Changes {...tenant} />}
          />
        )}
      </Listed>
    </Panel>
  );
}

function Standing({ status, frozen }: Tenant) {
  if (status === "SUSPENDED") return <Badge tone="bad">Suspended</Badge>;
  return frozen ? <Badge tone="warn">Frozen</Badge> : <Badge tone="good">Active</Badge>;
}

function Changes({ id: tenant, slug, name, tier, status }: Tenant) {
  const isSystem = useViewer().tenant.slug === slug;
  const isActive = status === "ACTIVE";
  const turn = isActive ? "Suspend" : "Reactivate";
  return (
    <>
      <Action
        label="Edit"
        look="quiet"
        title={`Edit ${slug}`}
        confirm="Save"
        onSubmit={(entry) =>
          ask(UpdateTenantDocument, {
            tenant,
            input: { name: entry("name"), tier: entry("tier") as TenantTier },
          })
        }
      >
        <Input name="name" label="Name" defaultValue={name} required />
        <Select name="tier" label="Tier" options={TIERS} defaultValue={tier} />
      </Action>
      {!isSystem && (
        <>
          <Action
            label="Appoint"
            look="quiet"
            title={`Appoint the admin of ${slug}`}
            onSubmit={(entry) => ask(AppointTenantAdminDocument, { tenant, email: entry("email") })}
          >
            <Input
              name="email"
              label="Email"
              hint="This works only while the tenant has no admin who can sign in."
              required
            />
          </Action>
          <Action
            key={turn}
            label={turn}
            look="quiet"
            title={`${turn} ${slug}?`}
            isDangerous={isActive}
            onSubmit={() =>
              ask(UpdateTenantDocument, { tenant, input: { status: isActive ? "SUSPENDED" : "ACTIVE" } })
            }
          >
            {isActive && <p>Its members can then do nothing, and its waiting commands are refused.</p>}
          </Action>
        </>
      )}
    </>
  );
}
