import { scratch, start } from "./program.ts";

/** Gives the URL of an empty moto. `npm test -- clouds` puts it on PATH. */
export async function startMoto() {
  const options = { cwd: scratch(), env: { AWS_EC2_METADATA_DISABLED: "true" } };
  const server = start("moto_server", ["-H", "127.0.0.1", "-p", "0"], options);
  return (await server.said("stderr", /Running on (http:\/\/127\.0\.0\.1:\d+)\n/))[1];
}
