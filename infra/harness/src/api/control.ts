import { Hono } from "hono";
import { z } from "zod";
import { newId } from "../account/account.ts";
import { scriptNamed } from "../account/model.ts";
import { ALL_PERMISSIONS, mintToken } from "../account/tokens.ts";
import { Hostname } from "../edge/routing.ts";
import { caller, forbid } from "./authorization.ts";
import type { Cloud } from "./cloud.ts";
import { jsonBody, param, parse, refuse } from "./envelope.ts";
import { TOKEN_PRODUCT } from "./identity.ts";

const BAD_REQUEST = 1001;

const Grant = z.strictObject({
  permissions: z.array(z.enum(ALL_PERMISSIONS)),
  kind: z.enum(["user", "account"]).default("user"),
  status: z.enum(["active", "disabled", "expired"]).default("active"),
  readOwnPolicies: z.boolean().default(false),
  readOnly: z.boolean().default(false),
});

const Features = z
  .strictObject({ r2: z.boolean(), workersSubdomain: z.boolean(), zeroTrust: z.boolean() })
  .partial();

/** What Cloudflare offers only through its dashboard, DNS or the passing of time. Successes have no envelope. */
export function controlApi({ account, crons, origins }: Cloud): Hono {
  return new Hono()
    .get("/origins/:hostname", async (c) => {
      // This stands in for DNS, so a limited token may ask too.
      caller(c, account);
      return c.json({ origin: await origins.resolve(parse(Hostname, param(c, "hostname"), BAD_REQUEST)) });
    })
    .use((c, next) => (caller(c, account).id === account.state.rootToken.id ? next() : forbid()))
    .post("/crons/:worker", async (c) => {
      const { name, schedules } =
        scriptNamed(account.state, param(c, "worker")) ?? refuse(404, 10007, "This Worker does not exist.");
      const fired = schedules.map(async ({ cron }) => ({ cron, outcome: await crons.fire(name, cron) }));
      return c.json({ fired: await Promise.all(fired) });
    })
    .post("/zones", async (c) => {
      const { name } = await jsonBody(c, z.strictObject({ name: Hostname }), BAD_REQUEST);
      const id = newId();
      account.change(({ zones }) => {
        if (zones.some((zone) => zone.name === name)) refuse(400, 1061, `${name} already exists`);
        zones.push({ id, name, records: [], routes: [] });
      });
      return c.json({ id, name });
    })
    .post("/tokens", async (c) => {
      const { permissions, kind, status, readOwnPolicies, readOnly } = await jsonBody(c, Grant, BAD_REQUEST);
      const groups = new Set(
        permissions.map((group) => (readOnly ? group.replace(/Write$/, "Read") : group)),
      );
      if (readOwnPolicies) groups.add(`${TOKEN_PRODUCT[kind]} Read`);
      const token = mintToken({ kind, status, permissions: [...groups] });
      account.change(({ tokens }) => tokens.push(token));
      return c.json({ id: token.id, value: token.value });
    })
    .patch("/account", async (c) => {
      const changes = await jsonBody(c, Features, BAD_REQUEST);
      return c.json(account.change(({ features }) => Object.assign(features, changes)));
    });
}
