// Where the installer knowingly departs from the description of 2024. Anything else fails the test that sent it.

export interface Outdated {
  /** The method and the path. */
  operation: string;
  /** What validation says. Nothing else about the operation is excused. */
  departure: string;
  reason: string;
  /** With which a test shows that the entry is still needed. */
  sample?: { query?: string; body?: unknown };
}

const ACCOUNT = "/accounts/{account}";

const absent = (operation: string, reason: string): Outdated => ({
  operation,
  departure: "there is no such operation",
  reason,
});

const paged = (operation: string, reason: string): Outdated => ({
  operation,
  departure: "page is not a parameter",
  reason,
  sample: { query: "page=2" },
});

const record = (operation: string): Outdated => ({
  operation,
  departure: ["id", "proxiable", "created_on", "modified_on"]
    .map((field) => `body must have required property '${field}'`)
    .join(", "),
  reason:
    "One schema serves both request and reply, so it demands the fields that Cloudflare itself fills in.",
  sample: { body: { type: "AAAA", name: "example.com", content: "100::" } },
});

export const OUTDATED: Outdated[] = [
  absent(`GET ${ACCOUNT}/tokens/verify`, "Tokens that an account owns came later."),
  absent(`GET ${ACCOUNT}/tokens/{id}`, "Tokens that an account owns came later."),
  absent(
    `GET ${ACCOUNT}/workers/scripts/{name}/subdomain`,
    "A Worker's workers.dev switch was described later.",
  ),
  absent(`PATCH ${ACCOUNT}/queues/{id}`, "A queue's delivery settings came later."),
  paged(`GET ${ACCOUNT}/queues`, "The list is paged, and wrangler sends `page` too."),
  paged(`GET ${ACCOUNT}/access/apps`, "Paging was described later, and the official SDK has it."),
  paged(`GET ${ACCOUNT}/access/policies`, "Paging was described later, and the official SDK has it."),
  record("POST /zones/{zone}/dns_records"),
  record("PUT /zones/{zone}/dns_records/{id}"),
  {
    operation: `POST ${ACCOUNT}/d1/database/{id}/query`,
    departure: "body must have required property 'sql'",
    reason: "The `batch` body, which makes several statements one transaction, came later.",
    sample: { body: { batch: [{ sql: "SELECT 1" }] } },
  },
  {
    operation: `PUT ${ACCOUNT}/storage/kv/namespaces/{id}/values/{key}`,
    departure: "the body may not be text/plain",
    reason:
      "Only the form with metadata is described. A bare value is what wrangler sends when there is none.",
    sample: { body: "a value" },
  },
];
