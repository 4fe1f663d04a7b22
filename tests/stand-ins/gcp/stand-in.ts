// One Google Cloud project, after the discovery documents of iam v1, sts v1, iamcredentials v1, storage v1
// and cloudresourcemanager v3. One port serves every host: their paths differ.

import { type Call, type Reply, serve } from "../server.ts";
import { accountRoutes } from "./accounts.ts";
import { Cloud, ensureProject, OWNER, PROJECT } from "./cloud.ts";
import { type ReadIssuer, readLoopback } from "./exchange.ts";
import { poolRoutes } from "./pools.ts";
import { ensure, Refusal } from "./refusal.ts";
import { route } from "./route.ts";
import { storageRoutes } from "./storage.ts";
import { Tokens } from "./tokens.ts";

/** More calls than anything takes to settle. */
const A_WHILE = 100;

const projectRoute = route("GET /v3/projects/*", "resourcemanager.projects.get", ({ parts }) => {
  ensureProject(parts[0]);
  return { name: `projects/${PROJECT.number}`, projectId: PROJECT.id, state: "ACTIVE" };
});

function serviceOf(path: string): string {
  if (path.includes("/storage/v1/")) return "storage.googleapis.com";
  if (path.startsWith("/v3/")) return "cloudresourcemanager.googleapis.com";
  return path.endsWith(":generateAccessToken") ? "iamcredentials.googleapis.com" : "iam.googleapis.com";
}

export async function startGcp(readIssuer: ReadIssuer = readLoopback) {
  let cloud = new Cloud();
  let saved = new Cloud();
  const tokens = new Tokens();
  const routes = [projectRoute, ...poolRoutes, ...accountRoutes, ...storageRoutes, tokens.impersonation];

  function dispatch(
    method: string,
    { pathname, searchParams: query }: URL,
    body: string,
    member: string,
  ): unknown {
    const line = `${method} ${pathname}`;
    const found = routes.find(({ pattern }) => pattern.test(line));
    ensure(found, `There is no method ${line}.`, "NOT_FOUND");
    for (const name of query.keys())
      ensure(found.parameters.includes(name), `Cannot bind query parameter "${name}".`);
    const { permission, pattern, answer } = found;
    if (permission && (member !== OWNER || cloud.faults.deniedPermissions.includes(permission))) {
      const info = { reason: "IAM_PERMISSION_DENIED", metadata: { permission } };
      throw new Refusal("PERMISSION_DENIED", `Permission '${permission}' denied on resource.`, info);
    }
    return answer({
      cloud,
      parts: pattern.exec(line)?.slice(1).map(decodeURIComponent) ?? [],
      query,
      body,
      member,
    });
  }

  /** Calls the API as the project's owner, and lets the result settle. */
  function asOwner(method: string, path: string, body: unknown = {}): unknown {
    cloud.advance(A_WHILE);
    const text = typeof body === "string" ? body : JSON.stringify(body);
    const answer = dispatch(method, new URL(path, server.url), text, OWNER);
    cloud.advance(A_WHILE);
    return answer;
  }

  function control(action: string, body: string): unknown {
    const given = JSON.parse(body);
    if (action === "call") return asOwner(given.method, given.path, given.body);
    if (action === "reset") cloud = new Cloud();
    else if (action === "save") saved = cloud.copy();
    else if (action === "restore") cloud = saved.copy();
    else if (action === "faults") Object.assign(cloud.faults, given);
    else ensure(action === "outline", `There is no control ${action}.`, "NOT_FOUND");
    return cloud.outline();
  }

  async function answer(call: Call): Promise<Reply> {
    const { method, url, headers, body } = call;
    if (url.pathname.startsWith("/control/"))
      return { body: control(url.pathname.slice("/control/".length), body) };
    if (method === "POST" && url.pathname === "/token") return tokens.refresh(call);
    if (method === "POST" && url.pathname === "/v1/token") return tokens.exchange(call, cloud, readIssuer);

    cloud.advance(1);
    const member = tokens.member(cloud, headers.authorization);
    const service = serviceOf(url.pathname);
    if (headers["x-goog-user-project"]) ensureProject(String(headers["x-goog-user-project"]));
    if (cloud.faults.disabledServices.includes(service)) {
      const info = {
        reason: "SERVICE_DISABLED",
        metadata: { service, consumer: `projects/${PROJECT.number}` },
      };
      throw new Refusal(
        "PERMISSION_DENIED",
        "The API has not been used in the project before or it is disabled.",
        info,
      );
    }
    const isJson = headers["content-type"]?.startsWith("application/json");
    ensure(!body || isJson || url.pathname.startsWith("/upload/"), "Invalid content type.");
    const result = dispatch(method, url, body, member);
    return result === undefined ? { status: 204 } : { body: result };
  }

  const server = await serve((call) =>
    answer(call).catch((error) => {
      if (error instanceof Refusal) return error.reply(call.url.pathname.includes("/storage/v1/"));
      throw error;
    }),
  );
  return {
    ...server,
    project: PROJECT,
    /** The owner's, as in the file that GOOGLE_APPLICATION_CREDENTIALS names. */
    credentials: {
      type: "authorized_user",
      ...tokens.user,
      token_uri: `${server.url}/token`,
      quota_project_id: PROJECT.id,
    },
    /** What points gcloud here. */
    variables: {
      CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER: `${server.url}/`,
      CLOUDSDK_API_ENDPOINT_OVERRIDES_IAM: `${server.url}/`,
      CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE: `${server.url}/storage/v1/`,
    },
    asOwner,
    outline: () => cloud.outline(),
    faults: () => cloud.faults,
  };
}
