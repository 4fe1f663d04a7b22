/** The local Cloudflare's REST API, as someone with the dashboard would use it behind the installer's back. */
export function accountOf(env: Record<string, string>) {
  const base = env.CLOUDFLARE_API_BASE_URL;

  function send(method: string, path: string, body?: unknown) {
    const url = path.startsWith("/local")
      ? new URL(path, base)
      : `${base}${path.startsWith("/") ? "" : `/accounts/${env.CLOUDFLARE_ACCOUNT_ID}/`}${path}`;
    const isRaw = typeof body === "string" || body instanceof FormData || body instanceof Uint8Array;
    return fetch(url, {
      method,
      headers: {
        authorization: `Bearer ${env.CLOUDFLARE_API_TOKEN}`,
        ...(body !== undefined && !isRaw && { "content-type": "application/json" }),
      },
      body: isRaw ? body : JSON.stringify(body),
    });
  }

  /** A path without a leading slash is the account's. */
  async function call(method: string, path: string, body?: unknown) {
    const response = await send(method, path, body);
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    const reply = JSON.parse(text || "{}");
    return "result" in reply ? reply.result : reply;
  }

  async function list(path: string) {
    const items = [];
    for (let page = 1; ; page++) {
      const found = await call("GET", `${path}?page=${page}&per_page=100`);
      if (found.length === 0) return items;
      items.push(...found);
    }
  }

  const queue = async (name) => (await list("queues")).find((queue) => queue.queue_name === name);
  const database = async (name) => (await list("d1/database")).find((database) => database.name === name);
  const namespace = async (title) => (await list("storage/kv/namespaces")).find((kv) => kv.title === title);
  const valuePath = async (title, key) =>
    `storage/kv/namespaces/${(await namespace(title)).id}/values/${encodeURIComponent(key)}`;

  return {
    send,
    call,
    list,
    queue,
    database,
    namespace,
    valuePath,
    async sql(environment: string, sql: string, params: string[] = []) {
      const { uuid } = await database(`mnemose-${environment}`);
      return (await call("POST", `d1/database/${uuid}/query`, { sql, params })).at(-1).results;
    },
    async setting(environment: string, key: string) {
      return (await send("GET", await valuePath(`mnemose-config-${environment}`, key))).text();
    },
    async putSetting(environment: string, key: string, value: string) {
      await call("PUT", await valuePath(`mnemose-config-${environment}`, key), value);
    },
    async pause(name: string, paused: boolean) {
      await call("PATCH", `queues/${(await queue(name)).queue_id}`, {
        settings: { delivery_paused: paused },
      });
    },
    /** Uploads JavaScript under a Worker's name, as a person in a hurry might. */
    async deployByHand(name: string, source: string, bindings: unknown[] = []) {
      const form = new FormData();
      const metadata = { main_module: "index.js", compatibility_date: "2026-01-01", bindings };
      form.set("metadata", JSON.stringify({ ...metadata, keep_bindings: ["secret_text"] }));
      form.set("index.js", new File([source], "index.js", { type: "application/javascript+module" }));
      await call("PUT", `workers/scripts/${name}`, form);
    },
    /** The version of a Worker that takes its traffic, with its bindings by name. */
    async live(worker: string) {
      const { deployments } = await call("GET", `workers/scripts/${worker}/deployments`);
      const id = deployments[0].versions[0].version_id;
      const { resources } = await call("GET", `workers/scripts/${worker}/versions/${id}`);
      return { id, bindings: Object.fromEntries(resources.bindings.map((each) => [each.name, each])) };
    },
    async origin(hostname: string): Promise<string> {
      return (await call("GET", `/local/origins/${hostname}`)).origin;
    },
    /** The name of every resource in the account, by kind. */
    async names() {
      return {
        databases: sorted(await list("d1/database"), "name"),
        buckets: sorted((await call("GET", "r2/buckets?per_page=1000")).buckets, "name"),
        namespaces: sorted(await list("storage/kv/namespaces"), "title"),
        queues: sorted(await list("queues"), "queue_name"),
        workers: sorted(await call("GET", "workers/scripts"), "id"),
      };
    },
    /** The same for what publishes a Worker in a zone. */
    async namesIn(zone: string) {
      return {
        records: sorted(await list(`/zones/${zone}/dns_records`), "name"),
        routes: sorted(await call("GET", `/zones/${zone}/workers/routes`), "pattern"),
        applications: sorted(await list("access/apps"), "domain"),
        policies: sorted(await list("access/policies"), "name"),
      };
    },
  };
}

function sorted(items, key: string): string[] {
  return items.map((item) => item[key]).sort();
}
