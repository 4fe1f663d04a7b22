import { Hono } from "hono";
import { log } from "../log.ts";
import { accessApi } from "./access.ts";
import { AssetUploads } from "./assets.ts";
import { forbid, refuseBrowsers } from "./authorization.ts";
import type { Cloud } from "./cloud.ts";
import { controlApi } from "./control.ts";
import { d1Api } from "./d1.ts";
import { dnsApi } from "./dns.ts";
import { ApiError, param, refuse } from "./envelope.ts";
import { identityApi } from "./identity.ts";
import { kvApi } from "./kv.ts";
import { queuesApi } from "./queues.ts";
import { r2Api } from "./r2.ts";
import { routesApi } from "./routes.ts";
import { workersApi } from "./workers.ts";
import { zonesApi } from "./zones.ts";

const V4 = "/client/v4";
const ACCOUNT = `${V4}/accounts/:account`;
const ZONE = `${V4}/zones/:zone`;

/** Cloudflare's REST API, and under `/local` the controls that stand in for its dashboard. */
export function api(cloud: Cloud): Hono {
  const assets = new AssetUploads(cloud.code);
  return new Hono()
    .use(refuseBrowsers)
    .use(`${ACCOUNT}/*`, (c, next) => {
      const id = param(c, "account");
      if (!/^[0-9a-f]{32}$/.test(id))
        refuse(404, 7003, `Could not route to ${c.req.path}: the account id is malformed.`);
      return id === cloud.account.state.id ? next() : forbid();
    })
    .route(V4, identityApi(cloud))
    .route(`${ACCOUNT}/d1/database`, d1Api(cloud))
    .route(`${ACCOUNT}/storage/kv/namespaces`, kvApi(cloud))
    .route(`${ACCOUNT}/r2/buckets`, r2Api(cloud))
    .route(`${ACCOUNT}/queues`, queuesApi(cloud))
    .post(`${ACCOUNT}/workers/assets/upload`, (c) => assets.receive(c))
    .route(`${ACCOUNT}/workers`, workersApi(cloud, assets))
    .route(`${ACCOUNT}/access`, accessApi(cloud))
    .route(`${V4}/zones`, zonesApi(cloud))
    .route(`${ZONE}/dns_records`, dnsApi(cloud))
    .route(`${ZONE}/workers/routes`, routesApi(cloud))
    .route("/local", controlApi(cloud))
    .notFound((c) => {
      log(`${c.req.method} ${c.req.path} is not modelled`);
      return new ApiError(404, 7003, `Could not route to ${c.req.path}.`).toResponse();
    })
    .onError((error, c) => {
      if (error instanceof ApiError) return error.toResponse();
      log(`${c.req.method} ${c.req.path} failed: ${error.stack}`);
      return new ApiError(500, 10002, `The local Cloudflare failed: ${error.message}`).toResponse();
    });
}
