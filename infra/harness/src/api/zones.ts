import { type Context, Hono } from "hono";
import type { AccountState, Zone } from "../account/model.ts";
import { forbid, requires } from "./authorization.ts";
import type { Cloud } from "./cloud.ts";
import { ok, param, refuse } from "./envelope.ts";
import { ACCOUNT_NAME } from "./identity.ts";
import { paged } from "./paging.ts";

/** Cloudflare does not tell a zone that does not exist from one that belongs to someone else. */
export function findZone(c: Context, state: AccountState): Zone {
  const id = param(c, "zone");
  if (!/^[0-9a-f]{32}$/.test(id))
    refuse(404, 7003, `Could not route to ${c.req.path}: the zone id is malformed.`);
  return state.zones.find((zone) => zone.id === id) ?? forbid();
}

export function zonesApi({ account }: Cloud): Hono {
  const mayRead = requires(account, "Zone", "DNS", "Workers Routes");
  const view = ({ id, name }: Zone) => ({
    id,
    name,
    status: "active",
    type: "full",
    paused: false,
    account: { id: account.state.id, name: ACCOUNT_NAME },
  });

  return new Hono()
    .get("/", mayRead, (c) => {
      const matching = account.state.zones.filter(({ name }) => name === (c.req.query("name") ?? name));
      return paged(c, matching, { default: 20, min: 5, max: 50, code: 1001 }, view);
    })
    .get("/:zone", mayRead, (c) => ok(view(findZone(c, account.state))));
}
