// An export of any length, chained and signed as docs/record.md specifies, and what checking it takes.

import { generateKeyPairSync, hash, sign } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { MNEMOSE, scratch, succeed } from "../../support/program.ts";

const RECEIPTS_PER_CHECKPOINT = 100;

/** Node cannot tell how much memory a child has used. This runs its arguments, and prints that first. */
const MEASURE = `
import resource, subprocess, sys, time
started = time.monotonic()
output = subprocess.check_output(sys.argv[1:], text=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(f"[{time.monotonic() - started}, {peak}, {output}]")
`;

/** Its receipts are `bodies`, again and again. */
export function writeRecord(tenantId: string, bodies: string[], receipts: number) {
  const file = join(scratch(), "record.jsonl");
  const keys = generateKeyPairSync("ed25519");
  const keyBytes = Buffer.from(keys.publicKey.export({ format: "jwk" }).x, "base64url");
  const [publicKey, keyId] = [keyBytes.toString("hex"), hash("sha256", keyBytes).slice(0, 16)];
  const time = "2026-01-01T00:00:00Z";
  const write = (...lines: object[]) =>
    appendFileSync(file, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));

  const install = "https://api.example.com";
  write({ type: "header", format: 1, install, tenantId, publicKey, exportedAt: time, withEvidence: false });
  let head = hash("sha256", `mnemose record 1\n${tenantId}`);
  for (let previous = 0; previous < receipts; previous += RECEIPTS_PER_CHECKPOINT) {
    const lines = Array.from(
      { length: Math.min(RECEIPTS_PER_CHECKPOINT, receipts - previous) },
      (_, index) => {
        const number = previous + index + 1;
        const body = bodies[number % bodies.length];
        head = hash("sha256", `${head}\n${number}\n${body}`);
        return { type: "receipt", number, body };
      },
    );
    // In the order of their names, which makes the JSON canonical.
    const { number } = lines.at(-1);
    const fields = { format: 1, head, keyId, number, previous, restore: null, sealedAt: time, tenantId };
    const signature = sign(
      null,
      Buffer.from(`mnemose checkpoint\n${JSON.stringify(fields)}`),
      keys.privateKey,
    );
    write(...lines, { type: "checkpoint", ...fields, signature: signature.toString("hex") });
  }
  write({ type: "end", receipts });

  return async function verify() {
    const command = [MNEMOSE, "record", "verify", file, "--key", publicKey, "--json"];
    const said = await succeed("python3", ["-S", "-c", MEASURE, ...command], { cwd: scratch() });
    const [seconds, bytes, verdict] = JSON.parse(said);
    expect(verdict).toMatchObject({ verified: true, receipts, sealedThrough: receipts });
    return { microsecondsEach: (seconds * 1e6) / receipts, megabytes: bytes / 1e6 };
  };
}
