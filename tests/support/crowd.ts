import type { Cloud } from "./cloud.ts";

/** Fills the account and a zone with other people's resources, under names that sort before Mnemose's. */
export async function crowd({ account }: Cloud, zone: { id: string; name: string }, count: number) {
  for (let index = 0; index < count; index++) {
    const name = `crowd-${index}`;
    const host = `${name}.${zone.name}`;
    const creations = {
      "d1/database": { name },
      "storage/kv/namespaces": { title: name },
      "r2/buckets": { name },
      queues: { queue_name: name },
      "access/policies": { name, decision: "allow", include: [{ everyone: {} }] },
      "access/apps": { name, type: "self_hosted", domain: host },
      [`/zones/${zone.id}/dns_records`]: { type: "A", name: host, content: "192.0.2.1" },
      [`/zones/${zone.id}/workers/routes`]: { pattern: `${host}/*` },
    };
    await Promise.all([
      account.deployByHand(name, "export default { fetch: () => new Response() };"),
      ...Object.entries(creations).map(([path, body]) => account.call("POST", path, body)),
    ]);
  }
}
