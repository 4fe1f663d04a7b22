import { pythonTool } from "./pypi.ts";

/** An AWS that owes nothing to this project, for the installer's state and the AWS extension. */
export const moto = pythonTool({
  name: "moto",
  extra: "server",
  version: "5.2.7",
  python: "3.10",
  // Compiling every module of every AWS service would take longer than the tests do.
  pip: ["--no-compile"],
});
