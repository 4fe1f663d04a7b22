// What the `hosting` suite's guests install. They have no way out, so it is fetched once and served to them.

import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { addToCache, findCached } from "../bootstrap/cache.js";
import type { Run } from "../bootstrap/programs.js";
import type { Step } from "../steps/step.ts";
import { findGuestImage, guestImage } from "./guest.ts";

/** To let a playbook install another package, name it here. What it depends on comes with it. */
const DEBIAN = [
  "acl",
  "ca-certificates",
  "certbot",
  "iproute2",
  "nftables",
  "nginx-light",
  "openssl",
  "postgresql",
  "python3-apt",
  "python3-cryptography",
  "python3-venv",
  "redis-server",
  "unattended-upgrades",
];

const WHEELS = ["uv==0.14.0", "gunicorn==27.0.1", "pg8000==1.31.8"];

const digest = (content: string | Buffer) => createHash("sha256").update(content).digest("hex");
const DEBIAN_ENTRY = `debs-${digest(DEBIAN.join()).slice(0, 12)}`;
const WHEELS_ENTRY = `wheels-${digest(WHEELS.join()).slice(0, 12)}`;

export const debianMirror: Step = {
  title: "Find the guests' Debian packages",
  needs: [guestImage],
  async perform({ run }) {
    if (findCached(DEBIAN_ENTRY)) return "cached";
    await addToCache(DEBIAN_ENTRY, async (prefix, scratch) => {
      const [debs, programs] = [join(prefix, "debs"), join(prefix, "bin")];
      for (const folder of [debs, programs, join(scratch, "lists"), join(scratch, "archives")]) {
        await mkdir(folder, { recursive: true });
      }
      const apt = aptOfGuest(run, scratch);
      await apt("update");
      await apt("install", "--download-only", "--no-install-recommends", ...DEBIAN);
      await publish(run, join(scratch, "archives"), debs);

      await apt("download", "pebble");
      const pebble = (await readdir(scratch)).filter((file) => file.endsWith(".deb"));
      await run("dpkg-deb", ["--extract", ...pebble, "pebble"], { cwd: scratch });
      await rename(join(scratch, "pebble/usr/bin/pebble"), join(programs, "pebble"));
    });
    return "by apt";
  },
};

export const pythonMirror: Step = {
  title: "Find the guests' Python packages",
  async perform({ run }) {
    if (findCached(WHEELS_ENTRY)) return "cached";
    await addToCache(WHEELS_ENTRY, async (prefix) => {
      const wheels = join(prefix, "wheels");
      const pip = (...args: string[]) => run(join(prefix, "bin/python"), ["-m", "pip", ...args]);
      await run("python3", ["-m", "venv", prefix]);
      await pip("download", "--only-binary", ":all:", "--dest", wheels, ...WHEELS);
      await pip("install", "--no-index", "--find-links", wheels, ...WHEELS.filter((pin) => /^uv=/.test(pin)));
    });
    return "from PyPI";
  },
};

/** The folders to serve, and the programs that the tests run themselves, once all are in the cache. */
export function findMirrors() {
  const [debian, python] = [findCached(DEBIAN_ENTRY), findCached(WHEELS_ENTRY)];
  if (!debian || !python) return undefined;
  return {
    debs: join(dirname(debian), "debs"),
    wheels: join(dirname(python), "wheels"),
    pebble: join(debian, "pebble"),
    uv: join(python, "uv"),
  };
}

/** This machine's apt, with the guest's sources, keys and installed packages, and writing only in `scratch`. */
function aptOfGuest(run: Run, scratch: string) {
  const image = findGuestImage();
  const options = Object.entries({
    "Dir::Etc::SourceList": `${image}/etc/apt/sources.list`,
    "Dir::Etc::SourceParts": `${image}/etc/apt/sources.list.d`,
    "Dir::Etc::TrustedParts": `${image}/etc/apt/trusted.gpg.d`,
    "Dir::Etc::PreferencesParts": `${image}/etc/apt/preferences.d`,
    "Dir::State": scratch,
    "Dir::State::status": `${image}/var/lib/dpkg/status`,
    "Dir::Cache": scratch,
    "Debug::NoLocking": true,
    "APT::Sandbox::User": "root",
    "Acquire::Languages": "none",
  }).map(([name, value]) => `--option=${name}=${value}`);
  return (...args: string[]) => run("apt-get", ["--quiet", "--yes", ...options, ...args], { cwd: scratch });
}

/** Moves packages into a flat repository, and writes its index. */
async function publish(run: Run, archives: string, repository: string) {
  const stanzas = [];
  for (const file of (await readdir(archives)).filter((file) => file.endsWith(".deb"))) {
    const name = file.replace(/_.*/, ".deb");
    await rename(join(archives, file), join(repository, name));
    const content = await readFile(join(repository, name));
    const control = await run("dpkg-deb", ["--field", join(repository, name)]);
    stanzas.push(`${control}Filename: ./${name}\nSize: ${content.length}\nSHA256: ${digest(content)}\n`);
  }
  await writeFile(join(repository, "Packages"), stanzas.join("\n"));
}
