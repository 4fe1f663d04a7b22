import { expect, test } from "vitest";
import { choicesOf, hostsOf } from "./targets.ts";

const hosts = hostsOf({
  fleets: [
    { name: "main", environment: "production" },
    { name: "lab", environment: "test" },
  ],
  servers: [
    { name: "db1", fleet: "main", groups: ["db", "eu"] },
    { name: "web1", fleet: "main", groups: ["eu", "web"] },
    { name: "web2", fleet: "main", groups: ["canary", "web"], vars: { environment: "staging" } },
    { name: "toy", fleet: "lab", groups: ["db"] },
  ],
});
const offered = (targets, isChange = false) =>
  choicesOf(hosts, targets, isChange).map(({ target }) => target);

test("a server's environment is its own, or else its fleet's", () => {
  expect(hosts.map((host) => host.environment)).toEqual(["production", "production", "staging", "test"]);
});

test("a group that reaches beyond the operation's targets is narrowed to them", () => {
  expect(offered(["web"])).toEqual(["web", "canary", "eu:&web", "web1", "web2"]);
});

test("a change is not offered a target in two environments", () => {
  expect(offered(["web"], true)).toEqual(["canary", "eu:&web", "web1", "web2"]);
});

test("no target is in two fleets", () => {
  expect(offered(["all"])).toEqual([
    ...["main", "lab", "canary", "db:&main", "db:&lab", "eu", "web"],
    ...["db1", "web1", "web2", "toy"],
  ]);
});

test("a server is offered once, and a target that means none is not", () => {
  expect(offered(["toy", "gone"]).filter((target) => !target.includes(":&"))).toEqual(["toy"]);
});
