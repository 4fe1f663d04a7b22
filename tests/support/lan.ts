import { spawn } from "node:child_process";
import { on } from "node:events";
import { join } from "node:path";
import { scratch, succeed } from "./program.ts";
import { relay } from "./relay.ts";

export type Lan = Awaited<ReturnType<typeof startLan>>;

/** The address from which the tests, and so Ansible, come to a guest. */
export const OUTSIDER = "10.77.0.1";

/**
 * A bridge in a network namespace of its own, which ends with the tests. What reaches a guest over it
 * has to pass the guest's firewall, unlike what comes over its loopback.
 */
export async function startLan() {
  const far = spawn("unshare", ["--net", process.execPath, join(import.meta.dirname, "relay.ts")], {
    stdio: ["ignore", "inherit", "inherit", "ipc"],
  });
  const cwd = scratch();
  const enter = (...argv: string[]) => ["--net", "--target", `${far.pid}`, ...argv];
  const configure = (argv: string[], lines: string[]) =>
    succeed("nsenter", [...argv, "ip", "-batch", "-"], { cwd, input: `${lines.join("\n")}\n` });

  // Until it answers, the process may still be in this machine's namespace.
  for await (const [message] of on(far, "message", { close: ["exit"] })) if (message.ready) break;
  await configure(enter(), [
    "link set lo up",
    "link add name lan type bridge",
    `address add ${OUTSIDER}/24 dev lan`,
    "link set lan up",
  ]);

  return {
    /** The arguments with which `nsenter` runs a program at the outsider's address. */
    enter,
    async connect(namespace: string, address: string) {
      const socket = `to-${address.split(".").at(-1)}`;
      await configure(enter(), [
        `link add name ${socket} type veth peer name eth0 netns ${namespace}`,
        `link set ${socket} master lan up`,
      ]);
      await configure(
        [`--net=/run/netns/${namespace}`],
        [`address add ${address}/24 dev eth0`, "link set eth0 up", `route add default via ${OUTSIDER}`],
      );
    },
    /** Gives a port on this machine's loopback that leads to one on the bridge. */
    reach: (host: string, port: number) =>
      relay(0, port, (message, socket) => far.send({ ...message, host }, socket, () => {})),
    stop: () => far.kill(),
  };
}
