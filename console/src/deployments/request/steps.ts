// What each step asks, and what a blank answer would take from the template.

import type { Catalog } from "../../catalog/catalog.ts";
import type { Option } from "../../ui/Field.tsx";
import { type JsonObject, objectOf, textOf, textsOf } from "../../ui/json.ts";
import { answerTo, commandOf, componentsOf, type Draft, keeps, type Section } from "./draft.ts";

export const STEPS = ["Identity", "Database", "Storage", "Components", "Packages", "Review"] as const;

export interface Question {
  key: string;
  label: string;
  hint?: string;
  /** What a blank takes. */
  fallback?: string;
  /** Whether it must have an answer, if it has no fallback. */
  isNeeded?: boolean;
  control?: "lines" | "number";
  /** Lets its own step refuse an answer. The review checks everything again. */
  pattern?: string;
  options?: Option[];
  suggestions?: string[];
}

export interface Group {
  title?: string;
  questions: Question[];
}

interface Context {
  catalog: Catalog;
  template: JsonObject;
  draft: Draft;
}

const YES_OR_NO: Option[] = [
  ["yes", "Yes"],
  ["no", "No"],
];
const DIGITS = "[0-9]*";
const FREE_PORT = "The first free one";
const listed = (value: unknown) => textsOf(value).join(", ");

function server({ catalog }: Context, key: string, label: string, given: unknown): Question {
  const suggestions = catalog.hosts.map(({ name }) => name);
  return {
    key,
    label,
    fallback: Array.isArray(given) ? listed(given) : textOf(given),
    isNeeded: true,
    suggestions,
  };
}

const port = (key: string, given: unknown): Question => ({
  key,
  label: "Port",
  control: "number",
  pattern: DIGITS,
  fallback: given === 0 ? FREE_PORT : textOf(given),
  hint: given === 0 ? "" : "0 takes the first free one.",
});

function identity(context: Context): Group[] {
  const { catalog, template } = context;
  const web = objectOf(template.web);
  const templates = catalog.deploymentTemplates.map(({ name }): Option => [textOf(name), textOf(name)]);
  const host = [
    {
      key: "web.domain",
      label: "Domain",
      fallback: textOf(web.domain),
      hint: "Its DNS must lead to the web server.",
    },
    server(context, "web.server", "Web server", web.server),
  ];
  const questions: Question[] = [
    {
      key: "name",
      label: "Name",
      isNeeded: true,
      pattern: "[a-z]([a-z0-9\\-]{0,26}[a-z0-9])?",
      hint: "Its id, which never changes: up to 28 lower-case letters, digits and inner dashes, a letter first.",
    },
    {
      key: "template",
      label: "Template",
      options: templates,
      fallback: textOf(template.name),
      hint: textOf(template.description),
    },
    ...(template.web ? host : []),
    { key: "description", label: "Description", hint: "Optional. It goes in the deployment’s record." },
    { key: "reason", label: "Reason", control: "lines", hint: "Optional. The approver sees it." },
  ];
  return [{ questions }];
}

function database(context: Context): Group[] {
  const { template, draft } = context;
  function service(section: Section, title: string, detail: Question): Group {
    const given = objectOf(template[section]);
    const wanted = {
      key: section,
      label: `With ${title}`,
      options: YES_OR_NO,
      fallback: template[section] ? "yes" : "no",
    };
    const details = [server(context, `${section}.server`, "Server", given.server), detail];
    return { title, questions: [wanted, ...(keeps(template, draft, section) ? details : [])] };
  }
  const name = textOf(objectOf(template.database).name) || answerTo(draft, "name").replaceAll("-", "_");
  return [
    service("database", "PostgreSQL", {
      key: "database.name",
      label: "Database name",
      fallback: name,
      hint: "Neither it nor the server can change once it is provisioned.",
    }),
    service("redis", "Redis", port("redis.port", objectOf(template.redis).port ?? 0)),
  ];
}

function storage({ template }: Context): Group[] {
  const { volumes, keepReleases } = objectOf(template.storage);
  const questions: Question[] = [
    {
      key: "storage.volumes",
      label: "Volumes",
      fallback: listed(volumes),
      hint: "Folders that outlive releases, with commas between them.",
    },
    {
      key: "storage.keepReleases",
      label: "Releases to keep",
      control: "number",
      pattern: DIGITS,
      fallback: textOf(keepReleases),
      hint: "From 2 to 50. It can roll back to any of them.",
    },
  ];
  return [{ questions }];
}

function components(context: Context): Group[] {
  const { catalog, template, draft } = context;
  const { repository, ref } = objectOf(template.source);
  const suggestions = Object.keys(objectOf(catalog.hosting?.repositories));
  const source = {
    title: "Source",
    questions: [
      { key: "source.repository", label: "Repository", fallback: textOf(repository), suggestions },
      { key: "source.ref", label: "Ref", fallback: textOf(ref) },
    ],
  };
  const processes = componentsOf(template, draft).map(({ key, given }, index) => ({
    title: `Component ${given ? textOf(given.name) : index + 1}`,
    questions: [
      ...(given ? [] : [{ key: `${key}.name`, label: "Name", isNeeded: true }]),
      { ...server(context, `${key}.servers`, "Servers", given?.servers), hint: "With commas between them." },
      {
        key: `${key}.command`,
        label: "Command",
        isNeeded: true,
        fallback: commandOf(textsOf(given?.command)),
        hint: "No shell reads it. Quote an argument that has spaces.",
      },
      port(`${key}.port`, given?.port),
      { key: `${key}.health`, label: "Health path", fallback: textOf(given?.health) },
    ],
  }));
  return template.source ? [source, ...processes] : processes;
}

function packages({ template }: Context): Group[] {
  const variables = Object.entries(objectOf(template.env)).map(([name, value]) => ({
    key: `env.${name}`,
    label: name,
    fallback: textOf(value),
  }));
  const further: Question = {
    key: "env",
    label: "Further variables",
    control: "lines",
    hint: "One NAME=value on each line. Everyone in the tenant can read them.",
  };
  const hint = "With commas between them. They replace the template’s.";
  return [
    { questions: [{ key: "packages", label: "Debian packages", fallback: listed(template.packages), hint }] },
    { title: "Environment", questions: [...variables, further] },
  ];
}

export const GROUPS: Record<Exclude<(typeof STEPS)[number], "Review">, (context: Context) => Group[]> = {
  Identity: identity,
  Database: database,
  Storage: storage,
  Components: components,
  Packages: packages,
};
