import { type Context, Hono } from "hono";
import { z } from "zod";
import { type Account, newId } from "../account/account.ts";
import { type AccountState, type Route, remove, scriptNamed, type Zone } from "../account/model.ts";
import { isWithin, parsePattern } from "../edge/routing.ts";
import { requires } from "./authorization.ts";
import type { Cloud } from "./cloud.ts";
import { jsonBody, ok, param, refuse } from "./envelope.ts";
import { findScript } from "./releases.ts";
import { findZone } from "./zones.ts";

const BAD_REQUEST = 10026;

const Fields = z.object({ pattern: z.string(), script: z.string().nullish() });

function belongsTo(pattern: string, zone: Zone): boolean {
  const host = parsePattern(pattern)?.host.replace(/^\*\.?/, "");
  return host !== undefined && isWithin(host, zone.name);
}

function badPattern(pattern: string): never {
  return refuse(400, 10022, `The route pattern ${pattern} is malformed or lies outside the zone.`);
}

/** Creates a route, or replaces `previous`. */
function save(
  state: AccountState,
  zone: Zone,
  { pattern, script }: z.infer<typeof Fields>,
  previous?: Route,
): Route {
  if (!belongsTo(pattern, zone)) badPattern(pattern);
  if (script && !scriptNamed(state, script)) refuse(400, 10019, `The Worker ${script} does not exist.`);
  if (zone.routes.some((other) => other.pattern === pattern && other !== previous)) {
    refuse(409, 10020, "A route with the same pattern already exists.");
  }
  const route = Object.assign(previous ?? { id: newId() }, { pattern, script: script || undefined });
  if (!previous) zone.routes.push(route);
  return route;
}

/** How wrangler sets all of one Worker's routes at once. */
export async function replaceRoutes(c: Context, account: Account): Promise<Response> {
  const wanted = await jsonBody(c, z.array(Fields), BAD_REQUEST);
  return account.change((state) => {
    const { name } = findScript(c, state);
    for (const zone of state.zones) zone.routes = zone.routes.filter(({ script }) => script !== name);
    const routes = wanted.map(({ pattern }) => {
      const zone = state.zones.find((zone) => belongsTo(pattern, zone)) ?? badPattern(pattern);
      return save(state, zone, { pattern, script: name });
    });
    return ok(routes);
  });
}

export function routesApi({ account }: Cloud): Hono {
  const zone = (c: Context) => findZone(c, account.state);
  const find = (c: Context) =>
    zone(c).routes.find(({ id }) => id === param(c, "id")) ?? refuse(404, 10009, "Route not found.");

  return new Hono()
    .use(requires(account, "Workers Routes"))
    .get("/", (c) => ok(zone(c).routes))
    .post("/", async (c) => {
      const fields = await jsonBody(c, Fields, BAD_REQUEST);
      return ok(account.change((state) => save(state, zone(c), fields)));
    })
    .get("/:id", (c) => ok(find(c)))
    .put("/:id", async (c) => {
      const fields = await jsonBody(c, Fields, BAD_REQUEST);
      return ok(account.change((state) => save(state, zone(c), fields, find(c))));
    })
    .delete("/:id", (c) => {
      account.change(() => remove(zone(c).routes, find(c)));
      return ok({ id: param(c, "id") });
    });
}
