import { ensureProject, OWNER, PROJECT } from "./cloud.ts";
import { POLICY, Policy, type PolicyView } from "./policy.ts";
import { ensure } from "./refusal.ts";
import { parse, type Request, route, TEXT } from "./route.ts";

interface Settings {
  labels?: Record<string, string>;
  iamConfiguration?: { uniformBucketLevelAccess?: { enabled?: boolean }; publicAccessPrevention?: string };
  versioning?: { enabled?: boolean };
}

export interface Bucket {
  view: Settings & { kind: string; name: string; location: string; projectNumber: string };
  policy: Policy;
  objects: Map<string, string>;
}

const BUCKETS = "/storage/v1/b";
const NAME = /^(?!goog)(?!.*g[o0]{2}gle)[a-z0-9][a-z0-9_-]{1,61}[a-z0-9]$/;
const LOCATION = /^(us|eu|asia|(asia|eur|nam)\d|[a-z]+-[a-z]+\d+)$/i;
const SWITCH = { enabled: "boolean" as const };
const SETTINGS = {
  labels: { "*": /^[a-z0-9_-]{0,63}$/ },
  iamConfiguration: { uniformBucketLevelAccess: SWITCH, publicAccessPrevention: /^(inherited|enforced)$/ },
  versioning: SWITCH,
};

const WRITERS = ["objectUser", "objectAdmin"];
/** Who holds each permission, besides `roles/storage.admin`. */
const ROLES: Record<string, string[]> = {
  "buckets.get": ["legacyBucketReader", "legacyBucketOwner"],
  "buckets.update": ["legacyBucketOwner"],
  "objects.create": [...WRITERS, "objectCreator", "legacyBucketOwner"],
  "objects.delete": [...WRITERS, "legacyBucketOwner"],
  "objects.get": [...WRITERS, "objectViewer"],
  "objects.list": [...WRITERS, "objectViewer", "legacyBucketReader", "legacyBucketOwner"],
};

function open({ cloud, parts: [name = ""], member }: Request, permission: string): Bucket {
  const denied = `${member} does not have storage.${permission} access to the Google Cloud Storage bucket.`;
  ensure(!cloud.faults.takenBuckets.includes(name), denied, "PERMISSION_DENIED");
  const bucket = cloud.buckets.get(name);
  ensure(bucket, "The specified bucket does not exist.", "NOT_FOUND");
  const roles = ["admin", ...(ROLES[permission] ?? [])].map((role) => `roles/storage.${role}`);
  const isOwner = member === OWNER && !cloud.faults.deniedPermissions.includes(`storage.${permission}`);
  ensure(isOwner || bucket.policy.grants(member, roles), denied, "PERMISSION_DENIED");
  return bucket;
}

function merge(view: Bucket["view"], { labels, iamConfiguration, ...rest }: Settings): Bucket["view"] {
  ensure(
    Object.keys(labels ?? {}).every((key) => /^[a-z][a-z0-9_-]{0,62}$/.test(key)),
    "Invalid label.",
  );
  if (labels) view.labels = { ...view.labels, ...labels };
  view.iamConfiguration = { ...view.iamConfiguration, ...iamConfiguration };
  return Object.assign(view, rest);
}

function insert({ cloud, query, body }: Request) {
  ensureProject(query.get("project"));
  const shape = { ...SETTINGS, name: NAME, location: LOCATION };
  const {
    name,
    location = "US",
    ...settings
  } = parse<Settings & { name?: string; location?: string }>(body, shape);
  ensure(name, "The name is required.");
  const isFree = !cloud.buckets.has(name) && !cloud.faults.takenBuckets.includes(name);
  ensure(isFree, "The requested bucket name is not available.", "ALREADY_EXISTS");
  const iamConfiguration = {
    uniformBucketLevelAccess: { enabled: false },
    publicAccessPrevention: "inherited",
  };
  const view = merge(
    {
      kind: "storage#bucket",
      name,
      location: location.toUpperCase(),
      projectNumber: PROJECT.number,
      iamConfiguration,
    },
    settings,
  );
  const policy = new Policy([
    { role: "roles/storage.legacyBucketOwner", members: [`projectOwner:${PROJECT.id}`] },
  ]);
  cloud.buckets.set(name, { view, policy, objects: new Map() });
  return view;
}

function described({ view, objects }: Bucket, name: string) {
  const content = objects.get(name);
  ensure(content !== undefined, `No such object: ${view.name}/${name}`, "NOT_FOUND");
  return { kind: "storage#object", bucket: view.name, name, size: String(Buffer.byteLength(content)) };
}

function listed<Item extends { name: string }>(kind: string, all: Item[], query: URLSearchParams) {
  const items = all.filter(({ name }) => name.startsWith(query.get("prefix") ?? ""));
  return { kind, items: items.length ? items : undefined };
}

export const storageRoutes = [
  route(`POST ${BUCKETS}?project`, "storage.buckets.create", insert),
  route(`GET ${BUCKETS}?project&prefix`, "storage.buckets.list", ({ cloud, query }) => {
    ensureProject(query.get("project"));
    return listed(
      "storage#buckets",
      [...cloud.buckets.values()].map(({ view }) => view),
      query,
    );
  }),
  route(`GET ${BUCKETS}/*`, undefined, (request) => open(request, "buckets.get").view),
  route(`PATCH ${BUCKETS}/*`, undefined, (request) =>
    merge(open(request, "buckets.update").view, parse(request.body, SETTINGS)),
  ),
  route(`DELETE ${BUCKETS}/*`, undefined, (request) => {
    const { view, objects } = open(request, "buckets.delete");
    ensure(objects.size === 0, "The bucket you tried to delete is not empty.", "ABORTED");
    request.cloud.buckets.delete(view.name);
  }),
  route(`GET ${BUCKETS}/*/iam?optionsRequestedPolicyVersion`, undefined, (request) => {
    const { policy } = open(request, "buckets.getIamPolicy");
    return { kind: "storage#policy", ...policy.read(request.query.get("optionsRequestedPolicyVersion")) };
  }),
  route(`PUT ${BUCKETS}/*/iam`, undefined, (request) => {
    const policy = parse<PolicyView>(request.body, { ...POLICY, kind: TEXT, resourceId: TEXT });
    return open(request, "buckets.setIamPolicy").policy.write(request.cloud, policy, "CONDITION_NOT_MET");
  }),
  route(`POST /upload${BUCKETS}/*/o?uploadType&name`, undefined, (request) => {
    const [bucket, name] = [open(request, "objects.create"), request.query.get("name")];
    ensure(name && request.query.get("uploadType") === "media", "Give uploadType=media and a name.");
    if (bucket.objects.has(name)) open(request, "objects.delete");
    bucket.objects.set(name, request.body);
    return described(bucket, name);
  }),
  route(`GET ${BUCKETS}/*/o?prefix`, undefined, (request) => {
    const bucket = open(request, "objects.list");
    return listed(
      "storage#objects",
      [...bucket.objects.keys()].sort().map((name) => described(bucket, name)),
      request.query,
    );
  }),
  route(`GET ${BUCKETS}/*/o/*?alt`, undefined, (request) => {
    const bucket = open(request, "objects.get");
    const object = described(bucket, request.parts[1] ?? "");
    return request.query.get("alt") === "media" ? bucket.objects.get(object.name) : object;
  }),
  route(`DELETE ${BUCKETS}/*/o/*`, undefined, (request) => {
    const bucket = open(request, "objects.delete");
    bucket.objects.delete(described(bucket, request.parts[1] ?? "").name);
  }),
];
