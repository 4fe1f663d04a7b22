// A stamp records which inputs a step last turned into which outputs. Inputs are compared by content,
// so a fresh clone's dates or a branch switched back and forth rebuild nothing. Outputs can be large,
// and are compared by size and date, which is enough to see that something else removed or wrote them.

import { createHash, hash } from "node:crypto";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { WORK_FOLDER } from "../checkout.ts";
import type { Product } from "./step.ts";

export function digestInputs({ inputs, except = [], facts }: Product): string {
  const digest = createHash("sha256").update(JSON.stringify([facts?.()]));
  for (const file of inputs.flatMap((input) => filesIn(input, except))) {
    digest.update(`${file}\0${hash("sha256", readFileSync(file))}`);
  }
  return digest.digest("hex");
}

export function isCurrent(product: Product, inputDigest = digestInputs(product)): boolean {
  const file = stampFile(product);
  return existsSync(file) && readFileSync(file, "utf8") === stampText(product, inputDigest);
}

export function stamp(product: Product, inputDigest: string): void {
  const file = stampFile(product);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, stampText(product, inputDigest));
}

function stampFile({ outputs }: Product): string {
  return join(WORK_FOLDER, "stamps", hash("sha256", outputs.join("\0")).slice(0, 16));
}

function stampText({ outputs }: Product, inputDigest: string): string {
  const files = outputs.flatMap((output) => filesIn(output, []));
  const described = files.map((file) => {
    const { size, mtimeMs } = lstatSync(file);
    return [file, size, mtimeMs];
  });
  return JSON.stringify({ format: 1, inputs: inputDigest, outputs: described });
}

function filesIn(path: string, except: string[]): string[] {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found || except.includes(path)) return [];
  if (!found.isDirectory()) return [path];
  // Hidden files are editors' and tools' leavings, and package-lock.json speaks for node_modules.
  return readdirSync(path)
    .filter((name) => !name.startsWith(".") && name !== "node_modules")
    .sort()
    .flatMap((name) => filesIn(join(path, name), except));
}
