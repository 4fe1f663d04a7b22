import { pythonTool } from "./pypi.ts";

/** An S3 that owes nothing to this project, on which the installer's state is tested. */
export const moto = pythonTool({
  name: "moto",
  extra: "server",
  version: "5.2.7",
  python: "3.10",
  // Compiling every module of every AWS service would take longer than the tests do.
  pip: ["--no-compile"],
});
