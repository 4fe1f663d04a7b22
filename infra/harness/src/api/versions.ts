import { type Context, Hono } from "hono";
import { z } from "zod";
import type { AssetUploads } from "./assets.ts";
import type { Cloud } from "./cloud.ts";
import { jsonBody, ok, param, refuse } from "./envelope.ts";
import { page } from "./paging.ts";
import { deploy, findScript, type Releases, secretsChangedSince, sourceOf } from "./releases.ts";
import { Annotations, readUpload } from "./upload.ts";
import { deploymentView, versionSummary, versionView } from "./worker-views.ts";

const BAD_REQUEST = 10026;
const WHOLE = "the local Cloudflare deploys one version, at 100 percent";

const DeploymentBody = z.object({
  strategy: z.literal("percentage"),
  versions: z.tuple([z.object({ version_id: z.string(), percentage: z.literal(100, WHOLE) })], WHOLE),
  annotations: Annotations.default({}),
});

export function versionsApi({ account, code }: Cloud, releases: Releases, assets: AssetUploads): Hono {
  const find = (c: Context) => findScript(c, account.state);
  const findVersion = (c: Context, id: string) =>
    find(c).versions.find((version) => version.id === id) ??
    refuse(404, 100146, `The version ${id} was not found.`);

  return new Hono()
    .get("/versions", (c) => {
      const size = c.req.query("deployable") === "true" ? 100 : 10;
      const { items, info } = page(c, find(c).versions, { default: size, max: 100, code: BAD_REQUEST });
      return ok({ items: items.map(versionSummary) }, info);
    })
    .post("/versions", async (c) => {
      const { metadata, over } = await readUpload(c, code, assets);
      return releases.revise(c, {
        program: () => over(find(c).versions[0]),
        annotations: { ...metadata.annotations, "workers/triggered_by": "version_upload" },
        commit: (_, version) => ok(versionView(version)),
      });
    })
    .get("/versions/:id", (c) => ok(versionView(findVersion(c, param(c, "id")))))
    .get("/deployments", (c) => ok({ deployments: find(c).deployments.map(deploymentView) }))
    .post("/deployments", async (c) => {
      const body = await jsonBody(c, DeploymentBody, BAD_REQUEST);
      const version = findVersion(c, body.versions[0].version_id);
      const changed = secretsChangedSince(find(c), version);
      if (changed.length > 0 && c.req.query("force") !== "true") {
        refuse(
          400,
          10220,
          `Use force=true to deploy this version. The following secrets have changed: ${changed.join(", ")}`,
        );
      }
      const details = {
        source: sourceOf(c),
        annotations: { ...body.annotations, "workers/triggered_by": "deployment" },
      };
      return ok(deploymentView(account.change((state) => deploy(state, find(c), version, details))));
    });
}
