import { useQuery } from "@tanstack/react-query";
import { ask, readAll } from "../api/gateway.ts";
import { CatalogDocument, type OperationFragment } from "../api/generated.ts";
import { isObject, type JsonObject, objectOf, objectsOf } from "../ui/json.ts";
import { hostsOf } from "./targets.ts";

export interface Operation extends OperationFragment {
  /** The environments in which a policy lets it earn autonomy. */
  earnsIn: string[];
  /** That part of its declaration, if it runs a playbook. */
  ansible: JsonObject | null;
}

export type Catalog = Awaited<ReturnType<typeof readCatalog>>;

async function readCatalog() {
  const { catalog } = await ask(CatalogDocument, {});
  const nodes = await readAll(async (after) =>
    after ? (await ask(CatalogDocument, { after })).catalog.operations : catalog.operations,
  );
  const document = objectOf(catalog.document);
  const { targets, policies, fleets, operations: declared } = document;
  const operations = nodes.map((operation): Operation => {
    const ansible = objectsOf(declared).find(({ name }) => name === operation.name)?.ansible;
    return {
      ...operation,
      earnsIn: objectsOf(policies)
        .filter((policy) => policy.operation === operation.name && policy.autonomy)
        .map((policy) => String(policy.environment)),
      ansible: isObject(ansible) ? ansible : null,
    };
  });
  operations.sort((one, other) => one.name.localeCompare(other.name));
  return {
    version: catalog.version,
    appliedAt: catalog.appliedAt,
    operations,
    /** Of each target that is not a server. */
    environmentOf: new Map(objectsOf(targets).map(({ name, environment }) => [name, String(environment)])),
    fleets: objectsOf(fleets),
    alertRules: objectsOf(document.alertRules),
    schedules: objectsOf(document.schedules),
    healthChecks: objectsOf(document.healthChecks),
    models: objectsOf(document.models),
    hosting: objectsOf(document.hosting)[0],
    deploymentTemplates: objectsOf(document.deploymentTemplates),
    hosts: hostsOf(catalog.document),
  };
}

export const useCatalog = () => useQuery({ queryKey: ["catalog"], queryFn: readCatalog });
