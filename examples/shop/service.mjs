// A small shop to operate: two services, each with replicas, a release and saved carts.
// It listens on loopback, keeps its state in memory, and answers only to the bearer of SHOP_TOKEN.

import { createHash, timingSafeEqual } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const { SHOP_TOKEN, PORT = "8790" } = process.env;
if (!SHOP_TOKEN) {
  console.error("error: SHOP_TOKEN is not set\n  help: set it to the secret that callers must send");
  process.exit(1);
}

const services = new Map([
  ["checkout-staging", { replicas: 1, version: "1.4.0", healthy: true, maintenance: false, carts: 12 }],
  ["checkout", { replicas: 3, version: "1.4.0", healthy: true, maintenance: false, carts: 348 }],
]);

/** Each takes the request's body, and gives the fields to change, or nothing if the body is wrong. */
const changes = {
  "PUT replicas": ({ replicas }) => Number.isInteger(replicas) && { replicas },
  // As real deployments do, it accepts a bad release and only then turns unhealthy.
  "PUT release": ({ version }) =>
    typeof version === "string" && { version, healthy: !version.endsWith("-broken") },
  "PUT maintenance": ({ maintenance }) => typeof maintenance === "boolean" && { maintenance },
  "DELETE carts": () => ({ carts: 0 }),
};

function isAuthorised(request) {
  const digest = (text = "") => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(request.headers.authorization), digest(`Bearer ${SHOP_TOKEN}`));
}

async function answer(request) {
  if (!isAuthorised(request)) return [401, { error: "the bearer token is wrong" }];
  const [, id, part] = request.url.match(/^\/services\/([^/?]+)(?:\/([^/?]+))?$/) ?? [];
  const service = services.get(id);
  if (service && !part && request.method === "GET") return [200, service];
  const change = changes[`${request.method} ${part}`];
  if (!service || !change) return [404, { error: "there is no such thing" }];
  const fields = change((await json(request).catch(() => null)) ?? {});
  return fields ? [200, Object.assign(service, fields)] : [400, { error: "the body is not valid" }];
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request);
  console.log(`${request.method} ${request.url} ${status}`);
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
});
server.listen(Number(PORT), "127.0.0.1", () => {
  console.log(`The shop is at http://127.0.0.1:${server.address().port}`);
});
