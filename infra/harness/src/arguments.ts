import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { Hostname } from "./edge/routing.ts";

const USAGE = "usage: harness --data-dir DIR [--publish HOSTNAME=PORT]...";

const Port = z.string().regex(/^\d+$/).transform(Number).pipe(z.int().min(1).max(65535));
const Publication = z.tuple([Hostname, Port]);

export function parseArguments(args: string[]): { dataDir: string; published: Map<string, number> } {
  const { values } = parseArgs({
    args,
    options: { "data-dir": { type: "string" }, publish: { type: "string", multiple: true, default: [] } },
  });
  if (!values["data-dir"]) throw new Error(`--data-dir is missing\n${USAGE}`);

  const published = new Map<string, number>();
  for (const text of values.publish) {
    const { data } = Publication.safeParse(text.split("="));
    if (!data) throw new Error(`--publish ${text} is not a hostname and a port from 1 to 65535\n${USAGE}`);
    if (published.has(data[0])) throw new Error(`--publish names ${data[0]} twice`);
    published.set(...data);
  }
  return { dataDir: resolve(values["data-dir"]), published };
}
