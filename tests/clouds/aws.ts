// moto checks neither signatures nor web identity tokens. This front does both, and leaves the rest to it.

import { S3 } from "@aws-sdk/client-s3";
import { decodeJwt } from "jose";
import type { Call, Reply } from "../stand-ins/server.ts";
import { sha256 } from "../support/cloud.ts";
import { startMoto } from "../support/moto.ts";
import { verifyByDiscovery } from "./tokens.ts";
import { forward, witness } from "./witness.ts";

export const ACCOUNT = "123456789012";
export const OWNER = { accessKeyId: "AKIAOWNER", secretAccessKey: "the-secret-key-of-the-owner" };

type Keys = typeof OWNER & { sessionToken?: string };

/** moto reads the service from this header. */
const addressedTo = (service: string) => ({
  authorization: `AWS4-HMAC-SHA256 Credential=owner/20270101/us-east-1/${service}/aws4_request, Signature=0`,
});

export const texts = (xml: unknown, name: string) =>
  [...String(xml).matchAll(new RegExp(`<${name}>(.*?)</${name}>`, "gs"))].map(([, text]) => text);

const refusal = (code: string, message: string): Reply => ({
  status: 403,
  body: `<ErrorResponse><Error><Code>${code}</Code><Message>${message}</Message></Error></ErrorResponse>`,
});

export async function startAws() {
  const moto = await startMoto();
  const keys: Keys[] = [OWNER];

  async function iam(Action: string, parameters = {}) {
    const body = new URLSearchParams({ Action, Version: "2010-05-08", ...parameters });
    const reply = await fetch(moto, { method: "POST", headers: addressedTo("iam"), body });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.text();
  }

  async function isTrusted(role: string, token: string) {
    const { host, origin, hostname } = new URL(decodeJwt(token).iss);
    if (hostname !== "127.0.0.1") return false;
    const provider = `arn:aws:iam::${ACCOUNT}:oidc-provider/${host}`;
    const registered = await iam("GetOpenIDConnectProvider", { OpenIDConnectProviderArn: provider });
    const { payload } = await verifyByDiscovery(
      token,
      origin,
      texts(texts(registered, "ClientIDList"), "member"),
    );
    const facts = { [`${host}:aud`]: payload.aud, [`${host}:sub`]: payload.sub };

    const found = await iam("GetRole", { RoleName: role.split("/").at(-1) });
    const { Statement } = JSON.parse(decodeURIComponent(texts(found, "AssumeRolePolicyDocument")[0]));
    const admits = ({ Effect, Action, Principal, Condition: { StringEquals = {}, ...unknown } = {} }) =>
      Effect === "Allow" &&
      Action === "sts:AssumeRoleWithWebIdentity" &&
      Principal.Federated === provider &&
      Object.keys(unknown).length === 0 &&
      Object.entries(StringEquals).every(([key, allowed]) => [allowed].flat().includes(facts[key]));
    return texts(found, "Arn")[0] === role && Statement.some(admits);
  }

  async function assume(call: Call, form: URLSearchParams) {
    const verdict = await isTrusted(form.get("RoleArn"), form.get("WebIdentityToken")).catch(() => undefined);
    if (verdict === undefined) return refusal("InvalidIdentityToken", "The token cannot be verified");
    if (!verdict) return refusal("AccessDenied", "Not authorized to perform sts:AssumeRoleWithWebIdentity");
    const reply = await forward(moto, { ...call, headers: { ...call.headers, ...addressedTo("sts") } });
    const [accessKeyId, secretAccessKey, sessionToken] = [
      "AccessKeyId",
      "SecretAccessKey",
      "SessionToken",
    ].map((name) => texts(reply.body, name)[0]);
    keys.push({ accessKeyId, secretAccessKey, sessionToken });
    return reply;
  }

  const front = await witness(async (call) => {
    const form = new URLSearchParams(call.body);
    if (form.get("Action") === "AssumeRoleWithWebIdentity") return assume(call, form);
    return (await isSigned(call, keys))
      ? forward(moto, call)
      : refusal("SignatureDoesNotMatch", "It does not");
  });
  return { ...front, moto, iam, keys };
}

/** Signs the request again with AWS's own signer for JavaScript. */
async function isSigned({ method, url, headers, body }: Call, keys: Keys[]) {
  const [, id, region, service, names] =
    /Credential=(\w+)\/\d+\/([\w-]+)\/(\w+)\/aws4_request, SignedHeaders=([^,]+)/.exec(
      headers.authorization,
    ) ?? [];
  const credentials = keys.find(({ accessKeyId }) => accessKeyId === id);
  const host = String(headers["x-forwarded-host"] ?? url.host);
  if (!credentials || ![url.host, `${service}.${region}.amazonaws.com`].includes(host)) return false;
  if (service === "s3" && headers["x-amz-content-sha256"] !== sha256(body)) return false;
  if (headers["x-amz-security-token"] !== credentials.sessionToken) return false;

  const { signerConstructor: Signer, sha256: hash } = new S3({ region, credentials }).config;
  const rules = { uriEscapePath: service !== "s3", applyChecksum: false };
  const signer = new Signer({ service, region, credentials, sha256: hash, ...rules });
  const signed = Object.fromEntries(names.split(";").map((name) => [name, String(headers[name])]));
  const request = { method, protocol: "https:", hostname: host, path: url.pathname, body };
  const again = await signer.sign(
    { ...request, query: Object.fromEntries(url.searchParams), headers: { ...signed, host } },
    {
      signingDate: new Date(signed["x-amz-date"].replace(/(....)(..)(..)T(..)(..)/, "$1-$2-$3T$4:$5:")),
      signableHeaders: new Set(Object.keys(signed)),
    },
  );
  return again.headers.authorization === headers.authorization;
}
