import { type Cloud, ensureProject, PROJECT } from "./cloud.ts";
import { ensure } from "./refusal.ts";
import { masked, parse, type Request, type Route, route, TEXT, upTo } from "./route.ts";

export interface Pool {
  name: string;
  state: "ACTIVE" | "DELETED";
  displayName?: string;
  description?: string;
  disabled?: boolean;
}

export interface PoolProvider extends Pool {
  attributeMapping?: Record<string, string>;
  attributeCondition?: string;
  oidc?: { issuerUri?: string; allowedAudiences?: string[]; jwksJson?: string; discoveryUri?: string };
}

const POOLS = "/v1/projects/*/locations/global/workloadIdentityPools";
const POOL = { displayName: upTo(32), description: upTo(256), disabled: "boolean" as const };
const PROVIDER = {
  ...POOL,
  attributeMapping: { "*": upTo(2048) },
  attributeCondition: upTo(4096),
  oidc: { issuerUri: TEXT, allowedAudiences: [upTo(256)] as [RegExp], jwksJson: TEXT, discoveryUri: TEXT },
};

export function isLoopback(url: URL): boolean {
  return /^(127\.0\.0\.1|\[::1\]|(.+\.)?localhost)$/.test(url.hostname);
}

function validateProvider({ oidc, attributeMapping }: PoolProvider): void {
  const issuer = URL.parse(oidc?.issuerUri ?? "");
  ensure(
    issuer && (issuer.protocol === "https:" || isLoopback(issuer)),
    "The issuer URI must be an HTTPS endpoint.",
  );
  ensure(attributeMapping?.["google.subject"], "The attribute mapping must map google.subject.");
  for (const key of Object.keys(attributeMapping)) {
    ensure(/^(google\.(subject|groups)|attribute\.[a-z0-9_]{1,100})$/.test(key), `Invalid attribute ${key}.`);
  }
}

/** Answers always name the project by its number. */
function nameOf([project, pool, provider]: string[]): string {
  ensureProject(project);
  const name = `projects/${PROJECT.number}/locations/global/workloadIdentityPools/${pool}`;
  return provider ? `${name}/providers/${provider}` : name;
}

function lifecycle(kind: "workloadIdentityPool" | "workloadIdentityPoolProvider"): Route[] {
  const isPool = kind === "workloadIdentityPool";
  const [path, shape] = isPool ? [POOLS, POOL] : [`${POOLS}/*/providers`, PROVIDER];
  const validate = isPool ? () => {} : validateProvider;
  const all = ({ cloud, parts }: Request): Map<string, PoolProvider> => {
    if (isPool) return cloud.pools;
    ensure(isLive(cloud, nameOf(parts.slice(0, 2))), "The pool was not found.", "NOT_FOUND");
    return cloud.providers;
  };
  const find = (request: Request) => {
    const found = all(request).get(nameOf(request.parts));
    ensure(found, "Requested entity was not found.", "NOT_FOUND");
    return found;
  };
  const change = (request: Request, from: Pool["state"], changes: Partial<PoolProvider>) => {
    const found = find(request);
    ensure(found.state === from, `The resource is ${found.state}.`, "FAILED_PRECONDITION");
    validate({ ...found, ...changes });
    return request.cloud.begin(found.name, () => {
      // As in any protobuf, what is false is left out.
      Object.assign(found, changes).disabled ||= undefined;
    });
  };

  return [
    route(`POST ${path}?${kind}Id`, `iam.${kind}s.create`, (request) => {
      const id = request.query.get(`${kind}Id`) ?? "";
      ensure(/^(?!gcp-)[a-z0-9-]{4,32}$/.test(id), `Invalid ${kind}Id "${id}".`);
      const [name, siblings] = [nameOf([...request.parts, id]), all(request)];
      const made: PoolProvider = { ...parse<object>(request.body, shape), name, state: "ACTIVE" };
      made.disabled ||= undefined;
      validate(made);
      ensure(!siblings.has(name), "Requested entity already exists", "ALREADY_EXISTS");
      return request.cloud.begin(name, () => siblings.set(name, made));
    }),
    route(`GET ${path}/*`, `iam.${kind}s.get`, find),
    route(`PATCH ${path}/*?updateMask`, `iam.${kind}s.update`, (request) => {
      const fields = Object.keys(shape) as (keyof PoolProvider)[];
      const patch = parse<PoolProvider>(request.body, shape);
      return change(request, "ACTIVE", masked(patch, request.query.get("updateMask"), fields));
    }),
    route(`DELETE ${path}/*`, `iam.${kind}s.delete`, (request) =>
      change(request, "ACTIVE", { state: "DELETED" }),
    ),
    route(`POST ${path}/*:undelete`, `iam.${kind}s.undelete`, (request) => {
      parse(request.body, {});
      return change(request, "DELETED", { state: "ACTIVE" });
    }),
    route(`GET ${path}/*/operations/*`, `iam.${kind}s.get`, ({ cloud, parts }) => {
      const operation = cloud.operations.get(`${nameOf(parts.slice(0, -1))}/operations/${parts.at(-1)}`);
      ensure(operation, "The operation was not found.", "NOT_FOUND");
      return operation.view;
    }),
  ];
}

function isLive(cloud: Cloud, pool: string): boolean {
  return cloud.pools.get(pool)?.state === "ACTIVE";
}

/** A page may be shorter than was asked for. Here it always holds one provider. */
function listProviders({ cloud, parts, query }: Request) {
  const pool = nameOf(parts);
  ensure(isLive(cloud, pool), "The pool was not found.", "NOT_FOUND");
  const isShown = ({ name, state }: Pool) =>
    name.startsWith(`${pool}/`) && (state === "ACTIVE" || query.get("showDeleted") === "true");
  const index = Number(query.get("pageToken"));
  const [first, next] = [...cloud.providers.values()].filter(isShown).slice(index);
  return { workloadIdentityPoolProviders: first && [first], nextPageToken: next && String(index + 1) };
}

export const poolRoutes = [
  ...lifecycle("workloadIdentityPool"),
  ...lifecycle("workloadIdentityPoolProvider"),
  route(
    `GET ${POOLS}/*/providers?pageSize&pageToken&showDeleted`,
    "iam.workloadIdentityPoolProviders.list",
    listProviders,
  ),
];
