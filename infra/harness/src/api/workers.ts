import { type Context, Hono } from "hono";
import { z } from "zod";
import { now } from "../account/account.ts";
import { liveVersion, remove } from "../account/model.ts";
import { WORKERS_DEV_SUFFIX, WORKERS_SUBDOMAIN } from "../edge/routing.ts";
import { isValidCron } from "../events/crons.ts";
import type { AssetUploads } from "./assets.ts";
import { requires } from "./authorization.ts";
import type { Cloud } from "./cloud.ts";
import { domainsApi } from "./domains.ts";
import { formBody, jsonBody, ok, param, parseJson, partBytes, refuse } from "./envelope.ts";
import { deploy, findScript, Releases } from "./releases.ts";
import { replaceRoutes } from "./routes.ts";
import { secretsApi } from "./secrets.ts";
import { INVALID, inheritBindings, readUpload, ScriptSettings, Settings } from "./upload.ts";
import { versionsApi } from "./versions.ts";
import { scriptSettingsView, scriptView, settingsView } from "./worker-views.ts";

const BAD_REQUEST = 10026;

const Schedules = z.array(z.object({ cron: z.string() }));
const Subdomain = z.object({ enabled: z.boolean(), previews_enabled: z.boolean().optional() });

export function workersApi(cloud: Cloud, assets: AssetUploads): Hono {
  const { account, code } = cloud;
  const releases = new Releases(cloud);
  const find = (c: Context) => findScript(c, account.state);

  const checkSubdomain = (status: number, errorCode: number) => {
    if (!account.state.features.workersSubdomain)
      refuse(status, errorCode, "This account has no workers.dev subdomain.");
  };

  const deleteWorker = (c: Context) =>
    account.change((state) => {
      const script = find(c);
      const { name } = script;
      if (state.queues.some(({ consumer }) => consumer?.script_name === name)) {
        refuse(403, 10064, "Cannot delete this Worker as it is a consumer for a Queue.");
      }
      const user = state.scripts.find(
        (other) =>
          other !== script &&
          liveVersion(other).bindings.some(
            (binding) => binding.type === "service" && binding.service === name,
          ),
      );
      if (user && c.req.query("force") !== "true")
        refuse(400, 10142, `This Worker is still bound by the Worker ${user.name}.`);

      remove(state.scripts, script);
      state.domains = state.domains.filter(({ service }) => service !== name);
      for (const zone of state.zones) zone.routes = zone.routes.filter((route) => route.script !== name);
      return ok({ id: script.tag });
    });

  return new Hono()
    .use(requires(account, "Workers Scripts"))
    .get("/subdomain", () => {
      checkSubdomain(404, 10007);
      return ok({ subdomain: WORKERS_SUBDOMAIN });
    })
    .route("/domains", domainsApi(cloud))
    .get("/services/:name", (c) =>
      ok({
        id: find(c).name,
        default_environment: { environment: "production", script: scriptView(find(c)) },
      }),
    )
    .delete("/services/:name", deleteWorker)
    .get("/workers/:name", (c) => {
      const script = find(c);
      const { tag, name, created_on, subdomain } = script;
      const url = account.state.features.workersSubdomain
        ? `https://${name}${WORKERS_DEV_SUFFIX}`
        : undefined;
      return ok({
        ...scriptSettingsView(script),
        id: tag,
        name,
        created_on,
        subdomain: { ...subdomain, url },
      });
    })
    .get("/scripts", () => ok(account.state.scripts.map(scriptView)))
    .put("/scripts/:name", async (c) => {
      if (!/^[a-z0-9_][a-z0-9_-]{0,62}$/.test(param(c, "name")))
        refuse(400, 10016, "The Worker's name is invalid.");
      const { metadata, over } = await readUpload(c, code, assets);
      return releases.revise(c, {
        program: (script) => over(script?.versions[0]),
        annotations: { ...metadata.annotations, "workers/triggered_by": "upload" },
        commit(script, version, state) {
          deploy(state, script, version);
          Object.assign(script.settings, ScriptSettings.parse(metadata));
          return ok(scriptView(script));
        },
      });
    })
    .delete("/scripts/:name", deleteWorker)
    .post("/scripts/:name/assets-upload-session", (c) => assets.begin(c))
    .get("/scripts/:name/settings", (c) => ok(settingsView(find(c))))
    .patch("/scripts/:name/settings", async (c) => {
      const part = (await formBody(c, INVALID)).get("settings");
      const settings = parseJson(Settings, String(await partBytes(part)), INVALID);
      return releases.revise(c, {
        program() {
          const live = liveVersion(find(c));
          return {
            ...live,
            compatibility_date: settings.compatibility_date ?? live.compatibility_date,
            compatibility_flags: settings.compatibility_flags ?? live.compatibility_flags,
            bindings: inheritBindings(settings.bindings ?? live.bindings, live.bindings),
          };
        },
        annotations: { ...settings.annotations, "workers/triggered_by": "settings" },
        commit(script, version, state) {
          deploy(state, script, version);
          Object.assign(script.settings, ScriptSettings.parse(settings));
          return ok(settingsView(script));
        },
      });
    })
    .get("/scripts/:name/script-settings", (c) => ok(scriptSettingsView(find(c))))
    .patch("/scripts/:name/script-settings", async (c) => {
      const settings = await jsonBody(c, ScriptSettings, BAD_REQUEST);
      account.change(() => Object.assign(find(c).settings, settings));
      return ok(scriptSettingsView(find(c)));
    })
    .get("/scripts/:name/schedules", (c) => ok({ schedules: find(c).schedules }))
    .put("/scripts/:name/schedules", async (c) => {
      const crons = new Set((await jsonBody(c, Schedules, BAD_REQUEST)).map(({ cron }) => cron));
      const script = find(c);
      const schedules = [...crons].map((cron) => {
        if (!isValidCron(cron)) refuse(400, 10100, `invalid cron string: ${cron}`);
        return (
          script.schedules.find((schedule) => schedule.cron === cron) ?? {
            cron,
            created_on: now(),
            modified_on: now(),
          }
        );
      });
      account.change(() => Object.assign(script, { schedules }));
      return ok({ schedules });
    })
    .get("/scripts/:name/subdomain", (c) => ok(find(c).subdomain))
    .post("/scripts/:name/subdomain", async (c) => {
      const { enabled, previews_enabled = enabled } = await jsonBody(c, Subdomain, BAD_REQUEST);
      if (enabled) checkSubdomain(400, 10063);
      return ok(account.change(() => Object.assign(find(c).subdomain, { enabled, previews_enabled })));
    })
    .put("/scripts/:name/routes", requires(account, "Workers Routes"), (c) => replaceRoutes(c, account))
    .route("/scripts/:name", versionsApi(cloud, releases, assets))
    .route("/scripts/:name", secretsApi(cloud, releases));
}
