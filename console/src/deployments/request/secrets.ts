// A typed secret leaves the browser sealed, or not at all.

import { ask, readAll } from "../../api/gateway.ts";
import { ExecutorKeysDocument, SecretsDocument, SetSealedSecretDocument } from "../../api/generated.ts";
import { objectOf, textOf } from "../../ui/json.ts";

export interface Typed {
  variable: string;
  value: string;
}

export interface Rights {
  isAdmin: boolean;
  /** Those that any deployment may name. */
  shared: string[];
  /** Those that this page has set, in a filing that then failed. It may set them again. */
  own: Set<string>;
}

const MAX_BYTES = 32 * 1024;

/** Each value by the name that the record gives it. One of several lines keeps its last line break. */
export function named(typed: Typed[], record: unknown): Map<string, string> {
  const names = new Map(Object.entries(objectOf(objectOf(record).secrets)));
  const secrets = new Map<string, string>();
  for (const { variable, value } of typed) {
    const name = textOf(names.get(variable));
    if (!name) throw refusal("a secret has a value and no variable");
    if (secrets.has(name)) throw refusal(`the secret ${name} was typed twice`);
    if (!value.trim()) throw refusal(`the secret ${name} holds only spaces`);
    if (new TextEncoder().encode(value).length > MAX_BYTES) {
      throw refusal(`the secret ${name} is longer than the limit of ${MAX_BYTES} bytes`);
    }
    secrets.set(name, value.replace(/^([^\n]*)\n$/, "$1"));
  }
  return secrets;
}

/** Sets none unless each can be sealed. Filing needs no approval, so it never replaces a secret. */
export async function setSealed(secrets: Map<string, string>, { isAdmin, shared, own }: Rights) {
  if (secrets.size === 0) return;
  if (!isAdmin) throw refusal("only an admin may set a secret; leave its value blank, for an admin to set");
  const [{ executors }, stored] = await Promise.all([
    ask(ExecutorKeysDocument, {}),
    readAll(async (after) => (await ask(SecretsDocument, { after })).secrets),
  ]);
  for (const name of secrets.keys()) {
    if (shared.includes(name))
      throw refusal(`the secret ${name} is shared by deployments; leave its value blank`);
    if (!own.has(name) && stored.some((secret) => secret.name === name)) {
      throw refusal(`the secret ${name} exists already; leave its value blank, or remove it under Settings`);
    }
  }
  const recipients = executors.nodes.map(({ publicKey }) => publicKey);
  if (recipients.length === 0) {
    throw refusal(
      "no executor has enrolled, so there is no key to seal a secret to; start `mnemose executor`, or leave the value blank",
    );
  }

  const { seal } = await import("./seal.ts");
  const sealed = await Promise.all(
    [...secrets].map(async ([name, value]) => ({
      name,
      sealed: await seal(name, value, recipients),
      recipients,
    })),
  );
  for (const secret of sealed) {
    own.add(secret.name);
    await ask(SetSealedSecretDocument, secret);
  }
}

const refusal = (cause: string) => new Error(`nothing was filed: ${cause}`);
