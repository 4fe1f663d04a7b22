// Under the prod profile, nobody loosens the rules or approves their own request alone.

import { beforeAll, expect, test } from "vitest";
import { type Client, clientAt } from "../support/client.ts";
import { startCloud } from "../support/cloud.ts";
import { type Dials, dialCatalog, startDials } from "../support/dials.ts";
import { gatewayAt } from "../support/gateway.ts";
import { AUDIENCE, startIssuer, throughAccess } from "../support/issuer.ts";

const ADMINS = ["ana@example.com", "bo@example.com"];

let dials: Dials;
let root: Client;
let ana: Client;
let bo: Client;

beforeAll(async () => {
  const [cloud, issuer] = await Promise.all([startCloud(), startIssuer()]);
  dials = await startDials();
  cloud.variables.CLOUDFLARE_ZONE_ID = await cloud.addZone("example.com");
  const admins = ADMINS.flatMap((email) => ["--admin", email]);
  const { report, rootToken } = await cloud.must(["install", "--yes", "--profile", "prod", ...admins]);
  await cloud.account.putSetting("production", "auth:trusted_issuer", issuer.url);
  await cloud.account.putSetting("production", "auth:trusted_audiences", JSON.stringify([AUDIENCE]));

  async function withOwnToken(email: string) {
    const signedIn = gatewayAt(report.apiUrl, throughAccess(await issuer.sign({ email })));
    const { createToken } = await signedIn.ask('mutation { createToken(input: { name: "own" }) { secret } }');
    return clientAt(report.apiUrl, createToken.secret);
  }
  root = clientAt(report.apiUrl, rootToken);
  [ana, bo] = await Promise.all(ADMINS.map(withOwnToken));
});

test("a member is added only once another person has countersigned", async () => {
  const add = ["member", "add", "cy@example.com", "--role", "operator"];
  const [, id] = (await ana.refusal(...add)).match(/mnemose countersign ([\da-f-]+)/);
  expect(await bo.text("proposals")).toMatch(new RegExp(`${id} +ana@example.com +- .*add cy@example.com`));
  for (const alone of [ana, root])
    expect(await alone.refusal("countersign", id, "--yes")).toContain("must come from another person");
  expect(await bo.refusal("countersign", id)).toMatch(/add cy@example\.com as operator.*pass --yes/s);
  await ana.refusal(...add);

  await bo.text("countersign", id, "--yes");
  await ana.text(...add);
  expect(await bo.json("proposals")).toEqual([]);
});

test("a catalog is shown whole to its countersigner, and a run needs a second person too", async () => {
  const catalog = dialCatalog(dials, ["main"]);
  await expect(ana.api.apply(catalog)).rejects.toThrow();
  const [{ id }] = await bo.json("proposals");
  const { code, stderr } = await bo.attempt("countersign", id, "--yes");
  expect(code, stderr).toBe(0);
  for (const part of [dials.url, "dial.wreck", "{{ preview.value }}"]) expect(stderr).toContain(part);
  await ana.api.apply(catalog);

  const command = await ana.json("run", "dial.set", "--input", '{"value":1}');
  expect(await ana.refusal("approve", command.id, "--yes")).toContain("the request counts as yours");
  expect(await bo.json("approve", command.id, "--yes", "--wait")).toMatchObject({ state: "VERIFIED" });
  expect(dials.changes("main")).toEqual([1]);
});
