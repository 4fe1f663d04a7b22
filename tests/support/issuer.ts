import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { exportJWK, generateKeyPair, type JWTPayload, SignJWT } from "jose";
import { afterAll } from "vitest";
import type { Dev } from "./dev.ts";
import { httpServer } from "./http.ts";

export type Issuer = Awaited<ReturnType<typeof startIssuer>>;

export const AUDIENCE = "the-console";

const stops: (() => void)[] = [];

afterAll(() => {
  for (const stop of stops) stop();
});

export const secondsFromNow = (seconds: number) => Math.floor(Date.now() / 1000) + seconds;

/** The header that Access adds to a request which it lets through. */
export const throughAccess = (jwt: string) => ({ "cf-access-jwt-assertion": jwt });

export async function newKey() {
  const { publicKey, privateKey } = await generateKeyPair("RS256");
  const kid = randomUUID();
  return {
    kid,
    publicKey,
    privateKey,
    jwk: { ...(await exportJWK(publicKey)), kid, alg: "RS256", use: "sig" },
  };
}

/** Publishes keys and signs JWTs as Cloudflare Access does, on loopback. */
export async function startIssuer() {
  const server = httpServer((request, response) => {
    issuer.fetches++;
    if (request.url === "/cdn-cgi/access/certs") issuer.answer(response);
    else response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const stop = () => server.close().closeAllConnections();
  stops.push(stop);

  const issuer = {
    url,
    stop,
    /** What it publishes. The first one signs. */
    keys: [await newKey()],
    fetches: 0,
    answer(response: ServerResponse) {
      response.end(JSON.stringify({ keys: issuer.keys.map(({ jwk }) => jwk) }));
    },
    /** Valid claims with these changes, where `undefined` leaves one out. */
    claims(changes: JWTPayload): JWTPayload {
      const times = { iat: secondsFromNow(0), nbf: secondsFromNow(0), exp: secondsFromNow(3600) };
      return { iss: url, aud: [AUDIENCE], type: "app", ...times, ...changes };
    },
    sign(changes: JWTPayload, { kid, privateKey } = issuer.keys[0]): Promise<string> {
      return new SignJWT(issuer.claims(changes)).setProtectedHeader({ alg: "RS256", kid }).sign(privateKey);
    },
    async beTrustedBy({ account }: Dev) {
      await account.putSetting("dev", "auth:trusted_issuer", url);
      await account.putSetting("dev", "auth:trusted_audiences", JSON.stringify(["another", AUDIENCE]));
    },
  };
  return issuer;
}
