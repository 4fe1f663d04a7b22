import { ensureProject, PROJECT } from "./cloud.ts";
import { POLICY, Policy, type PolicyView } from "./policy.ts";
import { ensure } from "./refusal.ts";
import { masked, parse, type Request, route, TEXT, upTo } from "./route.ts";

interface Texts {
  displayName?: string;
  description?: string;
}

export interface Account {
  view: Texts & { name: string; email: string; projectId: string; disabled?: true };
  policy: Policy;
  /** Until then, it can neither be read nor made again. */
  visibleAt: number;
}

const ACCOUNTS = "/v1/projects/*/serviceAccounts";
const TEXTS = { displayName: upTo(100), description: upTo(256) };

function find({ cloud, parts: [project, email = ""] }: Request): Account {
  ensureProject(project);
  const account = cloud.accounts.get(email);
  const status = cloud.faults.deniesUnknownAccounts ? "PERMISSION_DENIED" : "NOT_FOUND";
  ensure(account && account.visibleAt <= cloud.now, "Unknown service account", status);
  return account;
}

/** A page may be shorter than was asked for. Here it always holds one account. */
function list({ cloud, parts, query }: Request) {
  ensureProject(parts[0]);
  const index = Number(query.get("pageToken"));
  const [first, next] = [...cloud.accounts.values()].slice(index);
  return { accounts: first && [first.view], nextPageToken: next && String(index + 1) };
}

function create({ cloud, parts, body }: Request) {
  ensureProject(parts[0]);
  const shape = { accountId: /^[a-z][-a-z0-9]{4,28}[a-z0-9]$/, serviceAccount: TEXTS };
  const { accountId, serviceAccount } = parse<{ accountId?: string; serviceAccount?: Texts }>(body, shape);
  ensure(accountId, "The account id is required.");
  const email = `${accountId}@${PROJECT.id}.iam.gserviceaccount.com`;
  ensure(!cloud.accounts.has(email), `Service account ${accountId} already exists.`, "ALREADY_EXISTS");
  const view = {
    ...serviceAccount,
    name: `projects/${PROJECT.id}/serviceAccounts/${email}`,
    email,
    projectId: PROJECT.id,
  };
  cloud.accounts.set(email, { view, policy: new Policy(), visibleAt: cloud.now + 6 });
  return view;
}

/** Its roles stay behind under another name, and do not pass to a new account with its address. */
function remove(request: Request) {
  const { email } = find(request).view;
  request.cloud.accounts.delete(email);
  for (const binding of [...request.cloud.buckets.values()].flatMap(({ policy }) => policy.bindings)) {
    binding.members = binding.members.map((member) =>
      member === `serviceAccount:${email}` ? `deleted:${member}?uid=100000000000000000001` : member,
    );
  }
  return {};
}

function setDisabled(request: Request, disabled: true | undefined) {
  parse(request.body, {});
  find(request).view.disabled = disabled;
  return {};
}

export const accountRoutes = [
  route(`POST ${ACCOUNTS}`, "iam.serviceAccounts.create", create),
  route(`GET ${ACCOUNTS}?pageSize&pageToken`, "iam.serviceAccounts.list", list),
  route(`GET ${ACCOUNTS}/*`, "iam.serviceAccounts.get", (request) => find(request).view),
  route(`DELETE ${ACCOUNTS}/*`, "iam.serviceAccounts.delete", remove),
  route(`POST ${ACCOUNTS}/*:enable`, "iam.serviceAccounts.enable", (request) =>
    setDisabled(request, undefined),
  ),
  route(`POST ${ACCOUNTS}/*:disable`, "iam.serviceAccounts.disable", (request) => setDisabled(request, true)),
  route(`PATCH ${ACCOUNTS}/*`, "iam.serviceAccounts.update", (request) => {
    const shape = { serviceAccount: TEXTS, updateMask: TEXT };
    const { serviceAccount = {}, updateMask } = parse<{ serviceAccount?: Texts; updateMask?: string }>(
      request.body,
      shape,
    );
    return Object.assign(
      find(request).view,
      masked(serviceAccount, updateMask, ["displayName", "description"]),
    );
  }),
  route(
    `POST ${ACCOUNTS}/*:getIamPolicy?options.requestedPolicyVersion`,
    "iam.serviceAccounts.getIamPolicy",
    (request) => {
      parse(request.body, {});
      return find(request).policy.read(request.query.get("options.requestedPolicyVersion"));
    },
  ),
  route(`POST ${ACCOUNTS}/*:setIamPolicy`, "iam.serviceAccounts.setIamPolicy", (request) => {
    const { policy } = parse<{ policy?: PolicyView }>(request.body, { policy: POLICY });
    ensure(policy, "The policy is required.");
    return find(request).policy.write(request.cloud, policy, "ABORTED");
  }),
];
