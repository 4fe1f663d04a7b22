import { exportSPKI, SignJWT, UnsecuredJWT } from "jose";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { type Client, clientAt } from "../support/client.ts";
import { type Dev, startInstalledDev } from "../support/dev.ts";
import { gatewayAt } from "../support/gateway.ts";
import {
  AUDIENCE,
  type Issuer,
  newKey,
  secondsFromNow,
  startIssuer,
  throughAccess,
} from "../support/issuer.ts";

const ANA = { email: "ana@example.com" };
const VIEWER = "{ viewer { email member { name role } tenant { slug } } }";
const REGISTER = "mutation ($name: String!) { registerSelf(name: $name) { id slug name tier } }";

let dev: Dev;
let root: Client;
let issuer: Issuer;

const withJwt = (jwt: string, headers = {}) => gatewayAt(dev.apiUrl, { ...throughAccess(jwt), ...headers });
const as = async (claims, headers = {}) => withJwt(await issuer.sign(claims), headers);
const viewer = async (claims, headers = {}) => (await (await as(claims, headers)).ask(VIEWER)).viewer;
const refusal = async (claims, headers = {}) => (await as(claims, headers)).refusal(VIEWER);

beforeAll(async () => {
  dev = await startInstalledDev();
  root = clientAt(dev.apiUrl, dev.token);
  await root.json("member", "add", ANA.email, "--role", "operator", "--name", "Ana");
});

// With an issuer of its own, no test meets the keys that the gateway has kept from another.
beforeEach(async () => {
  issuer = await startIssuer();
  await issuer.beTrustedBy(dev);
});

describe("a JWT", () => {
  test("stands for the member whose address it holds, in any case", async () => {
    const ana = { ...ANA, member: { name: "Ana", role: "OPERATOR" }, tenant: { slug: "system" } };
    expect(await viewer({ email: "Ana@Example.COM" })).toEqual(ana);
    expect(await viewer({ ...ANA, aud: AUDIENCE, nbf: undefined })).toEqual(ana);
    await (await as(ANA)).ping();
  });

  test.each([
    ["another issuer", { iss: "https://other.example" }, "is from another issuer"],
    ["another audience", { aud: ["other"] }, "is for an audience"],
    ["an empty list of audiences", { aud: [] }, "is for an audience"],
    ["a past expiry", { exp: secondsFromNow(-1) }, "has expired"],
    ["a future start", { nbf: secondsFromNow(1800) }, "is not valid yet"],
    ["no issuer", { iss: undefined }, "is malformed"],
    ["no audience", { aud: undefined }, "is malformed"],
    ["no expiry", { exp: undefined }, "is malformed"],
    ["no address", { email: undefined }, "names neither"],
    ["an empty address", { email: "" }, "names neither"],
  ])("is refused with %s", async (_, changes, cause) => {
    expect(await refusal({ ...ANA, ...changes })).toContain(`UNAUTHENTICATED: the Access JWT ${cause}`);
  });

  test("is refused unless the issuer's key of that id has signed those very claims", async () => {
    const stranger = await newKey();
    const [header, , signature] = (await issuer.sign({ email: "eve@example.com" })).split(".");
    const [, claims] = (await issuer.sign(ANA)).split(".");
    for (const [jwt, cause] of [
      [await issuer.sign(ANA, { ...stranger, kid: issuer.keys[0].kid }), "has a wrong signature"],
      [`${header}.${claims}.${signature}`, "has a wrong signature"],
      [await issuer.sign(ANA, { ...issuer.keys[0], kid: undefined }), "names no key"],
      [await issuer.sign(ANA, stranger), "names a key that the issuer does not have"],
      ["not a JWT", "is malformed"],
    ])
      expect(await withJwt(jwt).refusal(VIEWER)).toBe(`UNAUTHENTICATED: the Access JWT ${cause}`);
  });

  test("is refused if it is unsigned, or signed with the public key as an HS256 secret", async () => {
    const [{ kid, publicKey }] = issuer.keys;
    const secret = Buffer.from(await exportSPKI(publicKey));
    const hmac = await new SignJWT(issuer.claims(ANA)).setProtectedHeader({ alg: "HS256", kid }).sign(secret);
    expect(await withJwt(hmac).refusal(VIEWER)).toBe(
      "UNAUTHENTICATED: the Access JWT is not signed with RS256",
    );

    const header = Buffer.from(JSON.stringify({ alg: "none", kid })).toString("base64url");
    const unsigned = new UnsecuredJWT(issuer.claims(ANA)).encode().replace(/^[^.]*/, header);
    expect(await withJwt(unsigned).refusal(VIEWER)).toBe("UNAUTHENTICATED: the Access JWT is malformed");
  });

  test("is refused while no audience is trusted, and ignored while no issuer is", async () => {
    const { call, putSetting, valuePath } = dev.account;
    await putSetting("dev", "auth:trusted_audiences", "[]");
    for (const aud of [[AUDIENCE], []])
      expect(await refusal({ ...ANA, aud })).toContain("is for an audience");
    await call("DELETE", await valuePath("mnemose-config-dev", "auth:trusted_issuer"));
    expect(await refusal(ANA)).toMatch(/^UNAUTHENTICATED: `viewer` needs/);
  });

  test("counts only from the gateway's own pages", async () => {
    expect(await viewer(ANA, { origin: dev.apiUrl })).toMatchObject(ANA);
    for (const headers of [
      { origin: "https://other.example" },
      { origin: "null" },
      { "sec-fetch-site": "same-site" },
    ])
      expect(await refusal(ANA, headers)).toMatch(/^FORBIDDEN: a page on another site/);
  });
});

