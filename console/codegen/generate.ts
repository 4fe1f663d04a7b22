import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codegen } from "@graphql-codegen/core";
import * as documentNode from "@graphql-codegen/typed-document-node";
import * as operations from "@graphql-codegen/typescript-operations";
import { parse } from "graphql";

const CONSOLE = join(import.meta.dirname, "..");
const HEADER = "// Written by `npm run codegen --workspace console`. Do not edit.";

export const GENERATED = join(CONSOLE, "src/api/generated.ts");

/** Checks the console's operations against the published schema, and gives their types. */
export async function generate(): Promise<string> {
  const read = (path: string) => parse(readFileSync(join(CONSOLE, path), "utf8"));
  const paths = globSync("src/**/*.graphql", { cwd: CONSOLE }).sort();
  const code = await codegen({
    filename: GENERATED,
    schema: read("../schema.graphql"),
    documents: paths.map((location) => ({ location, document: read(location) })),
    plugins: [{ operations: {} }, { documentNode: {} }],
    pluginMap: { operations, documentNode },
    config: {
      // Text, so that the browser needs no GraphQL parser.
      documentMode: "string",
      scalars: { ID: "string", DateTime: "string", JSON: "unknown" },
      strictScalars: true,
      useTypeImports: true,
    },
  });
  return `${HEADER}\n${code}\n`;
}

if (process.argv[1] === import.meta.filename) writeFileSync(GENERATED, await generate());
