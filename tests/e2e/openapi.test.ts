// Every run that goes through support/cloud.ts has its requests validated. This shows that the validation bites.

import { expect, test } from "vitest";
import { departures, faults } from "../support/openapi.ts";
import { OUTDATED } from "../support/outdated.ts";
import type { Call } from "../support/wiretap.ts";

const ID = "0123456789abcdef0123456789abcdef";
const ACCOUNT = `/accounts/${ID}`;
const RECORD = { type: "AAAA", name: "example.com", content: "100::" };

function call(request: string, body?: unknown): Call {
  const [method, address] = request.split(" ");
  const url = new URL(address, "http://127.0.0.1");
  const isText = typeof body === "string";
  const headers = { "content-type": isText ? "text/plain" : "application/json" };
  return {
    method,
    url,
    path: url.pathname,
    headers,
    body: Buffer.from(isText ? body : (JSON.stringify(body) ?? "")),
  };
}

test.each([
  [`POST ${ACCOUNT}/d1/database`, { name: "mnemose-dev", primary_location_hint: "weur" }],
  [`GET ${ACCOUNT}/storage/kv/namespaces?page=2&per_page=100`, undefined],
  [`POST /zones/${ID}/dns_records`, RECORD],
])("%s passes when it is well formed", (request, body) => {
  expect(faults(call(request, body))).toEqual([]);
});

test.each([
  [`GET ${ACCOUNT}/d1/databases`, undefined, "no such operation"],
  [`PUT ${ACCOUNT}/d1/database`, {}, "no such operation"],
  [`GET ${ACCOUNT}0/d1/database`, undefined, "account_id must NOT have more than 32 characters"],
  [`GET ${ACCOUNT}/storage/kv/namespaces?per_page=101`, undefined, "per_page must be <= 100"],
  [`GET ${ACCOUNT}/storage/kv/namespaces?limit=5`, undefined, "limit is not a parameter"],
  [`POST ${ACCOUNT}/d1/database`, undefined, "the body is missing"],
  [`POST ${ACCOUNT}/d1/database`, { title: "mnemose-dev" }, "required property 'name'"],
  [`POST ${ACCOUNT}/r2/buckets`, { name: "mnemose-dev", locationHint: "mars" }, "one of the allowed values"],
  [`POST ${ACCOUNT}/r2/buckets`, "mnemose-dev", "may not be text/plain"],
  // An operation that is outdated in one respect is still checked in the others.
  [`POST /zones/${ID}/dns_records`, { ...RECORD, content: "192.0.2.1" }, 'must match format "ipv6"'],
  [`GET ${ACCOUNT}/queues?page=1&size=5`, undefined, "size is not a parameter"],
])("%s with %j fails", (request, body, cause) => {
  expect(faults(call(request, body))).toEqual([expect.stringContaining(cause)]);
});

test.each(OUTDATED)("$operation is outdated: $reason", ({ operation, departure, sample = {} }) => {
  const request = `${operation.replaceAll(/\{\w+\}/g, ID)}?${sample.query ?? ""}`;
  expect(departures(call(request, sample.body))).toEqual([departure]);
});
