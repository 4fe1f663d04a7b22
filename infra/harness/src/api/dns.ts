import { isIPv4, isIPv6 } from "node:net";
import { type Context, Hono } from "hono";
import { z } from "zod";
import { newId, now } from "../account/account.ts";
import { type AccountState, type DnsRecord, remove, type Zone } from "../account/model.ts";
import { isWithin } from "../edge/routing.ts";
import { requires } from "./authorization.ts";
import type { Cloud } from "./cloud.ts";
import { jsonBody, ok, param, parse, refuse } from "./envelope.ts";
import { paged } from "./paging.ts";
import { findZone } from "./zones.ts";

const BAD_REQUEST = 1004;

/** The records that give a name an address, which are the ones that can be proxied. */
export const ADDRESS_TYPES = ["A", "AAAA", "CNAME"];

const Fields = z.object({
  type: z.enum([...ADDRESS_TYPES, "MX", "NS", "TXT"]),
  name: z
    .string()
    .toLowerCase()
    .max(255)
    .regex(/^(@|(\*|[\w-]{1,63})(\.[\w-]{1,63})*)$/),
  content: z.string().min(1),
  proxied: z.boolean().default(false),
  ttl: z.union([z.literal(1), z.int().min(60).max(86_400)]).default(1),
  // The free plan's limit.
  comment: z.string().max(100).nullable().default(null),
  tags: z.array(z.string()).default([]),
});

function view(record: DnsRecord) {
  return { ...record, proxiable: ADDRESS_TYPES.includes(record.type), settings: {}, meta: {} };
}

/** Creates a record, or replaces `previous`. */
function save(
  state: AccountState,
  zone: Zone,
  fields: z.infer<typeof Fields>,
  previous?: DnsRecord,
): Response {
  const { type, content, proxied } = fields;
  const relative = fields.name === "@" ? zone.name : fields.name;
  const name = isWithin(relative, zone.name) ? relative : `${relative}.${zone.name}`;
  const isAddress = ADDRESS_TYPES.includes(type);
  if (type === "A" && !isIPv4(content))
    refuse(400, 9005, "Content for A record must be a valid IPv4 address.");
  if (type === "AAAA" && !isIPv6(content))
    refuse(400, 9006, "Content for AAAA record must be a valid IPv6 address.");
  if (proxied && !isAddress) refuse(400, 9004, "This record type cannot be proxied.");
  if (isAddress && state.domains.some(({ hostname }) => hostname === name)) {
    refuse(400, 81062, "A DNS record managed by Workers already exists on that host.");
  }
  for (const other of zone.records.filter((other) => other.name === name && other !== previous)) {
    if (other.type === type && other.content === content)
      refuse(400, 81058, "An identical record already exists.");
    if (isAddress && ADDRESS_TYPES.includes(other.type) && [type, other.type].includes("CNAME")) {
      refuse(400, 81053, "An A, AAAA, or CNAME record with that host already exists.");
    }
  }

  const changes = { ...fields, name, ttl: proxied ? 1 : fields.ttl, modified_on: now() };
  if (previous) return ok(view(Object.assign(previous, changes)));
  const record = { id: newId(), created_on: now(), ...changes };
  zone.records.push(record);
  return ok(view(record));
}

export function dnsApi({ account }: Cloud): Hono {
  const zone = (c: Context) => findZone(c, account.state);
  const find = (c: Context) =>
    zone(c).records.find(({ id }) => id === param(c, "id")) ?? refuse(404, 81044, "Record does not exist.");

  return new Hono()
    .use(requires(account, "DNS"))
    .get("/", (c) => {
      const matches = (record: DnsRecord) =>
        (["name", "type", "content", "comment"] as const).every((field) => {
          const wanted = c.req.query(field) ?? c.req.query(`${field}.exact`);
          return wanted === undefined || wanted.toLowerCase() === record[field]?.toLowerCase();
        });
      return paged(
        c,
        zone(c).records.filter(matches),
        { default: 100, max: 5_000_000, code: BAD_REQUEST },
        view,
      );
    })
    .post("/", async (c) => {
      const fields = await jsonBody(c, Fields, BAD_REQUEST);
      return account.change((state) => save(state, zone(c), fields));
    })
    .get("/:id", (c) => ok(view(find(c))))
    .on(["PUT", "PATCH"], "/:id", async (c) => {
      const body = await jsonBody(c, z.looseObject({}), BAD_REQUEST);
      const fields = parse(Fields, c.req.method === "PUT" ? body : { ...find(c), ...body }, BAD_REQUEST);
      return account.change((state) => save(state, zone(c), fields, find(c)));
    })
    .delete("/:id", (c) => {
      account.change(() => remove(zone(c).records, find(c)));
      return ok({ id: param(c, "id") });
    });
}
