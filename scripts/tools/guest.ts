// The Debian system that the `servers` suite boots. Each guest is an overlay on it, so it never changes.

import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { addToCache, findCached } from "../bootstrap/cache.js";
import { answerOf, type Run, which } from "../bootstrap/programs.js";
import type { Step } from "../steps/step.ts";

/** Each names a package and its unit. A guest boots with them masked. */
export const MONITORING = ["prometheus", "prometheus-alertmanager", "prometheus-node-exporter"];

/** A server that is added here must be configured or masked in each guest's `files`, or it starts as it comes. */
const PACKAGES = ["systemd", "systemd-sysv", "dbus", "openssh-server", "python3", "sudo", ...MONITORING];

/** The Debian package of each program that this machine needs. */
const PROGRAMS = {
  debootstrap: "debootstrap",
  "systemd-nspawn": "systemd-container",
  ip: "iproute2",
  ssh: "openssh-client",
  git: "git",
};

const ENTRY = `debian-${createHash("sha256").update(PACKAGES.join()).digest("hex").slice(0, 12)}`;

export const guestImage: Step = {
  title: "Find the Debian guest",
  async perform({ run }) {
    if (findGuestImage()) return "cached";
    const [release, ...mirror] = await debianSource(run);
    await addToCache(ENTRY, async (root) => {
      await mkdir(root);
      const options = ["--variant=minbase", "--force-check-gpg", `--include=${PACKAGES.join()}`];
      // What debootstrap mounts then goes with it, however it ends.
      await run("unshare", ["--mount", "debootstrap", ...options, release, root, ...mirror]);
      await run("chroot", [root, "/usr/sbin/useradd", "--create-home", "--password", "*", "deploy"]);
      await run("chroot", [root, "/usr/bin/apt-get", "clean"]);
    });
    return `${release}, by debootstrap`;
  },
};

/** Its root folder, once it is in the cache. */
export function findGuestImage(): string | undefined {
  const programs = findCached(ENTRY);
  return programs && dirname(programs);
}

/** Why no guest can boot on this machine, if none can. */
export function guestObstacle(): string | undefined {
  if (process.platform !== "linux" || process.geteuid?.() !== 0) return "it needs root, on Linux";
  const missing = Object.entries(PROGRAMS).flatMap(([program, source]) => (which(program) ? [] : [source]));
  return missing.length > 0 ? `it needs the packages ${missing.join(", ")}` : undefined;
}

/** This machine's release and mirror, so that what is compiled here runs there. Off Debian, debootstrap picks the mirror. */
async function debianSource(run: Run): Promise<[release: string, ...mirror: string[]]> {
  const question = ["indextargets", "--format", "$(CODENAME) $(REPO_URI)", "Label: Debian"];
  const sources = await answerOf(run("apt-get", question));
  const [, release, mirror] = sources?.match(/^([a-z]+) (https?:\S+)$/m) ?? [];
  return release && mirror ? [release, mirror] : ["stable"];
}
