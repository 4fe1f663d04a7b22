// The least that JavaScript can do to leave a ping's rows in D1 and pass through two queues. Like Mnemose, it is
// deployed as two Workers: one takes requests and events, and the other runs commands.
//
// With THOROUGH set, it also makes Mnemose's other calls: it looks the token up, loads the command, and writes
// the evidence to R2 and reads it back.

const STALLED_AFTER_MS = 15_000;

async function sha256(text) {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text))).toHex();
}

function receipt({ DB, MODEL }, { id, at }, commandVersion, state, step, more) {
  const time = new Date(at).toISOString();
  const body = { actor: null, at: time, commandId: id, commandVersion, format: 1, state, step, ...more };
  return DB.prepare(
    `INSERT INTO receipts (tenant_id, number, command_id, command_version, kind, actor_id, at, body)
     VALUES (?1, (SELECT coalesce(max(number), 0) + 1 FROM receipts WHERE tenant_id = ?1), ?2, ?3, ?4, ?5, ?6, ?7)`,
  ).bind(
    MODEL.tenant_id,
    id,
    commandVersion,
    step.kind,
    body.actor?.id ?? null,
    at,
    JSON.stringify({ ...body, tenantId: MODEL.tenant_id }),
  );
}

async function accept(request, env) {
  const { DB, MODEL } = env;
  if (env.THOROUGH) {
    const hash = await sha256(request.headers.get("authorization").slice("Bearer ".length));
    const holder = await DB.prepare(
      `SELECT p.id FROM tokens k JOIN principals p ON p.tenant_id = k.tenant_id AND p.id = k.principal_id
       WHERE k.hash = ?1 AND k.revoked_at IS NULL`,
    )
      .bind(hash)
      .first();
    if (!holder) return new Response(null, { status: 401 });
  }
  const { operation, input } = (await request.json()).variables.input;
  const [id, at] = [crypto.randomUUID(), Date.now()];
  const terms = { ...MODEL.terms, input };
  const step = { kind: "request", operation, reason: null, dryRun: false, terms };
  await DB.batch([
    DB.prepare(
      `INSERT INTO commands (tenant_id, id, format, request, terms, requester, requested_at, recency, operation,
                             requested_by, gate, version, state, due_at)
       VALUES (?1, ?2, 1, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, 1, 'REQUESTED', ?11)`,
    ).bind(
      MODEL.tenant_id,
      id,
      JSON.stringify({ ...MODEL.request, input }),
      JSON.stringify(terms),
      JSON.stringify(MODEL.requester),
      at,
      `${999_999_999_999_999 - at}${id}`,
      operation,
      MODEL.requester.id,
      JSON.stringify(MODEL.gate),
      at + STALLED_AFTER_MS,
    ),
    receipt(env, { id, at }, 1, "REQUESTED", step, { actor: MODEL.requester }),
  ]);
  await env.COMMANDS.send(id, { contentType: "text" });
  return Response.json({ data: { requestCommand: { id } } });
}

async function run(id, env) {
  const { DB, MODEL, REPORTS } = env;
  const tenant = MODEL.tenant_id;
  if (env.THOROUGH)
    await DB.prepare("SELECT * FROM commands WHERE tenant_id = ?1 AND id = ?2").bind(tenant, id).first();

  const attempt = crypto.randomUUID();
  const started = { id, at: Date.now() };
  const lease = started.at + STALLED_AFTER_MS;
  await DB.batch([
    receipt(env, started, 2, "APPROVED", { kind: "admit-read" }),
    receipt(env, started, 3, "RUNNING", { kind: "start", attempt }),
    DB.prepare(
      `UPDATE commands SET version = 3, state = 'RUNNING', attempts = 1, attempt_id = ?3, lease_expires_at = ?4,
         due_at = ?4, started_at = ?5 WHERE tenant_id = ?1 AND id = ?2`,
    ).bind(tenant, id, attempt, lease, started.at),
  ]);

  const document = JSON.stringify({ commandId: id, phase: "run", observedAt: new Date() });
  const evidence = await sha256(document);
  if (env.THOROUGH) {
    await REPORTS.put(evidence, document);
    if ((await (await REPORTS.get(evidence)).text()) !== document)
      throw new Error("the evidence has changed");
  }

  const [event, at] = [crypto.randomUUID(), Date.now()];
  await DB.batch([
    receipt(env, { id, at }, 4, "VERIFYING", { kind: "report", attempt }, { evidence }),
    DB.prepare("INSERT INTO evidence VALUES (?1, ?2, 0, 'run', ?3, 0)").bind(tenant, id, evidence),
    receipt(env, { id, at }, 5, "VERIFIED", { kind: "verify", attempt }),
    DB.prepare(
      `UPDATE commands SET version = 5, state = 'VERIFIED', finished_at = ?3, due_at = NULL
       WHERE tenant_id = ?1 AND id = ?2`,
    ).bind(tenant, id, at),
    DB.prepare(
      `INSERT INTO events (tenant_id, id, kind, command_id, created_at, due_at)
       VALUES (?1, ?2, 'command.finished', ?3, ?4, ?5)`,
    ).bind(tenant, event, id, at, at + STALLED_AFTER_MS),
  ]);
  console.log(JSON.stringify({ event: "command.finished", commandId: id }));
  await env.EVENTS.send(event, { contentType: "text" });
}

function deliver(event, { DB, MODEL }) {
  return DB.prepare("UPDATE events SET delivered_at = ?3, due_at = NULL WHERE tenant_id = ?1 AND id = ?2")
    .bind(MODEL.tenant_id, event, Date.now())
    .run();
}

export default {
  fetch: accept,
  async queue({ queue, messages }, env) {
    const handle = queue.endsWith("-commands") ? run : deliver;
    await Promise.all(messages.map(({ body }) => handle(body, env)));
  },
};
