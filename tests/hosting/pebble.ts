import { readFileSync } from "node:fs";
import { get } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { vi } from "vitest";
import { writeFiles } from "../support/files.ts";
import { type Lan, OUTSIDER } from "../support/lan.ts";
import { scratch, start, succeed } from "../support/program.ts";

/** Let's Encrypt's ACME server for tests. It really fetches each challenge, from port 80 of where `hosts` says. */
export async function startPebble(program: string, lan: Lan, hosts: string) {
  const cwd = scratch();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2 -subj /CN=pebble";
  const names = `subjectAltName=IP:${OUTSIDER},IP:127.0.0.1`;
  await succeed("openssl", [...request.split(" "), "-addext", names, "-keyout", "key", "-out", "cert"], {
    cwd,
  });
  const pebble = {
    listenAddress: `${OUTSIDER}:14000`,
    managementListenAddress: `${OUTSIDER}:15000`,
    certificate: "cert",
    privateKey: "key",
    httpPort: 80,
    tlsPort: 443,
  };
  writeFiles(cwd, { hosts, "pebble.json": JSON.stringify({ pebble }) });
  const script = 'mount --bind hosts /etc/hosts && exec setpriv --pdeathsig KILL "$0" -config pebble.json';
  const env = { PEBBLE_VA_NOSLEEP: "1", PEBBLE_WFE_NONCEREJECT: "0" };
  const running = start("nsenter", lan.enter("unshare", "--mount", "sh", "-c", script, program), {
    cwd,
    env,
  });
  await running.said("stdout", /ACME directory available/);

  const own = readFileSync(join(cwd, "cert"), "utf8");
  const roots = `https://127.0.0.1:${await lan.reach(OUTSIDER, 15000)}/roots/0`;
  const fetchRoot = () =>
    new Promise<string>((resolve, reject) =>
      get(roots, { ca: own }, (response) => resolve(text(response))).on("error", reject),
    );
  return {
    directory: `https://${pebble.listenAddress}/dir`,
    /** The certificate with which it serves. */
    own,
    /** What the certificates that it issues lead to. */
    root: await vi.waitFor(fetchRoot, 30_000),
  };
}
