/** How Workers appear in replies. No view holds the value of a secret. */
import type { Binding } from "../account/bindings.ts";
import { sha256 } from "../account/code.ts";
import { type Deployment, liveVersion, type Script, type Version } from "../account/model.ts";

const AUTHOR = "local@localhost";

function bindingView(binding: Binding) {
  if (binding.type === "secret_text") return { type: binding.type, name: binding.name };
  return binding.type === "d1" ? { ...binding, id: binding.database_id } : binding;
}

function etag({ modules }: Version): string {
  return sha256(JSON.stringify(modules));
}

export function scriptSettingsView({ settings }: Script) {
  return { tags: [], logpush: false, tail_consumers: [], ...settings };
}

export function scriptView(script: Script) {
  const version = liveVersion(script);
  return {
    ...scriptSettingsView(script),
    id: script.name,
    tag: script.tag,
    etag: etag(version),
    created_on: script.created_on,
    modified_on: script.deployments[0]?.created_on,
    last_deployed_from: script.deployments[0]?.source,
    // Despite its name this is the version's id, without dashes.
    deployment_id: version.id.replaceAll("-", ""),
    handlers: version.handlers,
    compatibility_date: version.compatibility_date,
    compatibility_flags: version.compatibility_flags,
    has_modules: true,
    has_assets: version.assets !== undefined,
    usage_model: "standard",
  };
}

export function settingsView(script: Script) {
  const { bindings, compatibility_date, compatibility_flags, annotations } = liveVersion(script);
  return {
    ...scriptSettingsView(script),
    bindings: bindings.map(bindingView),
    compatibility_date,
    compatibility_flags,
    annotations,
    usage_model: "standard",
  };
}

export function secretViews(script: Script) {
  return liveVersion(script)
    .bindings.filter(({ type }) => type === "secret_text")
    .map(bindingView);
}

export function versionSummary({ id, number, created_on, source, annotations }: Version) {
  return {
    id,
    number,
    annotations,
    metadata: { created_on, modified_on: created_on, source, author_email: AUTHOR },
  };
}

export function versionView(version: Version) {
  const { handlers, source, compatibility_date, compatibility_flags, bindings } = version;
  return {
    ...versionSummary(version),
    resources: {
      bindings: bindings.map(bindingView),
      script: { etag: etag(version), handlers, last_deployed_from: source },
      script_runtime: { compatibility_date, compatibility_flags, usage_model: "standard" },
    },
  };
}

export function deploymentView({ version_id, ...deployment }: Deployment) {
  return {
    ...deployment,
    author_email: AUTHOR,
    strategy: "percentage",
    versions: [{ version_id, percentage: 100 }],
  };
}
