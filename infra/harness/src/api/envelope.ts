import type { Context } from "hono";
import { z } from "zod";

/** A refusal in Cloudflare's terms. Codes belong to a product, so one number may mean different things. */
export class ApiError extends Error {
  readonly status: number;
  readonly code: number;

  constructor(status: number, code: number, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }

  toResponse(): Response {
    const errors = [{ code: this.code, message: this.message }];
    return Response.json({ success: false, errors, messages: [], result: null }, { status: this.status });
  }
}

export function refuse(status: number, code: number, message: string): never {
  throw new ApiError(status, code, message);
}

export function ok(result: unknown, resultInfo?: object): Response {
  return Response.json({ success: true, errors: [], messages: [], result, result_info: resultInfo });
}

/** `code` is the product's code for a malformed request. */
export function parse<S extends z.ZodType>(schema: S, value: unknown, code: number): z.output<S> {
  const result = schema.safeParse(value);
  return result.success ? result.data : refuse(400, code, z.prettifyError(result.error));
}

export function parseJson<S extends z.ZodType>(schema: S, text: string, code: number): z.output<S> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    refuse(400, code, "The request does not hold valid JSON.");
  }
  return parse(schema, value, code);
}

/** Ignores the content type, as wrangler labels some JSON as plain text. */
export async function jsonBody<S extends z.ZodType>(
  c: Context,
  schema: S,
  code: number,
): Promise<z.output<S>> {
  return parseJson(schema, await c.req.text(), code);
}

export function formBody(c: Context, code: number): Promise<FormData> {
  return c.req.formData().catch(() => refuse(400, code, "The request is not valid multipart/form-data."));
}

/** Clients send a part either as a field or as a file. */
export async function partBytes(part: string | Blob | null): Promise<Buffer> {
  return typeof part === "string" || part === null
    ? Buffer.from(part ?? "")
    : Buffer.from(await part.arrayBuffer());
}

/** A parameter that the path of this router, or of one above it, declares. */
export function param(c: Context, name: string): string {
  return c.req.param(name) ?? "";
}
