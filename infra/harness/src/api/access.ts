import { type Context, Hono, type MiddlewareHandler } from "hono";
import { z } from "zod";
import { newId, now } from "../account/account.ts";
import { type AccessApp, type AccessPolicy, type AccountState, remove } from "../account/model.ts";
import { isWithin } from "../edge/routing.ts";
import { requires } from "./authorization.ts";
import type { Cloud } from "./cloud.ts";
import { jsonBody, ok, param, refuse } from "./envelope.ts";
import { paged } from "./paging.ts";

const BAD_REQUEST = 12130;
const PAGES = { default: 25, max: 1000, code: BAD_REQUEST };
const TEAM_DOMAIN = "local.cloudflareaccess.com";

const Rules = z.array(z.record(z.string(), z.looseObject({})));

const Policy = z.looseObject({
  name: z.string().min(1),
  decision: z.enum(["allow", "deny", "bypass", "non_identity"]),
  include: Rules.min(1),
  exclude: Rules.default([]),
  require: Rules.default([]),
});

const App = z.looseObject({
  type: z.literal("self_hosted", "the local Cloudflare has only self-hosted applications"),
  name: z.string().optional(),
  domain: z.string().optional(),
  destinations: z
    .array(z.object({ type: z.literal("public").default("public"), uri: z.string() }))
    .optional(),
  session_duration: z.string().default("24h"),
  policies: z
    .array(z.union([z.string(), Policy, z.object({ id: z.string() }).transform(({ id }) => id)]))
    .default([]),
});

function identity(previous?: { id: string; created_at: string }) {
  return {
    id: previous?.id ?? crypto.randomUUID(),
    created_at: previous?.created_at ?? now(),
    updated_at: now(),
  };
}

function reusablePolicy(state: AccountState, id: string): AccessPolicy | undefined {
  return state.accessPolicies.find((policy) => policy.id === id);
}

function policyView(state: AccountState, policy: AccessPolicy) {
  const app_count = state.accessApps.filter(({ policies }) => policies.includes(policy.id)).length;
  return { ...policy, reusable: true, app_count };
}

function appView(state: AccountState, app: AccessApp) {
  const policies = app.policies.map((policy, index) => ({
    ...(typeof policy === "string" ? reusablePolicy(state, policy) : policy),
    reusable: typeof policy === "string",
    precedence: index + 1,
  }));
  return { ...app, policies };
}

function put<T>(items: T[], item: T, previous?: T): T {
  items[previous ? items.indexOf(previous) : items.length] = item;
  return item;
}

/** Creates an application, or replaces `previous`, whose audience tag it keeps. */
function saveApp(state: AccountState, fields: z.infer<typeof App>, previous?: AccessApp): Response {
  const domain =
    fields.domain ??
    fields.destinations?.[0]?.uri ??
    refuse(400, BAD_REQUEST, "An application needs a domain.");
  const hostname = domain.replace(/\/.*/, "");
  if (!hostname.endsWith(".workers.dev") && !state.zones.some(({ name }) => isWithin(hostname, name))) {
    refuse(400, BAD_REQUEST, `${hostname} does not belong to a zone of this account.`);
  }
  if (state.accessApps.some((other) => other.domain === domain && other !== previous)) {
    refuse(409, 11010, "access.api.error.application_already_exists");
  }
  const policies = fields.policies.map((policy) => {
    if (typeof policy !== "string") return { ...policy, ...identity() };
    return (
      reusablePolicy(state, policy)?.id ?? refuse(400, BAD_REQUEST, `The policy ${policy} does not exist.`)
    );
  });
  const app = {
    ...fields,
    ...identity(previous),
    aud: previous?.aud ?? newId() + newId(),
    name: fields.name ?? domain,
    domain,
    destinations: fields.destinations ?? [{ type: "public", uri: domain }],
    policies,
  };
  return ok(appView(state, put(state.accessApps, app, previous)));
}

/** Access as a set of API resources. Requests to an application's domain are not challenged. */
export function accessApi({ account }: Cloud): Hono {
  const enabled: MiddlewareHandler = (_, next) =>
    account.state.features.zeroTrust
      ? next()
      : refuse(403, 9999, "access.api.error.not_enabled: Access is not enabled.");
  const findApp = (c: Context) =>
    account.state.accessApps.find(({ id }) => id === param(c, "id")) ??
    refuse(404, 11021, "access.api.error.unknown_application");
  const findPolicy = (c: Context) =>
    reusablePolicy(account.state, param(c, "id")) ?? refuse(404, 12135, "access.api.error.not_found");

  const savePolicy = async (c: Context, previous: () => AccessPolicy | undefined) => {
    const fields = await jsonBody(c, Policy, BAD_REQUEST);
    return account.change((state) =>
      ok(policyView(state, put(state.accessPolicies, { ...fields, ...identity(previous()) }, previous()))),
    );
  };

  return new Hono()
    .get(
      "/organizations",
      requires(account, "Access: Organizations, Identity Providers, and Groups"),
      enabled,
      () => ok({ name: TEAM_DOMAIN, auth_domain: TEAM_DOMAIN }),
    )
    .use(requires(account, "Access: Apps and Policies"), enabled)
    .get("/apps", (c) => {
      const matches = (app: AccessApp) =>
        (["name", "domain", "aud"] as const).every((field) => {
          const wanted = c.req.query(field);
          return (
            wanted === undefined ||
            (c.req.query("exact") === "true" ? app[field] === wanted : app[field].includes(wanted))
          );
        });
      return paged(c, account.state.accessApps.filter(matches), PAGES, (app) => appView(account.state, app));
    })
    .post("/apps", async (c) => {
      const fields = await jsonBody(c, App, BAD_REQUEST);
      return account.change((state) => saveApp(state, fields));
    })
    .get("/apps/:id", (c) => ok(appView(account.state, findApp(c))))
    .get("/apps/:id/policies", (c) => paged(c, appView(account.state, findApp(c)).policies, PAGES))
    .put("/apps/:id", async (c) => {
      const fields = await jsonBody(c, App, BAD_REQUEST);
      return account.change((state) => saveApp(state, fields, findApp(c)));
    })
    .delete("/apps/:id", (c) => {
      account.change(({ accessApps }) => remove(accessApps, findApp(c)));
      return ok({ id: param(c, "id") });
    })
    .get("/policies", (c) =>
      paged(c, account.state.accessPolicies, PAGES, (policy) => policyView(account.state, policy)),
    )
    .post("/policies", (c) => savePolicy(c, () => undefined))
    .get("/policies/:id", (c) => ok(policyView(account.state, findPolicy(c))))
    .put("/policies/:id", (c) => savePolicy(c, () => findPolicy(c)))
    .delete("/policies/:id", (c) => {
      const policy = findPolicy(c);
      if (policyView(account.state, policy).app_count > 0)
        refuse(409, 12132, "access.api.error.conflict: an application uses this policy.");
      account.change(({ accessPolicies }) => remove(accessPolicies, policy));
      return ok({ id: policy.id });
    });
}
