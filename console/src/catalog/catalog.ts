import { useQuery } from "@tanstack/react-query";
import { ask, readAll } from "../api/gateway.ts";
import { CatalogDocument, type OperationFragment } from "../api/generated.ts";
import { objectOf, objectsOf } from "../ui/json.ts";

export interface Operation extends OperationFragment {
  /** The environment of each of its targets. */
  environmentOf: Map<string, string>;
  /** The environments in which a policy lets it earn autonomy. */
  earnsIn: string[];
}

async function readCatalog() {
  const { catalog } = await ask(CatalogDocument, {});
  const nodes = await readAll(async (after) =>
    after ? (await ask(CatalogDocument, { after })).catalog.operations : catalog.operations,
  );
  const { targets, policies } = objectOf(catalog.document);
  const environments = new Map(
    objectsOf(targets).map(({ name, environment }) => [name, String(environment)]),
  );
  const operations = nodes.map(
    (operation): Operation => ({
      ...operation,
      environmentOf: new Map(operation.targets.map((target) => [target, environments.get(target) ?? ""])),
      earnsIn: objectsOf(policies)
        .filter((policy) => policy.operation === operation.name && policy.autonomy)
        .map((policy) => String(policy.environment)),
    }),
  );
  operations.sort((one, other) => one.name.localeCompare(other.name));
  return { version: catalog.version, appliedAt: catalog.appliedAt, operations };
}

export const useCatalog = () => useQuery({ queryKey: ["catalog"], queryFn: readCatalog });
