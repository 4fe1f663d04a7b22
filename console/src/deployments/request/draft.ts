// From what was typed to the `form` of `composeDeployment`, which gives a blank the template's value.

import { type JsonObject, objectOf, objectsOf, textOf } from "../../ui/json.ts";

/** A secret's value is no part of it. */
export interface Draft {
  /** What each field holds, by its key. */
  answers: ReadonlyMap<string, string>;
  addedComponents: number;
  addedSecrets: number;
}

export type Section = "database" | "redis";

export const answerTo = ({ answers }: Draft, key: string) => answers.get(key)?.trim() ?? "";

export const keeps = (template: JsonObject, draft: Draft, section: Section) =>
  (answerTo(draft, section) || (template[section] ? "yes" : "no")) === "yes";

/** What has been added is known by its place, since its name is still being typed. */
const places = (length: number) => Array.from({ length }, (_, index) => `+${index + 1}`);

export const componentsOf = (template: JsonObject, draft: Draft) => [
  ...objectsOf(template.components).map((given) => ({ key: `components.${textOf(given.name)}`, given })),
  ...places(draft.addedComponents).map((place) => ({ key: `components.${place}`, given: undefined })),
];

/** Each variable that is to hold a secret, with the name that the template has for that. */
export function secretsOf(template: JsonObject, draft: Draft) {
  const given = new Map(Object.entries(objectOf(template.secrets)));
  return [
    ...[...given.keys()].map((variable) => ({ key: `secrets.${variable}`, variable, isAdded: false })),
    ...places(draft.addedSecrets).map((place) => {
      const key = `secrets.${place}`;
      return { key, variable: answerTo(draft, key), isAdded: true };
    }),
  ].map((secret) => ({ ...secret, given: textOf(given.get(secret.variable)) }));
}

/** Throws if a text cannot be sent as it was typed. */
export function formOf(template: JsonObject, draft: Draft): JsonObject {
  const text = (key: string) => answerTo(draft, key);
  const list = (key: string) =>
    text(key)
      .split(/[\s,]+/)
      .filter(Boolean);
  function number(key: string) {
    if (!/^\d{0,9}$/.test(text(key))) throw new Error(`“${text(key)}” is not a whole number in range`);
    return text(key) ? Number(text(key)) : null;
  }

  const components = componentsOf(template, draft).map(({ key, given }) => ({
    name: given ? withName(textOf(given.name), draft) : text(`${key}.name`),
    servers: list(`${key}.servers`),
    command: wordsOf(text(`${key}.command`)),
    port: number(`${key}.port`),
    health: text(`${key}.health`),
  }));
  const env = [
    ...Object.keys(objectOf(template.env))
      .map((name) => [name, text(`env.${name}`)] as const)
      .filter(([, value]) => value),
    ...variablesOf(text("env")),
  ];
  const secrets = secretsOf(template, draft)
    .filter(({ variable, given }) => variable && !given)
    .map(
      ({ variable }) => [variable, `${text("name")}.${variable.toLowerCase().replaceAll("_", "-")}`] as const,
    );
  refuseTwins(
    "component",
    components.map(({ name }) => name),
  );
  refuseTwins(
    "variable",
    [...env, ...secrets].map(([name]) => name),
  );

  return {
    name: text("name"),
    description: text("description"),
    source: template.source ? { repository: text("source.repository"), ref: text("source.ref") } : null,
    web: template.web ? { domain: text("web.domain"), server: text("web.server") } : null,
    database: keeps(template, draft, "database") && {
      server: text("database.server"),
      name: text("database.name"),
    },
    redis: keeps(template, draft, "redis") && {
      server: text("redis.server"),
      port: number("redis.port") ?? (template.redis ? null : 0),
    },
    storage: { volumes: list("storage.volumes"), keepReleases: number("storage.keepReleases") },
    components,
    packages: list("packages"),
    env: Object.fromEntries(env),
    secrets: Object.fromEntries(secrets),
  };
}

export const withName = (text: string, draft: Draft) =>
  text.replace(/\{\{ name \}\}|\{\{name\}\}/g, () => answerTo(draft, "name") || "NAME");

/** The later of two would silently replace the earlier. */
function refuseTwins(kind: string, names: string[]) {
  const twin = names.find((name, index) => names.indexOf(name) !== index);
  if (twin !== undefined) throw new Error(`the ${kind} “${twin}” is given twice`);
}

/** A line is never quoted back, since it may hold what should have been a secret. */
function variablesOf(text: string) {
  return text.split("\n").flatMap((line, index) => {
    if (!line.trim()) return [];
    const [, name, value] = /^\s*(\w+)\s*=\s*(\S.*?)\s*$/.exec(line) ?? [];
    if (!name || !value) throw new Error(`line ${index + 1} of the further variables is not NAME=value`);
    return [[name, value] as const];
  });
}

const WORD = /(?:[^\s"']|"[^"]*"|'[^']*')+/g;

/** Spaces part a command's words, except within quotes. Nothing else is special. */
export function wordsOf(command: string): string[] {
  if (command.replace(WORD, "").trim()) throw new Error("a command has a quote that is not closed");
  return (command.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

export const commandOf = (words: string[]) =>
  words.map((word) => (/^[^\s"']+$/.test(word) ? word : `"${word.replaceAll('"', `"'"'"`)}"`)).join(" ");
