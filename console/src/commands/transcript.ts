import { isObject, objectOf, spell } from "../ui/json.ts";

/** An HTTP request as it is sent, with each secret by its name. */
export function requestText(request: unknown): string {
  const { method, url, headers, json } = objectOf(request);
  if (typeof url !== "string") return spell(request, 2);
  const lines = Object.entries(objectOf(headers)).map(
    ([name, value]) =>
      `${name}: ${isObject(value) ? `${value.prefix ?? ""}[secret ${value.secret}]` : value}`,
  );
  return [`${method} ${url}`, ...lines, ...(json === undefined ? [] : ["", spell(json, 2)])].join("\n");
}

export function replyText(reply: unknown): string {
  const { status, json, text, cut } = objectOf(reply);
  const body = json === undefined ? `${text ?? ""}${cut ? "\n[the rest was not kept]" : ""}` : spell(json, 2);
  return `HTTP ${status}\n\n${body}`.trimEnd();
}
