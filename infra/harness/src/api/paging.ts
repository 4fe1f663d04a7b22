import type { Context } from "hono";
import { z } from "zod";
import { ok, parse } from "./envelope.ts";

export interface PageSizes {
  default: number;
  min?: number;
  max: number;
  /** The product's code for a bad parameter. */
  code: number;
}

export function pageSize(c: Context, sizes: PageSizes, parameter = "per_page"): number {
  const size = z.coerce
    .number()
    .int()
    .min(sizes.min ?? 1)
    .max(sizes.max)
    .default(sizes.default);
  return parse(z.object({ [parameter]: size }), c.req.query(), sizes.code)[parameter] ?? sizes.default;
}

export function page<T>(c: Context, all: T[], sizes: PageSizes) {
  const { page } = parse(
    z.object({ page: z.coerce.number().int().min(1).default(1) }),
    c.req.query(),
    sizes.code,
  );
  const size = pageSize(c, sizes);
  const items = all.slice((page - 1) * size, page * size);
  const info = {
    page,
    per_page: size,
    count: items.length,
    total_count: all.length,
    total_pages: Math.ceil(all.length / size),
  };
  return { items, info };
}

export function paged<T>(
  c: Context,
  all: T[],
  sizes: PageSizes,
  view: (item: T) => unknown = (item) => item,
): Response {
  const { items, info } = page(c, all, sizes);
  return ok(items.map(view), info);
}