describe("the issuer's keys", () => {
  test("are fetched once, and again when they rotate", async () => {
    const [old] = issuer.keys;
    for (let round = 0; round < 3; round++) await viewer(ANA);
    expect(issuer.fetches).toBe(1);

    issuer.keys = [await newKey(), old];
    expect(await viewer(ANA)).toMatchObject(ANA);
    expect(await withJwt(await issuer.sign(ANA, old)).admits()).toBe(true);
    expect(issuer.fetches).toBe(2);

    issuer.keys = [await newKey()];
    expect(await viewer(ANA)).toMatchObject(ANA);
    expect(await withJwt(await issuer.sign(ANA, old)).admits()).toBe(false);
  });

  test("still serve while the issuer is down, as do tokens, but no new key does", async () => {
    await viewer(ANA);
    issuer.stop();
    const said = await withJwt(await issuer.sign(ANA, await newKey())).refusal(VIEWER);
    expect(said).toMatch(/^INTERNAL/);
    expect(said).not.toContain(issuer.url);
    expect([await (await as(ANA)).admits(), await root.api.admits()]).toEqual([true, true]);
  });

  test.each([
    ["an error", (response) => response.writeHead(503).end()],
    ["a web page", (response) => response.end("<html>")],
  ])("are asked for again after the issuer has answered with %s", async (_, broken) => {
    const { answer } = issuer;
    issuer.answer = broken;
    expect(await refusal(ANA)).toMatch(/^INTERNAL/);
    issuer.answer = answer;
    expect(await viewer(ANA)).toMatchObject(ANA);
  });

  test("are not taken from where a redirect leads", async () => {
    const elsewhere = await startIssuer();
    elsewhere.keys = issuer.keys;
    const location = `${elsewhere.url}/cdn-cgi/access/certs`;
    issuer.answer = (response) => response.writeHead(302, { location }).end();
    expect(await refusal(ANA)).toMatch(/^INTERNAL/);
    expect([issuer.fetches, elsewhere.fetches]).toEqual([1, 0]);
  });
});

test("a service token acts only while it is a member, and only as a machine", async () => {
  const service = { common_name: "88bf3b6d.access", sub: "" };
  expect(await refusal(service)).toMatch(/^FORBIDDEN: this service token is not a member/);
  await root.json("member", "add", service.common_name, "--role", "agent");
  expect(await viewer(service)).toMatchObject({ email: null, member: { role: "AGENT" } });
  const agent = await as(service);
  await agent.ping();
  expect(await agent.refusal('mutation { createToken(input: { name: "x" }) { secret } }')).toMatch(
    /^FORBIDDEN/,
  );
  expect(await agent.refusal(REGISTER, { name: "Mine" })).toMatch(/^FORBIDDEN/);
  await root.json("member", "remove", service.common_name);
  expect(await refusal(service)).toMatch(/^FORBIDDEN/);
});

