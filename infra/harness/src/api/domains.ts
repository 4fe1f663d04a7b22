import { type Context, Hono } from "hono";
import { z } from "zod";
import { newId } from "../account/account.ts";
import { type CustomDomain, remove, scriptNamed } from "../account/model.ts";
import { Hostname, isWithin } from "../edge/routing.ts";
import type { Cloud } from "./cloud.ts";
import { ADDRESS_TYPES } from "./dns.ts";
import { jsonBody, ok, param, refuse } from "./envelope.ts";

const BAD_REQUEST = 10026;

const Attachment = z.object({ hostname: Hostname, service: z.string(), zone_id: z.string().optional() });

function view(domain: CustomDomain) {
  return { ...domain, environment: "production" };
}

/** Workers' custom domains. */
export function domainsApi({ account }: Cloud): Hono {
  const find = (c: Context) =>
    account.state.domains.find(({ id }) => id === param(c, "id")) ??
    refuse(404, 100114, "The custom domain was not found.");

  return new Hono()
    .get("/", (c) => {
      const matches = (domain: CustomDomain) =>
        (["hostname", "service", "zone_id", "zone_name"] as const).every(
          (field) => (c.req.query(field) ?? domain[field]) === domain[field],
        );
      return ok(account.state.domains.filter(matches).map(view));
    })
    .put("/", async (c) => {
      const { hostname, service, zone_id } = await jsonBody(c, Attachment, BAD_REQUEST);
      return account.change((state) => {
        const zone =
          state.zones.find(({ id, name }) => isWithin(hostname, name) && id === (zone_id ?? id)) ??
          refuse(400, BAD_REQUEST, `${hostname} is not in a zone of this account.`);
        if (!scriptNamed(state, service)) refuse(404, 10007, "This Worker does not exist on your account.");
        if (zone.records.some(({ name, type }) => name === hostname && ADDRESS_TYPES.includes(type))) {
          refuse(409, 100117, `${hostname} already has externally managed DNS records.`);
        }
        const existing = state.domains.find((domain) => domain.hostname === hostname);
        if (existing && existing.service !== service)
          refuse(409, 100116, `${hostname} is already in use by another Worker.`);
        const domain = existing ?? { id: newId(), hostname, service, zone_id: zone.id, zone_name: zone.name };
        if (!existing) state.domains.push(domain);
        return ok(view(domain));
      });
    })
    .get("/:id", (c) => ok(view(find(c))))
    .delete("/:id", (c) => {
      account.change(({ domains }) => remove(domains, find(c)));
      return ok(null);
    });
}
