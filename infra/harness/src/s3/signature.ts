import { AwsV4Signer } from "aws4fetch";
import { sha256 } from "../account/code.ts";
import type { AccountState, Token } from "../account/model.ts";
import { isSameSecret } from "../account/tokens.ts";
import { refuse } from "./errors.ts";

const SKEW_LIMIT_MS = 15 * 60_000;
const LONGEST_EXPIRY_S = 7 * 24 * 3600;

export interface S3Request {
  method: string;
  url: URL;
  headers: Headers;
}

/** What a request says of its own signing. */
interface Claim {
  credential: string;
  signedHeaders: string;
  signature: string;
  datetime: string;
  /** Seconds. Only a presigned URL has it. */
  expires?: number;
}

/** The token that signed the request. As at R2, the key's id is the token's, and its secret the token's hash. */
export async function signerOf(request: S3Request, state: AccountState): Promise<Token> {
  const claim = request.headers.has("Authorization") ? claimInHeader(request) : claimInQuery(request);
  const [accessKeyId = "", , region] = claim.credential.split("/");
  const token =
    [state.rootToken, ...state.tokens].find(({ id, status }) => id === accessKeyId && status === "active") ??
    refuse(401, "Unauthorized", "Unauthorized");
  requireCurrent(claim);

  const url = new URL(request.url);
  url.searchParams.delete("X-Amz-Signature");
  const names = claim.signedHeaders.split(";");
  const signer = new AwsV4Signer({
    method: request.method,
    url: url.href,
    headers: [...request.headers].filter(([name]) => names.includes(name)),
    allHeaders: true,
    signQuery: claim.expires !== undefined,
    datetime: claim.datetime,
    service: "s3",
    region,
    accessKeyId,
    secretAccessKey: sha256(token.value),
  });
  return isSameSecret(await signer.signature(), claim.signature)
    ? token
    : refuse(403, "SignatureDoesNotMatch", "The signature does not match the request and the secret key.");
}

function claimInHeader({ headers }: S3Request): Claim {
  const form = /^AWS4-HMAC-SHA256 Credential=(\S+), ?SignedHeaders=(\S+), ?Signature=(\w+)$/;
  const [, credential, signedHeaders, signature] = form.exec(headers.get("Authorization") ?? "") ?? [];
  if (!credential || !signedHeaders || !signature)
    refuse(400, "InvalidRequest", "Please use AWS4-HMAC-SHA256");
  if (!headers.has("x-amz-content-sha256")) refuse(400, "InvalidRequest", "Missing x-amz-content-sha256");
  return { credential, signedHeaders, signature, datetime: headers.get("x-amz-date") ?? "" };
}

function claimInQuery({ url }: S3Request): Claim {
  const field = (name: string) =>
    url.searchParams.get(`X-Amz-${name}`) ??
    refuse(400, "InvalidArgument", `There is neither an Authorization header nor X-Amz-${name}.`);
  return {
    credential: field("Credential"),
    signedHeaders: field("SignedHeaders"),
    signature: field("Signature"),
    datetime: field("Date"),
    expires: Number(field("Expires")),
  };
}

function requireCurrent({ datetime, expires }: Claim): void {
  const signedAt = Date.parse(datetime.replace(/^(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\dZ)$/, "$1-$2-$3:$4:$5"));
  if (Number.isNaN(signedAt)) refuse(400, "InvalidArgument", "X-Amz-Date is not a time.");
  const age = Date.now() - signedAt;
  if (expires !== undefined && !(expires <= LONGEST_EXPIRY_S))
    refuse(400, "InvalidArgument", "X-Amz-Expires must be a number of seconds, up to a week.");
  if (expires !== undefined && age > expires * 1000) refuse(403, "ExpiredRequest", "Request has expired");
  if ((expires === undefined ? Math.abs(age) : -age) > SKEW_LIMIT_MS)
    refuse(403, "RequestTimeTooSkewed", "The request's time is too far from the server's.");
}