test("the tenant header picks among a person's own tenants, and no other", async () => {
  const { id } = await root.json("tenant", "create", "acme");
  await root.json("tenant", "appoint", "acme", "--email", ANA.email);
  await root.json("tenant", "create", "closed");

  const { myTenants } = await (await as(ANA)).ask("{ myTenants { nodes { slug } } }");
  expect(myTenants.nodes).toEqual([{ slug: "acme" }, { slug: "system" }]);
  expect((await viewer(ANA)).tenant.slug).toBe("system");
  for (const name of ["acme", id])
    expect(await viewer(ANA, { "mnemose-tenant": name })).toMatchObject({
      member: { role: "ADMIN" },
      tenant: { slug: "acme" },
    });
  for (const name of ["closed", "absent"])
    expect(await refusal(ANA, { "mnemose-tenant": name })).toBe(
      `FORBIDDEN: you are not a member of the tenant ${name}`,
    );
  expect(await refusal(ANA, { "mnemose-tenant": "' OR 1 --" })).toMatch(/^BAD_INPUT/);
});

test("a person's own token stops with their membership, and does not come back with it", async () => {
  const add = () => root.json("member", "add", "bo@example.com", "--role", "viewer");
  await add();
  const bo = await as({ email: "bo@example.com" });
  const { createToken } = await bo.ask('mutation { createToken(input: { name: "laptop" }) { secret } }');
  const laptop = gatewayAt(dev.apiUrl, createToken.secret);
  expect((await laptop.ask(VIEWER)).viewer.member).toEqual({ name: "bo@example.com", role: "VIEWER" });

  await root.json("member", "remove", "bo@example.com");
  expect((await bo.ask(VIEWER)).viewer.member).toBeNull();
  await add();
  expect([await bo.admits(), await laptop.admits()]).toEqual([true, false]);
});

describe("registerSelf", () => {
  const CY = { email: "cy@example.com" };
  const name = `Cy's "place" 🙂`;

  test("is off at first, and a stranger can do nothing else", async () => {
    expect(await viewer(CY)).toEqual({ ...CY, member: null, tenant: null });
    const cy = await as(CY);
    expect(await cy.refusal(REGISTER, { name })).toMatch(/^FORBIDDEN: self-registration is off/);
    expect(await cy.refusal("{ platform { version } }")).toMatch(/^FORBIDDEN: .* not a member of any tenant/);
  });

  test("makes one tenant however often it is sent, with its admin and its cloudflare artifact", async () => {
    await root.json("flag", "on", "self-registration");
    const cy = await as(CY);
    const answers = await Promise.all(Array.from({ length: 5 }, () => cy.ask(REGISTER, { name })));
    const { registerSelf } = await cy.ask(REGISTER, { name: "Another name" });
    expect(registerSelf).toMatchObject({ name, tier: "FREE" });
    for (const answer of answers) expect(answer).toEqual({ registerSelf });
    expect(await viewer(CY)).toMatchObject({
      member: { role: "ADMIN" },
      tenant: { slug: registerSelf.slug },
    });
    const { availableCloudProviders } = await cy.ask("{ availableCloudProviders { nodes { key status } } }");
    expect(availableCloudProviders.nodes).toEqual([{ key: "cloudflare", status: "ENABLED" }]);
  });

  test("does not let its maker back into a tenant that has removed them", async () => {
    const cy = await as(CY);
    const { id } = (await cy.ask("{ viewer { member { id } } }")).viewer.member;
    await cy.ask(
      `mutation ($id: ID!) {
      addMember(input: { email: "di@example.com", role: ADMIN }) { id }
      removeMember(id: $id) { id }
    }`,
      { id },
    );
    expect(await cy.refusal(REGISTER, { name })).toMatch(/^CONFLICT: you have registered a tenant already/);
  });

  test("is not for the holder of a token", async () => {
    expect(await root.api.refusal(REGISTER, { name })).toMatch(/^FORBIDDEN/);
  });
});
