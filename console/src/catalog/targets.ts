// Which targets a request for a playbook may name. The gateway decides again.

import { objectOf, objectsOf, textOf, textsOf } from "../ui/json.ts";

export interface Host {
  name: string;
  fleet: string;
  environment: string;
  groups: string[];
}

export interface Choice {
  target: string;
  hosts: Host[];
}

const ALL = "all";
const AND = ":&";

/** The servers in a catalog's document. */
export function hostsOf(document: unknown): Host[] {
  const { fleets, servers } = objectOf(document);
  const environments = new Map(objectsOf(fleets).map(({ name, environment }) => [name, environment]));
  return objectsOf(servers).map(({ name, fleet, groups, vars }) => ({
    name: textOf(name),
    fleet: textOf(fleet),
    environment: textOf(objectOf(vars).environment ?? environments.get(fleet)),
    groups: textsOf(groups),
  }));
}

const namesOf = ({ name, fleet, groups }: Host) => [ALL, fleet, ...groups, name];

export const isWithin = (host: Host, targets: string[]) =>
  targets.some((target) => target.split(AND).every((name) => namesOf(host).includes(name)));

export const environmentsOf = (hosts: Host[]) => [...new Set(hosts.map((host) => host.environment))];

/**
 * The operation's own targets, then groups, then servers. A command is for one fleet, and a change for
 * one environment, so a name that means more is narrowed with `:&`, or else left out.
 */
export function choicesOf(hosts: Host[], targets: string[], isChange: boolean): Choice[] {
  const reach = new Set(hosts.filter((host) => isWithin(host, targets)));
  const fleets = [...new Set([...reach].map((host) => host.fleet))];
  const groups = [...new Set([...reach].flatMap((host) => host.groups))].sort();
  const choiceOf = (target: string) => ({ target, hosts: hosts.filter((host) => isWithin(host, [target])) });
  const isAllowed = ({ hosts }: Choice) =>
    hosts.length > 0 &&
    hosts.every((host) => reach.has(host) && host.fleet === hosts[0]?.fleet) &&
    !(isChange && environmentsOf(hosts).length > 1);

  const names = [...new Set([...targets, ...(fleets.length > 1 ? fleets : []), ...groups])];
  const wide = names.flatMap((name) => {
    const whole = choiceOf(name);
    if (isAllowed(whole)) return [whole];
    const bounds = [...targets, ...fleets].filter((bound) => bound !== ALL && name !== ALL);
    return bounds.map((bound) => choiceOf(name + AND + bound)).filter(isAllowed);
  });
  const single = [...reach].map((host) => ({ target: host.name, hosts: [host] }));
  return [...new Map([...wide, ...single].map((choice) => [choice.target, choice])).values()];
}
