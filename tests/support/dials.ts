// A service of numbered dials that can misbehave on request, and the catalog that operates it.

import { startService } from "./service.ts";

export type Dials = Awaited<ReturnType<typeof startDials>>;

/** How the service treats a change: it makes it, only says so, or makes it and withholds its reply. */
const MANNERS = ["honest", "lying", "silent"];

const PATH = "/dials/{{ target.id }}";

export async function startDials() {
  const values = new Map<string, number>();
  const withheld: (() => void)[] = [];
  const service = await startService(({ method, url, json }, response) => {
    const dial = url.split("/").at(-1);
    if (method === "PUT" && json.manner !== "lying") values.set(dial, json.value);
    if (json?.manner !== "silent") return { value: values.get(dial) ?? 0 };
    withheld.push(() => response.end("{}"));
  });
  return {
    ...service,
    values,
    /** The values that were sent to one dial, in order. */
    changes: (dial: string) =>
      service.received
        .filter(({ method, url }) => method === "PUT" && url === `/dials/${dial}`)
        .map(({ json }) => json.value),
    sendWithheldReplies() {
      for (const send of withheld.splice(0)) send();
    },
  };
}

export function dialCatalog({ url }: Dials, dials: string[], policies: object[] = []) {
  const setter = (name: string, changes = {}, steps = {}) => ({
    name,
    description: "Turns a dial.",
    risk: "mutating",
    targets: dials,
    input: {
      required: ["value"],
      properties: { value: { type: "integer" }, manner: { type: "string", enum: MANNERS } },
    },
    http: {
      preview: { path: PATH, show: { value: "/value" } },
      run: { method: "PUT", path: PATH, json: { value: "{{ input.value }}", manner: "{{ input.manner }}" } },
      verify: { path: PATH, expect: { json: { "/value": "{{ input.value }}" } } },
      ...steps,
    },
    ...changes,
  });
  const rollback = { method: "PUT", path: PATH, json: { value: "{{ preview.value }}" } };
  return {
    origins: [{ name: "dials", url }],
    targets: dials.map((name) => ({ name, environment: "staging", origin: "dials" })),
    operations: [
      { name: "dial.read", risk: "read", targets: dials, http: { run: { path: PATH } } },
      setter("dial.set"),
      setter("dial.set-or-undo", {}, { rollback }),
      setter("dial.set-quickly", { timeout: "8s" }),
      setter("dial.wreck", { risk: "destructive" }, { preview: undefined }),
    ],
    policies,
  };
}
