import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { type DataDirectory, writeAtomically } from "../data-directory.ts";
import type { AccountState } from "./model.ts";

export function sha256(contents: string | Uint8Array): string {
  return createHash("sha256").update(contents).digest("hex");
}

/**
 * Workers' modules and static assets, stored under their digests. Each is complete on disk before the account
 * refers to it, so a crash leaves at worst a file that nothing uses.
 */
export class CodeStore {
  readonly #directory: DataDirectory;

  constructor(directory: DataDirectory) {
    this.#directory = directory;
  }

  putModule(contents: Uint8Array): string {
    const digest = sha256(contents);
    const path = join(this.#directory.modules, digest);
    if (!existsSync(path)) writeAtomically(path, contents);
    return digest;
  }

  module(digest: string): Buffer<ArrayBuffer> {
    return readFileSync(join(this.#directory.modules, digest));
  }

  /** Takes contents by path. The caller has checked that no path leaves the site. */
  putSite(files: Map<string, Uint8Array>): string {
    const site = sha256(
      JSON.stringify([...files].map(([path, contents]) => [path, sha256(contents)]).sort()),
    );
    if (existsSync(this.sitePath(site))) return site;

    const draft = mkdtempSync(join(this.#directory.scratch, "site-"));
    for (const [path, contents] of files) {
      mkdirSync(dirname(join(draft, path)), { recursive: true });
      writeFileSync(join(draft, path), contents);
    }
    renameSync(draft, this.sitePath(site));
    return site;
  }

  sitePath(site: string): string {
    return join(this.#directory.sites, site);
  }

  /** Removes what no version uses. Only safe while no upload is under way, so it runs at start-up. */
  sweep(state: AccountState): void {
    const versions = state.scripts.flatMap((script) => script.versions);
    const used = new Set(
      versions.flatMap(({ modules, assets }) => [assets?.site, ...modules.map(({ digest }) => digest)]),
    );
    for (const folder of [this.#directory.modules, this.#directory.sites]) {
      for (const name of readdirSync(folder)) {
        if (/^[0-9a-f]{64}(\.draft)?$/.test(name) && !used.has(name))
          rmSync(join(folder, name), { recursive: true });
      }
    }
  }
}
