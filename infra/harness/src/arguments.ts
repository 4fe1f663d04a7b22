import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { Hostname } from "./edge/routing.ts";

const USAGE = "usage: harness --data-dir DIR [--publish HOSTNAME=PORT]... [--stand-in PATTERN=PORT]...";

const Port = z.string().regex(/^\d+$/).transform(Number).pipe(z.int().min(1).max(65535));
const Pattern = z
  .string()
  .toLowerCase()
  .refine((text) => Hostname.safeParse(text.replace(/^\*\./, "")).success);

export function parseArguments(args: string[]) {
  const { values } = parseArgs({
    args,
    options: {
      "data-dir": { type: "string" },
      publish: { type: "string", multiple: true, default: [] },
      "stand-in": { type: "string", multiple: true, default: [] },
    },
  });
  if (!values["data-dir"]) throw new Error(`--data-dir is missing\n${USAGE}`);
  return {
    dataDir: resolve(values["data-dir"]),
    published: portsByName("--publish", values.publish, Hostname),
    standIns: portsByName("--stand-in", values["stand-in"], Pattern),
  };
}

function portsByName(option: string, texts: string[], Name: z.ZodType<string>): Map<string, number> {
  const ports = new Map<string, number>();
  for (const text of texts) {
    const { data } = z.tuple([Name, Port]).safeParse(text.split("="));
    if (!data) throw new Error(`${option} ${text} is not a hostname and a port from 1 to 65535\n${USAGE}`);
    if (ports.has(data[0])) throw new Error(`${option} names ${data[0]} twice`);
    ports.set(...data);
  }
  return ports;
}
