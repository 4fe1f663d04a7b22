import { ask } from "../api/gateway.ts";
import {
  ArtifactsDocument,
  type ArtifactsQuery,
  CloudProjectsDocument,
  DelegateCloudProjectDocument,
  DisableArtifactDocument,
  EnableArtifactDocument,
  InstallArtifactDocument,
  RevokeCloudProjectDocument,
  UninstallArtifactDocument,
} from "../api/generated.ts";
import { useListing } from "../api/reading.ts";
import { useMay } from "../shell/viewer.ts";
import { Action } from "../ui/Action.tsx";
import { Badge } from "../ui/Badge.tsx";
import { Input, Select } from "../ui/Field.tsx";
import { Panel } from "../ui/Page.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { Table } from "../ui/Table.tsx";
import { Ago } from "../ui/Time.tsx";
import { labelOf, visible } from "../ui/words.ts";
import { Issuer } from "./Issuer.tsx";

type Artifact = ArtifactsQuery["artifacts"]["nodes"][number];

export function Providers() {
  const artifacts = useListing(ArtifactsDocument, {}, (data) => data.artifacts);
  const isAdmin = useMay("ADMINISTER");
  const enabled = artifacts.data
    ?.filter(({ status }) => status === "ENABLED")
    .map(({ provider }) => provider);
  return (
    <>
      <Panel title="Marketplace" lead="The cloud providers that this tenant can install.">
        <Listed from={artifacts} empty={<Empty title="The marketplace is empty" type="mnemose install" />}>
          {(rows) => (
            <Table
              rows={rows}
              keyOf={({ key }) => key}
              columns={{
                name: ({ name }) => visible(name),
                offers: ({ description }) => visible(description),
                status: ({ status }) => (
                  <Badge tone={status === "ENABLED" ? "good" : "plain"}>{labelOf(status)}</Badge>
                ),
              }}
              actions={isAdmin && changes}
            />
          )}
        </Listed>
      </Panel>
      <CloudProjects providers={[...new Set(enabled)]} />
      <Issuer />
    </>
  );
}

function changes({ key, name, status, protected: isProtected }: Artifact) {
  const offers: Record<string, false | (() => Promise<unknown>)> = {
    Install: status === "NOT_INSTALLED" && (() => ask(InstallArtifactDocument, { key })),
    Enable: status === "DISABLED" && (() => ask(EnableArtifactDocument, { key })),
    Disable: status === "ENABLED" && !isProtected && (() => ask(DisableArtifactDocument, { key })),
    Uninstall: status !== "NOT_INSTALLED" && !isProtected && (() => ask(UninstallArtifactDocument, { key })),
  };
  return Object.entries(offers).map(
    ([label, change]) =>
      change && (
        <Action
          key={label}
          label={label}
          look="quiet"
          title={`${label} ${visible(name)}?`}
          onSubmit={change}
        />
      ),
  );
}

function CloudProjects({ providers }: { providers: string[] }) {
  const projects = useListing(CloudProjectsDocument, {}, (data) => data.cloudProjects);
  const isAdmin = useMay("ADMINISTER");
  const delegate = (
    <Action
      label="Delegate a project"
      title="Delegate a cloud project"
      confirm="Delegate"
      onSubmit={(entry) =>
        ask(DelegateCloudProjectDocument, {
          provider: entry("provider"),
          projectId: entry("project"),
          actAs: entry("actAs") || null,
          identityProvider: entry("identityProvider") || null,
        })
      }
    >
      <Select name="provider" label="Provider" options={providers.map((provider) => [provider, provider])} />
      <Input name="project" label="Project or account id" required />
      <Input name="actAs" label="AWS role or GCP service account" hint="Whom operations act as there." />
      <Input
        name="identityProvider"
        label="GCP identity provider"
        hint="The resource name of the workload identity pool’s provider."
      />
    </Action>
  );
  const revoke = ({ id, projectId }: { id: string; projectId: string }) => (
    <Action
      label="Revoke"
      look="quiet"
      title={`End the delegation of ${visible(projectId)}?`}
      isDangerous
      onSubmit={() => ask(RevokeCloudProjectDocument, { id })}
    />
  );
  const empty = (
    <Empty title="No project is delegated">
      An admin enables its provider above, then delegates it here.
    </Empty>
  );
  return (
    <Panel title="Cloud projects" actions={isAdmin && providers.length > 0 && delegate}>
      <Listed from={projects} empty={empty}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ id }) => id}
            columns={{
              project: ({ projectId }) => visible(projectId),
              provider: ({ provider }) => provider,
              "acts as": ({ actAs, identityProvider }) =>
                actAs ?? identityProvider ?? "Nobody: it is only a record",
              delegated: ({ createdAt }) => <Ago at={createdAt} />,
            }}
            actions={isAdmin && revoke}
          />
        )}
      </Listed>
    </Panel>
  );
}
