import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { startGcp } from "../stand-ins/gcp/stand-in.ts";
import { startTailscale } from "../stand-ins/tailscale/index.ts";
import { startCloud } from "../support/cloud.ts";
import { freePort } from "../support/program.ts";
import { OWNER, startAws } from "./aws.ts";
import { forward, witness } from "./witness.ts";

export type Stage = Awaited<ReturnType<typeof startStage>>;

/** A local Cloudflare and three other clouds, each behind a witness. */
export async function startStage() {
  const [aws, gcp, tailscale] = await Promise.all([startAws(), startGcp(), startTailscale()]);
  const beforeGcp = await witness((call) => {
    // The owner's call lets earlier changes settle. The real binary would sleep through the stand-in's lag.
    gcp.asOwner("GET", `/v3/projects/${gcp.project.id}`);
    return forward(gcp.url, call);
  });
  const beforeTailscale = await witness((call) => forward(tailscale.url, call));
  const cloud = await startCloud(
    `--stand-in=*.amazonaws.com=${aws.port}`,
    `--stand-in=*.googleapis.com=${beforeGcp.port}`,
  );
  const throughWitness = (value: object) => JSON.stringify(value).replaceAll(gcp.url, beforeGcp.url);

  function write(path: string, text: string) {
    mkdirSync(dirname(join(cloud.home, path)), { recursive: true });
    writeFileSync(join(cloud.home, path), text);
  }

  // Each cloud's credentials are where its own tools leave them.
  write(
    ".aws/credentials",
    `[ops]\naws_access_key_id = ${OWNER.accessKeyId}\naws_secret_access_key = ${OWNER.secretAccessKey}\n`,
  );
  write(".config/gcloud/application_default_credentials.json", throughWitness(gcp.credentials));
  Object.assign(cloud.variables, JSON.parse(throughWitness(gcp.variables)), {
    AWS_PROFILE: "ops",
    AWS_ENDPOINT_URL: `http://127.0.0.1:${await freePort()}`,
    AWS_ENDPOINT_URL_IAM: aws.url,
    AWS_ENDPOINT_URL_STS: aws.url,
    AWS_EC2_METADATA_DISABLED: "true",
    GCE_METADATA_HOST: `127.0.0.1:${await freePort()}`,
    TAILSCALE_BASE_URL: beforeTailscale.url,
    TAILSCALE_API_KEY: tailscale.apiKey,
  });

  return {
    cloud,
    aws,
    gcp,
    tailscale,
    witnesses: { aws, gcp: beforeGcp, tailscale: beforeTailscale },
    write,
    close: () =>
      Promise.all([aws, gcp, tailscale, beforeGcp, beforeTailscale].map((server) => server.close())),
  };
}
