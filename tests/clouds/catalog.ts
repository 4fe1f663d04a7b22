import { ACCOUNT } from "./aws.ts";

export const AWS_BUCKET = "notes";

/** An operation that writes a note to each cloud's storage, and one that asks AWS who is calling. */
export function cloudCatalog(gcp: { project: string; bucket: string }) {
  const inAws = { provider: "aws", project: ACCOUNT };
  const text = { type: "string" };
  const write = (name: string, http: object) => ({
    name,
    risk: "mutating",
    targets: ["notes"],
    input: { required: ["name", "text"], properties: { name: text, text } },
    http,
  });
  const json = { text: "{{ input.text }}" };
  const inS3 = `/${AWS_BUCKET}/{{ input.name }}`;
  const objects = `/storage/v1/b/${gcp.bucket}/o`;
  return {
    origins: [
      { name: "s3", url: "https://s3.eu-west-1.amazonaws.com" },
      { name: "sts", url: "https://sts.eu-west-1.amazonaws.com" },
      { name: "storage", url: "https://storage.googleapis.com" },
    ],
    targets: [{ name: "notes", environment: "staging" }],
    operations: [
      write("aws.write", {
        origin: "s3",
        cloud: inAws,
        run: { method: "PUT", path: inS3, json },
        verify: { path: inS3, expect: { contains: json.text } },
      }),
      write("gcp.write", {
        origin: "storage",
        cloud: { provider: "gcp", project: gcp.project },
        run: {
          method: "POST",
          path: `/upload${objects}`,
          query: { uploadType: "media", name: "{{ input.name }}" },
          json,
        },
        verify: {
          path: `${objects}/{{ input.name }}`,
          query: { alt: "media" },
          expect: { contains: json.text },
        },
      }),
      {
        name: "aws.whoami",
        risk: "read",
        http: {
          origin: "sts",
          cloud: inAws,
          run: { path: "/", query: { Action: "GetCallerIdentity", Version: "2011-06-15" } },
        },
      },
    ],
  };
}
