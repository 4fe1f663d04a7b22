/** What `account.json` holds. Fields in snake case are Cloudflare's own and are served as they are. */
import type { Binding } from "./bindings.ts";

export const FORMAT = 1;

export interface AccountState {
  format: typeof FORMAT;
  id: string;
  rootToken: Token;
  tokens: Token[];
  features: { r2: boolean; workersSubdomain: boolean; zeroTrust: boolean };
  apiPort?: number;
  origins: { hostname: string; port: number }[];
  /** How many stores of each kind were ever handed out. */
  storeCounts: Record<StoreKind, number>;
  databases: Database[];
  namespaces: Namespace[];
  buckets: Bucket[];
  queues: Queue[];
  scripts: Script[];
  zones: Zone[];
  domains: CustomDomain[];
  accessApps: AccessApp[];
  accessPolicies: AccessPolicy[];
}

export interface Token {
  id: string;
  value: string;
  kind: "user" | "account";
  status: "active" | "disabled" | "expired";
  permissions: string[];
}

export type StoreKind = "d1" | "kv" | "r2";

/** Where Miniflare keeps one resource's data. A store is never reused, so a recreated resource is empty. */
export type Store = `${StoreKind}-${number}`;

export interface Database {
  store: Store;
  uuid: string;
  name: string;
  created_at: string;
}

export interface Namespace {
  store: Store;
  id: string;
  title: string;
}

export interface Bucket {
  store: Store;
  name: string;
  creation_date: string;
  location: string;
  storage_class: string;
}

export interface Queue {
  queue_id: string;
  queue_name: string;
  created_on: string;
  modified_on: string;
  settings: { delivery_delay: number; delivery_paused: boolean; message_retention_period: number };
  consumer?: Consumer;
}

export interface Consumer {
  consumer_id: string;
  created_on: string;
  script_name: string;
  dead_letter_queue?: string;
  settings: {
    batch_size: number;
    max_retries: number;
    max_wait_time_ms: number;
    retry_delay: number;
    max_concurrency?: number | null;
  };
}

export interface Script {
  name: string;
  tag: string;
  created_on: string;
  /** Newest first. */
  versions: Version[];
  /** Newest first: the first one is live. */
  deployments: Deployment[];
  schedules: { cron: string; created_on: string; modified_on: string }[];
  subdomain: { enabled: boolean; previews_enabled: boolean };
  /** What belongs to the Worker and not to a version: tags, logpush, observability, tail consumers. */
  settings: Record<string, unknown>;
}

export type ModuleType = "esm" | "cjs" | "wasm" | "text" | "data" | "json";

export interface Module {
  name: string;
  type: ModuleType;
  digest: string;
}

export interface Assets {
  site: string;
  html_handling?: "auto-trailing-slash" | "drop-trailing-slash" | "force-trailing-slash" | "none";
  not_found_handling?: "single-page-application" | "404-page" | "none";
  run_worker_first?: boolean | string[];
}

/** Everything that decides how a Worker behaves. */
export interface Program {
  main_module: string;
  modules: Module[];
  assets?: Assets;
  bindings: Binding[];
  compatibility_date?: string;
  compatibility_flags: string[];
}

export interface Version extends Program {
  id: string;
  number: number;
  created_on: string;
  source: Source;
  annotations: Record<string, string>;
  handlers: string[];
}

export type Source = "wrangler" | "api";

export interface Deployment {
  id: string;
  created_on: string;
  source: Source;
  annotations: Record<string, string>;
  version_id: string;
}

export interface Zone {
  id: string;
  name: string;
  records: DnsRecord[];
  routes: Route[];
}

export interface DnsRecord {
  id: string;
  type: string;
  name: string;
  content: string;
  proxied: boolean;
  ttl: number;
  comment: string | null;
  tags: string[];
  created_on: string;
  modified_on: string;
}

export interface Route {
  id: string;
  pattern: string;
  script?: string;
}

export interface CustomDomain {
  id: string;
  hostname: string;
  service: string;
  zone_id: string;
  zone_name: string;
}

/** Access is stored and served but not enforced, so fields that no rule here reads pass through. */
export interface AccessPolicy {
  [field: string]: unknown;
  id: string;
  name: string;
  created_at: string;
  updated_at: string;
}

export interface AccessApp {
  [field: string]: unknown;
  id: string;
  aud: string;
  name: string;
  domain: string;
  /** In order of precedence: the id of a reusable policy, or a policy of the application's own. */
  policies: (string | AccessPolicy)[];
  created_at: string;
  updated_at: string;
}

export function scriptNamed(state: AccountState, name: string): Script | undefined {
  return state.scripts.find((script) => script.name === name);
}

export function queueNamed(state: AccountState, name: string): Queue | undefined {
  return state.queues.find((queue) => queue.queue_name === name);
}

export function liveVersion(script: Script): Version {
  const version = script.versions.find(({ id }) => id === script.deployments[0]?.version_id);
  if (!version) throw new Error(`the Worker ${script.name} has no deployed version`);
  return version;
}

export function allocateStore(state: AccountState, kind: StoreKind): Store {
  return `${kind}-${state.storeCounts[kind]++}`;
}

export function remove<T>(items: T[], item: T): void {
  const index = items.indexOf(item);
  if (index >= 0) items.splice(index, 1);
}
