import { randomUUID } from "node:crypto";
import { type Context, Hono } from "hono";
import { z } from "zod";
import { now } from "../account/account.ts";
import { allocateStore, type Database, remove } from "../account/model.ts";
import { OperationError } from "../runtime/bridge.ts";
import { splitStatements } from "../sql.ts";
import { requires } from "./authorization.ts";
import type { Cloud } from "./cloud.ts";
import { ApiError, jsonBody, ok, param, refuse } from "./envelope.ts";
import { page } from "./paging.ts";

const BAD_REQUEST = 7400;

export const LocationHint = z.enum(["wnam", "enam", "weur", "eeur", "apac", "oc"]);

const Creation = z.object({
  name: z.string().regex(/^[a-z0-9][a-z0-9_-]*$/),
  primary_location_hint: LocationHint.optional(),
  read_replication: z.object({ mode: z.enum(["auto", "disabled"]) }).optional(),
});

/** The API declares its parameters to be strings, so a number is bound as text. */
const Parameter = z.union([z.string(), z.number().transform(String), z.null()]);
const Query = z.object({ sql: z.string(), params: z.array(Parameter).default([]) });
const Queries = z.union([
  z.object({ batch: z.array(Query) }).transform(({ batch }) => batch),
  Query.transform((query) => [query]),
]);

function view({ uuid, name, created_at }: Database) {
  return { uuid, name, created_at, version: "production", read_replication: { mode: "disabled" } };
}

export function d1Api({ account, runtime }: Cloud): Hono {
  const find = (c: Context, alsoByName = false) =>
    account.state.databases.find(
      ({ uuid, name }) => uuid === param(c, "id") || (alsoByName && name === param(c, "id")),
    ) ?? refuse(404, 7404, `The database ${param(c, "id")} could not be found`);

  /** Runs all of the request's statements in one transaction. SQLite in workerd enforces D1's limits. */
  const run = async (c: Context) => {
    const queries = await jsonBody(c, Queries, BAD_REQUEST);
    const { store } = find(c);
    const statements = queries.flatMap(({ sql, params }) => {
      const parts = splitStatements(sql);
      if (parts.length > 1 && params.length > 0)
        refuse(400, BAD_REQUEST, "params with multiple statements is not supported");
      return parts.map((sql) => ({ sql, params }));
    });
    try {
      return await runtime.onStore(store, "runSql", statements);
    } catch (error) {
      throw error instanceof OperationError ? new ApiError(400, 7500, error.message) : error;
    }
  };

  return new Hono()
    .use(requires(account, "D1"))
    .get("/", (c) => {
      const matching = account.state.databases.filter(({ name }) => name.includes(c.req.query("name") ?? ""));
      const { items, info } = page(c, matching, { default: 1000, min: 10, max: 10_000, code: BAD_REQUEST });
      return ok(items.map(view), { ...info, total_pages: undefined });
    })
    .post("/", async (c) => {
      const { name } = await jsonBody(c, Creation, BAD_REQUEST);
      return account.change((state) => {
        if (state.databases.some((other) => other.name === name))
          refuse(400, 7502, "A database with that name already exists");
        const database = { store: allocateStore(state, "d1"), uuid: randomUUID(), name, created_at: now() };
        state.databases.push(database);
        return ok(view(database));
      });
    })
    .get("/:id", (c) => ok(view(find(c, true))))
    .delete("/:id", (c) => {
      const database = find(c);
      account.change(({ databases }) => remove(databases, database));
      runtime.erase(database.store);
      return ok(null);
    })
    .post("/:id/raw", async (c) => ok(await run(c)))
    .post("/:id/query", async (c) => {
      const results = (await run(c)).map(({ results: { columns, rows }, ...rest }) => ({
        ...rest,
        results: rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index]]))),
      }));
      return ok(results);
    });
}
