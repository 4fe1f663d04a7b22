import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll } from "vitest";
import { findMirrors } from "../../scripts/tools/mirrors.ts";
import { type Files, writeFiles } from "../support/files.ts";
import { startGuest } from "../support/guest.ts";
import { type Lan, startLan } from "../support/lan.ts";
import { scratch } from "../support/program.ts";
import { newApplication } from "./application.ts";
import { startPebble } from "./pebble.ts";
import { startPythonIndex } from "./python-index.ts";

export type Pair = Awaited<ReturnType<typeof startPair>>;

export const DOMAIN = "shop.example.com";
export const ADDRESSES = { web1: "10.77.0.11", web2: "10.77.0.12" };

const HOSTS = `127.0.0.1 localhost\n${ADDRESSES.web1} web1 ${DOMAIN}\n${ADDRESSES.web2} web2\n`;

const QUICK_DPKG = [
  "force-unsafe-io",
  ...["doc", "man", "locale"].map((it) => `path-exclude=/usr/share/${it}/*`),
];

let lan: Lan | undefined;
afterAll(() => void lan?.stop());

/** Two bare servers on one network, with stand-ins for what they would fetch from the internet. */
export async function startPair() {
  const mirrors = findMirrors();
  if (!mirrors) throw new Error("there are no packages for the guests yet: run `npm test -- hosting` once");
  lan = await startLan();
  const [pebble, index] = await Promise.all([
    startPebble(mirrors.pebble, lan, HOSTS),
    startPythonIndex(mirrors.wheels),
  ]);
  const files: Files = {
    "etc/hosts": HOSTS,
    "etc/apt/sources.list": "deb [trusted=yes] file:/opt/debs ./\n",
    "etc/dpkg/dpkg.cfg.d/quick": `${QUICK_DPKG.join("\n")}\n`,
    "etc/pip.conf": `[global]\nindex-url = ${index.url}\ndisable-pip-version-check = true\n`,
    "etc/uv/uv.toml": `[[index]]\nurl = "${index.url}"\ndefault = true\n`,
    "usr/local/share/ca-certificates/pebble.crt": pebble.own,
    "usr/local/share/ca-certificates/pebble-root.crt": pebble.root,
  };
  async function boot(name: keyof typeof ADDRESSES) {
    const guest = await startGuest({
      files: { ...files, "etc/hostname": `${name}\n` },
      binds: { "/opt/debs": mirrors.debs },
      network: { lan, address: ADDRESSES[name] },
    });
    await guest.admit(index.port);
    return guest;
  }
  const [web1, web2, application] = await Promise.all([
    boot("web1"),
    boot("web2"),
    newApplication(mirrors.uv, index.url),
  ]);

  const folder = scratch();
  const stanzas = Object.entries({ web1, web2 }).map(
    ([name, guest]) =>
      `Host ${name}\nHostName 127.0.0.1\nPort ${guest.sshPort}\n${readFileSync(guest.sshConfig, "utf8")}`,
  );
  writeFiles(folder, { ssh_config: stanzas.join("") });
  const sshConfig = join(folder, "ssh_config");
  const hosts = { web1: { private_address: ADDRESSES.web1 }, web2: { private_address: ADDRESSES.web2 } };
  const vars = {
    ansible_ssh_common_args: `-F "${sshConfig}"`,
    ansible_pipelining: true,
    ansible_ssh_timeout: 60,
    ansible_python_interpreter: "/usr/bin/python3",
    acme_directory: pebble.directory,
    acme_email: "ops@example.com",
  };
  return { lan, web1, web2, pebble, index, application, sshConfig, inventory: { all: { hosts, vars } } };
}
