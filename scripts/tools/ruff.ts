import { pythonTool } from "./pypi.ts";

export const ruff = pythonTool({ name: "ruff", version: "0.17.8", python: "3.10" });
