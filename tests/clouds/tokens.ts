import { createRemoteJWKSet, jwtVerify } from "jose";

/** Verifies a token as a stranger would, who knows only the issuer's URL and has cached nothing. */
export async function verifyByDiscovery(token: string, url: string, audience: string | string[]) {
  const discovered = await (await fetch(`${url}/.well-known/openid-configuration`)).json();
  if (discovered.issuer !== url) throw new Error(`${url} calls itself ${discovered.issuer}`);
  return jwtVerify(token, createRemoteJWKSet(new URL(discovered.jwks_uri), { timeoutDuration: 60_000 }), {
    issuer: url,
    audience,
    algorithms: discovered.id_token_signing_alg_values_supported,
    requiredClaims: ["sub", "iat", "exp"],
  });
}
