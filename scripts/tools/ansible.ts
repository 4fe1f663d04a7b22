import { pythonTool } from "./pypi.ts";

const CORE = "2.19.15";

export const ansible = pythonTool({ name: "ansible-core", version: CORE, python: "3.11" });

export const ansibleLint = pythonTool({
  name: "ansible-lint",
  version: "26.11.0",
  python: "3.11",
  pip: ["--no-compile", `ansible-core==${CORE}`],
});
