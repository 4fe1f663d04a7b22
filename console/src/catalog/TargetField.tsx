import { useMemo } from "react";
import { type Option, Select } from "../ui/Field.tsx";
import { count, visible } from "../ui/words.ts";
import type { Catalog, Operation } from "./catalog.ts";
import { choicesOf, environmentsOf } from "./targets.ts";

function optionsOf({ hosts, environmentOf }: Catalog, { runsOn, targets, risk }: Operation): Option[] {
  if (runsOn === "RUNNER") return targets.map((id) => [id, `${id} (${environmentOf.get(id) ?? ""})`]);
  return choicesOf(hosts, targets, risk !== "READ").map(({ target, hosts }) => {
    const size = hosts[0]?.name === target ? [] : [count(hosts.length, "server")];
    return [target, visible(`${target} (${[...size, ...environmentsOf(hosts)].join(", ")})`)];
  });
}

/** The targets on offer, and the chosen one. It starts on the operation's only target, if that may be named. */
export function useTarget(catalog: Catalog, operation: Operation, chosen: string | undefined) {
  const options = useMemo(() => optionsOf(catalog, operation), [catalog, operation]);
  const wanted = chosen ?? (operation.targets.length === 1 ? operation.targets[0] : "");
  return { options, target: options.find(([target]) => target === wanted)?.[0] ?? "" };
}

interface Props extends ReturnType<typeof useTarget> {
  onChoose: (target: string) => void;
}

export function TargetField({ options, target, onChoose }: Props) {
  return (
    <Select
      label="Target"
      hint={options.length === 0 && "No server is within this operation’s targets."}
      required
      options={[["", "Choose…"], ...options]}
      value={target}
      onChange={(event) => onChoose(event.target.value)}
    />
  );
}
