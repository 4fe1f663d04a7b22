import { type Context, Hono } from "hono";
import { z } from "zod";
import { liveVersion } from "../account/model.ts";
import type { Cloud } from "./cloud.ts";
import { jsonBody, ok, param, refuse } from "./envelope.ts";
import { deploy, findScript, type Releases } from "./releases.ts";
import { secretViews } from "./worker-views.ts";

const BAD_REQUEST = 10026;

const Secret = z.object({ type: z.literal("secret_text"), name: z.string().min(1), text: z.string() });

/** A merge patch, in which null deletes a secret. */
const Changes = z.record(z.string().min(1), Secret.pick({ text: true }).nullable());

export function secretsApi({ account }: Cloud, releases: Releases): Hono {
  const find = (c: Context) => findScript(c, account.state);
  const findSecret = (c: Context, secret = param(c, "secret")) =>
    secretViews(find(c)).find(({ name }) => name === secret) ??
    refuse(404, 10056, `Binding '${secret}' not found.`);

  /** Secrets belong to a version, so changing them deploys a new one. */
  const change = (c: Context, changes: z.infer<typeof Changes>, result: () => unknown) =>
    releases.revise(c, {
      program() {
        const script = find(c);
        const live = liveVersion(script);
        if (live !== script.versions[0])
          refuse(400, 10215, "Secrets cannot be edited while the Worker's latest version is not deployed.");
        const replaced = live.bindings.filter(({ name }) => Object.hasOwn(changes, name));
        const taken = replaced.find(({ type }) => type !== "secret_text");
        if (taken) refuse(400, 10053, `Binding name '${taken.name}' already in use.`);
        const added = Object.entries(changes).flatMap(([name, secret]) =>
          secret ? [{ type: "secret_text" as const, name, text: secret.text }] : [],
        );
        return {
          ...live,
          bindings: [...live.bindings.filter((binding) => !replaced.includes(binding)), ...added],
        };
      },
      annotations: { "workers/triggered_by": "secret" },
      commit(script, version, state) {
        deploy(state, script, version);
        return ok(result());
      },
    });

  return new Hono()
    .get("/secrets", (c) => ok(secretViews(find(c))))
    .put("/secrets", async (c) => {
      const secret = await jsonBody(c, Secret, BAD_REQUEST);
      return change(c, { [secret.name]: secret }, () => findSecret(c, secret.name));
    })
    .get("/secrets/:secret", (c) => ok(findSecret(c)))
    .delete("/secrets/:secret", (c) => change(c, { [findSecret(c).name]: null }, () => null))
    .patch("/secrets-bulk", async (c) => {
      const { secrets } = await jsonBody(c, z.object({ secrets: Changes }), BAD_REQUEST);
      return change(c, secrets, () =>
        Object.fromEntries(secretViews(find(c)).map((secret) => [secret.name, secret])),
      );
    });
}
