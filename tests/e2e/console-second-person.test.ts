import { expect, test } from "vitest";
import { alerted, button, confirm, follow, open, press, violationsOn } from "../support/browser.ts";
import { startCloud } from "../support/cloud.ts";
import { gatewayAt } from "../support/gateway.ts";
import { AUDIENCE, startIssuer, throughAccess } from "../support/issuer.ts";

const ADMINS = ["ana@example.com", "bo@example.com"];

test("under the prod profile, a proposal is shown to all and only another admin may countersign it", async () => {
  const [cloud, issuer] = await Promise.all([startCloud(), startIssuer()]);
  cloud.variables.CLOUDFLARE_ZONE_ID = await cloud.addZone("example.com");
  const admins = ADMINS.flatMap((email) => ["--admin", email]);
  const { report } = await cloud.must(["install", "--yes", "--profile", "prod", ...admins]);
  await cloud.account.putSetting("production", "auth:trusted_issuer", issuer.url);
  await cloud.account.putSetting("production", "auth:trusted_audiences", JSON.stringify([AUDIENCE]));
  const [asAna, asBo] = await Promise.all(
    ADMINS.map(async (email) => throughAccess(await issuer.sign({ email }))),
  );

  const ana = await open(`${report.consoleUrl}/settings/members`, { extraHTTPHeaders: asAna });
  await press(ana, "Add a person");
  await ana.getByLabel("Email").fill("cy@example.com");
  await press(ana, "Add");
  await alerted(ana, "countersign");
  await press(ana, "Close");
  await follow(ana, /^Approvals/);
  await ana.getByRole("region", { name: "add cy@example.com" }).getByText("Another admin").waitFor();
  expect(await button(ana, "Countersign").count()).toBe(0);

  const document = { format: 1, origins: [{ name: "shop", url: "https://shop.example.com" }] };
  const apply =
    "mutation ($document: JSON!) { applyCatalog(document: $document, baseVersion: 0) { version } }";
  expect(await gatewayAt(report.apiUrl, asAna).refusal(apply, { document })).toContain(
    "SECOND_PERSON_NEEDED",
  );

  const bo = await open(`${report.consoleUrl}/approvals`, { extraHTTPHeaders: asBo });
  await bo.locator("ins").getByText("https://shop.example.com").waitFor();
  expect(await violationsOn(bo)).toEqual([]);
  await confirm(bo, button(bo.getByRole("region", { name: "add cy@example.com" }), "Countersign"));
  await bo.getByText("Countersigned by bo@example.com").waitFor();

  await follow(ana, "Settings");
  await confirm(ana, button(ana, "Add a person"), { Email: "cy@example.com" });
  await ana.getByRole("row").filter({ hasText: "cy@example.com" }).waitFor();
});
