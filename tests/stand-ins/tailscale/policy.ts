import { createHash } from "node:crypto";
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { Refusal } from "./refusal.ts";

export const FIRST_POLICY = `// The tailnet of example.com.
{
\t"tagOwners": {
\t\t// Continuous integration.
\t\t"tag:ci": ["autogroup:admin"],
\t},
\t"grants": [
\t\t{"src": ["autogroup:member"], "dst": ["tag:ci"], "ip": ["22"]}, // Debugging.
\t],
}
`;

/** A policy file that Tailscale would accept. */
export class Policy {
  readonly text: string;
  readonly value: unknown;
  readonly etag: string;
  readonly tagOwners: Map<string, string[]>;

  constructor(text: string) {
    const errors: ParseError[] = [];
    const root = parseTree(text, errors, { allowTrailingComma: true });
    if (errors[0])
      throw new Refusal(400, `offset ${errors[0].offset}: ${printParseErrorCode(errors[0].error)}`);
    if (root?.type !== "object") throw new Refusal(400, "the policy is not an object");

    // The names of sections are matched in any case.
    const section = members(root, (name) => name.toLowerCase()).get("tagowners");
    this.tagOwners = section && section.type !== "null" ? owners(section) : new Map();
    for (const tag of tagsUsed(root)) {
      if (!this.tagOwners.has(tag)) throw new Refusal(400, `tag not found: "${tag}"`);
    }
    this.text = text;
    this.value = getNodeValue(root);
    this.etag = `"${createHash("sha256").update(text).digest("hex")}"`;
  }
}

function members(object: Node, fold = (name: string) => name): Map<string, Node> {
  const found = new Map<string, Node>();
  for (const [name, value] of (object.children ?? []).map((member) => member.children ?? [])) {
    if (!name || !value) continue;
    if (found.has(fold(name.value))) throw new Refusal(400, `duplicate name "${name.value}"`);
    found.set(fold(name.value), value);
  }
  return found;
}

function owners(section: Node): Map<string, string[]> {
  if (section.type !== "object") throw new Refusal(400, "tagOwners is not an object");
  const found = new Map<string, string[]>();
  for (const [tag, list] of members(section)) {
    if (!/^tag:[a-z][a-z0-9-]*$/i.test(tag)) throw new Refusal(400, `tagOwners: invalid tag "${tag}"`);
    const names = getNodeValue(list) ?? [];
    if (!Array.isArray(names) || !names.every((name) => /^(autogroup|group|tag):|@/.test(name))) {
      throw new Refusal(400, `tagOwners["${tag}"]: invalid owner`);
    }
    found.set(tag, names);
  }
  return found;
}

function tagsUsed(node: Node): string[] {
  const tag = node.type === "string" ? /^tag:[^:]+/.exec(node.value) : null;
  return tag ? [tag[0]] : (node.children ?? []).flatMap(tagsUsed);
}
