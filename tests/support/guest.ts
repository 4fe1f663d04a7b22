import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { on } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { findGuestImage, MONITORING } from "../../scripts/tools/guest.ts";
import { type Files, writeFiles } from "./files.ts";
import type { Lan } from "./lan.ts";
import { scratch, start, succeed } from "./program.ts";
import { deliver, relay } from "./relay.ts";

export type Guest = Awaited<ReturnType<typeof startGuest>>;

interface Options {
  /** By path from the root, in place before the first boot. */
  files?: Files;
  /** For each path in the guest, the file or folder of this machine that it shows, read-only. */
  binds?: Record<string, string>;
  /** Gives it a network besides its loopback. SSH and `reach` then come over that. */
  network?: { lan: Lan; address: string };
}

/**
 * Boots a Debian with systemd and sshd, in which `deploy` may use sudo. It has a loopback of its own and
 * no way out, and keeps its changes in memory, so any number can run at once.
 */
export async function startGuest({ files = {}, binds = {}, network }: Options = {}) {
  const image = findGuestImage();
  if (!image) throw new Error("there is no guest image yet: run `npm test -- servers` once");
  const name = `mnemose-${randomBytes(6).toString("hex")}`;
  const cwd = scratch();
  await succeed("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", "key"], { cwd });
  const [key, hostKey] = [join(cwd, "key"), join(image, "etc/ssh/ssh_host_ed25519_key.pub")];
  writeFiles(join(cwd, "files"), {
    "etc/hostname": `${name}\n`,
    "etc/hosts": `127.0.0.1 localhost ${name}\n`,
    "etc/ssh/authorized_keys": readFileSync(`${key}.pub`, "utf8"),
    "etc/ssh/sshd_config.d/tests.conf": `ListenAddress ${network ? "0.0.0.0" : "127.0.0.1"}\nAuthorizedKeysFile /etc/ssh/authorized_keys\nMaxStartups 100\nMaxSessions 100\n`,
    "etc/sudoers.d/deploy": "deploy ALL=(ALL) NOPASSWD: ALL\n",
    // An empty unit is a masked one.
    ...Object.fromEntries(MONITORING.map((server) => [`etc/systemd/system/${server}.service`, ""])),
    ...files,
  });

  const options = Object.entries(binds).map(([inside, outside]) => `--bind-ro=${outside}:${inside}`);
  // For a firewall, in the guest's own namespace.
  if (network) options.push("--capability=CAP_NET_ADMIN");
  const script = join(import.meta.dirname, "guest.sh");
  const keeper = start("bash", [script, name, image, cwd, ...options], { cwd, leader: true });
  const [, nspawn] = await keeper.said("stdout", /^nspawn (\d+)\n/);
  await keeper.said("stderr", /Reached target .*Multi-User System/);
  const init = readFileSync(`/proc/${nspawn}/task/${nspawn}/children`, "utf8").trim();
  const enter = (argv: string[]) => ["--all", "--target", init, ...argv];
  const inside = { cwd, env: { PATH: "/usr/local/bin:/usr/sbin:/usr/bin" } };

  const far = spawn("ip", ["netns", "exec", name, process.execPath, join(import.meta.dirname, "relay.ts")], {
    stdio: ["ignore", "inherit", "inherit", "ipc"],
  }).on("message", deliver);
  void keeper.ended.then(() => far.kill());
  await network?.lan.connect(name, network.address);
  const reach = (port: number) =>
    network?.lan.reach(network.address, port) ??
    relay(0, port, (message, socket) => far.send(message, socket, () => {}));

  const admitted: Record<number, Promise<void>> = {};
  async function listen(port: number) {
    const messages = on(far, "message");
    far.send({ listen: port });
    for await (const [message] of messages) if (message.listen === port) return;
  }

  const sshPort = await reach(22);
  writeFiles(cwd, { known_hosts: `[127.0.0.1]:${sshPort} ${readFileSync(hostKey, "utf8")}` });

  const guest = {
    name,
    /** Runs a program that has to succeed, as the guest's root, and gives its output. */
    run: async (...argv: string[]) => (await succeed("nsenter", enter(argv), inside)).trim(),
    /** A path on this machine to a file of the guest. */
    path: (path: string) => join(`/proc/${init}/root`, path),
    /** Gives a port on this machine's loopback that leads to that one of the guest. */
    reach,
    /** Lets the guest reach a port on this machine's loopback, under the same number. */
    admit(port: number) {
      admitted[port] ??= listen(port);
      return admitted[port];
    },
    /** For `ssh -F`. */
    sshConfig: join(cwd, "ssh_config"),
    sshPort,
    stop: () => keeper.stop(),
  };
  writeFiles(cwd, {
    ssh_config: `User deploy\nIdentityFile "${key}"\nIdentitiesOnly yes\nUserKnownHostsFile "${cwd}/known_hosts"\n`,
  });
  await vi.waitFor(
    async () => expect(await guest.run("systemctl", "is-active", "ssh")).toBe("active"),
    60_000,
  );
  return guest;
}
