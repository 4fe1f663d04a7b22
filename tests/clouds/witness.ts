import { type Call, type Reply, serve } from "../stand-ins/server.ts";

const OF_ONE_HOP = [
  "host",
  "connection",
  "keep-alive",
  "content-length",
  "transfer-encoding",
  "content-encoding",
];

const passedOn = (headers: [string, unknown][]) =>
  Object.fromEntries(headers.filter(([name]) => !OF_ONE_HOP.includes(name))) as Record<string, string>;

export async function forward(to: string, { method, url, headers, body }: Call): Promise<Reply> {
  const init = { method, headers: passedOn(Object.entries(headers)), body: body || undefined };
  const reply = await fetch(to + url.pathname + url.search, { ...init, redirect: "manual" });
  return { status: reply.status, headers: passedOn([...reply.headers]), body: await reply.text() };
}

/** A server that keeps each exchange. `host` is the name by which a Worker called it. */
export async function witness(answer: (call: Call) => Promise<Reply>) {
  const exchanges: (Call & { host?: string; reply: Reply })[] = [];
  const server = await serve(async (call) => {
    const reply = await answer(call);
    exchanges.push({ ...call, host: call.headers["x-forwarded-host"] as string, reply });
    return reply;
  });
  return {
    ...server,
    port: new URL(server.url).port,
    exchanges,
    fromWorkers: () => exchanges.filter(({ host }) => host),
  };
}
