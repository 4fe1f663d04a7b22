import type { Context } from "hono";
import { z } from "zod";
import { Binding } from "../account/bindings.ts";
import type { CodeStore } from "../account/code.ts";
import type { Module, ModuleType, Program } from "../account/model.ts";
import type { AssetUploads } from "./assets.ts";
import { formBody, parseJson, partBytes, refuse } from "./envelope.ts";

export const INVALID = 10021;

const SCRIPT_BYTES = 64 * 1024 * 1024;

const MODULE_TYPES = new Map<string, ModuleType>([
  ["application/javascript+module", "esm"],
  ["text/javascript+module", "esm"],
  ["application/javascript", "cjs"],
  ["text/javascript", "cjs"],
  ["application/wasm", "wasm"],
  ["application/json", "json"],
  ["application/octet-stream", "data"],
  ["text/plain", "text"],
]);

const Inherited = z.object({ type: z.literal("inherit"), name: z.string() });
const RequestedBinding = z.discriminatedUnion("type", [Binding, Inherited]);

export const Annotations = z.record(z.string(), z.string().max(1000));

/** What belongs to the Worker and not to a version. It is stored and served, and has no effect here. */
export const ScriptSettings = z
  .object({
    tags: z.array(z.string()).nullable(),
    logpush: z.boolean(),
    observability: z.json(),
    tail_consumers: z.json(),
  })
  .partial();

export const Settings = ScriptSettings.extend({
  bindings: z.array(RequestedBinding).optional(),
  compatibility_date: z.iso.date().optional(),
  compatibility_flags: z.array(z.string()).optional(),
  annotations: Annotations.default({}),
});

const Metadata = Settings.extend({
  main_module: z.string("the local Cloudflare runs only Workers that have a main ES module"),
  keep_bindings: z.array(z.string()).default([]),
  keep_assets: z.boolean().default(false),
  assets: z
    .object({
      jwt: z.string(),
      config: z
        .object({
          html_handling: z.enum([
            "auto-trailing-slash",
            "drop-trailing-slash",
            "force-trailing-slash",
            "none",
          ]),
          not_found_handling: z.enum(["single-page-application", "404-page", "none"]),
          run_worker_first: z.union([z.boolean(), z.array(z.string())]),
          _headers: z.string(),
          _redirects: z.string(),
        })
        .partial()
        .default({}),
    })
    .optional(),
});

export interface Upload {
  metadata: z.infer<typeof Metadata>;
  /** The uploaded program, given the one from which it may inherit bindings and assets. */
  over(previous: Program | undefined): Program;
}

/** Reads the multipart form in which a Worker or a version of it is uploaded. */
export async function readUpload(c: Context, code: CodeStore, assetUploads: AssetUploads): Promise<Upload> {
  const form = await formBody(c, INVALID);
  const metadata = parseJson(Metadata, String(await partBytes(form.get("metadata"))), INVALID);
  const modules = await readModules(form, code);
  const {
    main_module,
    compatibility_date,
    compatibility_flags = [],
    bindings = [],
    keep_bindings,
  } = metadata;
  if (!modules.some(({ name, type }) => name === main_module && type === "esm")) {
    refuse(400, INVALID, `The upload has no ES module named ${main_module}.`);
  }

  const { _headers, _redirects, ...routing } = metadata.assets?.config ?? {};
  const assets = metadata.assets && {
    site: assetUploads.complete(metadata.assets.jwt, { _headers, _redirects }),
    ...routing,
  };
  return {
    metadata,
    over: (previous) => ({
      main_module,
      modules,
      compatibility_date,
      compatibility_flags,
      assets: assets ?? (metadata.keep_assets ? previous?.assets : undefined),
      bindings: inheritBindings(bindings, previous?.bindings ?? [], keep_bindings),
    }),
  };
}

/** Secrets are always kept, unless a requested binding takes their name. */
export function inheritBindings(
  requested: z.infer<typeof RequestedBinding>[],
  previous: Binding[],
  keptTypes: string[] = [],
): Binding[] {
  const names = new Set<string>();
  const bindings = requested.map((binding) => {
    if (names.has(binding.name)) refuse(400, 10053, `Binding name '${binding.name}' already in use.`);
    names.add(binding.name);
    if (binding.type !== "inherit") return binding;
    return (
      previous.find(({ name }) => name === binding.name) ??
      refuse(400, 10057, `There is no binding '${binding.name}' to inherit.`)
    );
  });
  const kept = previous.filter(
    ({ type, name }) => !names.has(name) && (type === "secret_text" || keptTypes.includes(type)),
  );
  return [...bindings, ...kept];
}

async function readModules(form: FormData, code: CodeStore): Promise<Module[]> {
  const modules: Module[] = [];
  let bytes = 0;
  for (const [field, part] of form) {
    if (field === "metadata" || typeof part === "string" || part.type === "application/source-map") continue;
    bytes += part.size;
    if (bytes > SCRIPT_BYTES) refuse(400, 10027, `A Worker holds at most ${SCRIPT_BYTES} bytes.`);
    const type =
      MODULE_TYPES.get(part.type.replace(/;.*/, "")) ??
      refuse(400, INVALID, `The module ${field} has the unsupported type ${part.type}.`);
    modules.push({ name: field, type, digest: code.putModule(await partBytes(part)) });
  }
  return modules;
}
