import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { httpServer } from "../support/http.ts";

/** Serves a folder of wheels on loopback, as a simple repository (PEP 503). */
export async function startPythonIndex(wheels: string) {
  const pages = new Map<string, string | Buffer>();
  for (const file of readdirSync(wheels)) {
    const content = readFileSync(join(wheels, file));
    const page = `/simple/${file.split("-")[0].toLowerCase().replaceAll(/[_.]/g, "-")}/`;
    const sha256 = createHash("sha256").update(content).digest("hex");
    pages.set(page, `<!doctype html><a href="/${file}#sha256=${sha256}">${file}</a>`);
    pages.set(`/${file}`, content);
  }
  const server = httpServer(({ url }, response) => {
    const content = pages.get(url) ?? "";
    const type = url.endsWith("/") ? "text/html" : "application/octet-stream";
    response.writeHead(content ? 200 : 404, { "content-type": type, "content-length": content.length });
    response.end(content);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}/simple` };
}
