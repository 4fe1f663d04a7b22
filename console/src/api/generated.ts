// Written by `npm run codegen --workspace console`. Do not edit.
import type { DocumentTypeDecoration } from '@graphql-typed-document-node/core';
/** Internal type. DO NOT USE DIRECTLY. */
type Exact<T extends { [key: string]: unknown }> = { [K in keyof T]: T[K] };
/** Internal type. DO NOT USE DIRECTLY. */
export type Incremental<T> = T | { [P in keyof T]?: P extends ' $fragmentName' | '__typename' ? T[P] : never };
/** A member to add. */
export type AddMemberInput = {
  /** A person's email address. */
  email?: string | null | undefined;
  /** The client id of an Access service token, for a machine. */
  serviceToken?: string | null | undefined;
  /** What to call them; the address or client id if left out. */
  name?: string | null | undefined;
  /** What they may do. */
  role: Role;
};

/** Where an alert can come from. */
export type AlertSender =
  /** `/webhooks/alertmanager`. */
  | 'ALERTMANAGER'
  /** `/webhooks/grafana`. */
  | 'GRAFANA'
  /** A declared health check. */
  | 'HEALTH_CHECK'
  /** A scheduled drift audit. */
  | 'AUDIT';

/** Whether a backup is known to restore. */
export type BackupState =
  /** It was copied, and has not been restored, or did not restore whole. */
  | 'STORED'
  /** It was restored into a scratch database, with the same tables and row counts. */
  | 'VERIFIED';

/** Narrows a list of commands. */
export type CommandFilter = {
  /** The operation's name. */
  operation?: string | null | undefined;
  /** The target's id. */
  target?: string | null | undefined;
  /** The id, name or email address of whoever requested or approved it. */
  actor?: string | null | undefined;
  /** Any of these states. */
  states?: Array<CommandState> | null | undefined;
  /** Leaves out the INTERRUPTED ones that a person has resolved. */
  unresolved?: boolean;
  /** Requested at or after this time. */
  since?: string | null | undefined;
  /** Requested before this time. */
  until?: string | null | undefined;
};

/** Where a command stands. VERIFIED and all that follow it are final. */
export type CommandState =
  /** On record, and not yet at the gate. */
  | 'REQUESTED'
  /** Held at the gate for a person. */
  | 'AWAITING_APPROVAL'
  /** Through the gate, and waiting to run. */
  | 'APPROVED'
  /** An attempt is under way. */
  | 'RUNNING'
  /** It has run, and the result is being checked. */
  | 'VERIFYING'
  /** It ran, and the evidence shows that it worked. */
  | 'VERIFIED'
  /** It, or the check of its result, failed. */
  | 'FAILED'
  /** It failed and was undone. */
  | 'ROLLED_BACK'
  /** It was started, and the outcome is unknown. */
  | 'INTERRUPTED'
  /** A person turned it down. */
  | 'REJECTED'
  /** It waited too long to be run. */
  | 'EXPIRED'
  /** It was withdrawn before it ran. */
  | 'CANCELLED'
  /** A precondition or a policy ruled it out. */
  | 'REFUSED'
  /** It was a dry run. */
  | 'PREVIEWED';

/** A tenant to make. */
export type CreateTenantInput = {
  /** Its unique short name: up to 64 lower-case letters, digits, dots, dashes and underscores. */
  slug: string;
  /** The name that people know it by; the slug if left out. */
  name?: string | null | undefined;
  /** Its tier. */
  tier?: TenantTier;
};

/**
 * A token to make. With neither `role` nor `memberId` it is the caller's own, and expires no later
 * than the token that makes it.
 */
export type CreateTokenInput = {
  /** What it is for. A new member gets this name too. */
  name: string;
  /** Makes a new member with this role to hold it. For admins only. */
  role?: Role | null | undefined;
  /** An existing agent or executor to hold it. For admins only. */
  memberId?: string | null | undefined;
  /** How much of the holder's role it may use. */
  scope?: TokenScope;
  /** When it stops working; never if left out. */
  expiresAt?: string | null | undefined;
};

/** A change that was made outside Mnemose. */
export type FileReceiptInput = {
  /** What was done, in one line of up to 500 characters. */
  summary: string;
  /** What it was done to. It need not be in the catalog. */
  target?: string | null | undefined;
  /** Why. Up to 2,000 characters. */
  reason?: string | null | undefined;
};

/** Whether the installation can do its work. */
export type Health =
  /** The database answers and is seeded. */
  | 'PASS'
  /** The database does not answer, or is not seeded. */
  | 'FAIL';

/** Where an incident stands. */
export type IncidentState =
  /** The operator has yet to look at it. */
  | 'NEW'
  /** The same alert was answered lately. */
  | 'COOLING_DOWN'
  /** Its reads are under way. */
  | 'GATHERING'
  /** The model is being asked. */
  | 'DIAGNOSING'
  /** Its remedy is at the gate, or running. */
  | 'PROPOSED'
  /** Its remedy verified, and the alert has yet to clear. */
  | 'WATCHING'
  /** The operator can do no more. */
  | 'NEEDS_PERSON'
  /** The alert has cleared. */
  | 'CLOSED';

/** Where an artifact stands in a tenant. */
export type InstallStatus =
  /** It is only in the marketplace. */
  | 'NOT_INSTALLED'
  /** It is installed and in use. */
  | 'ENABLED'
  /** It is installed, and switched off. */
  | 'DISABLED';

/** What a published key is for. */
export type IssuerKeyStanding =
  /** It signs every token. */
  | 'SIGNING'
  /** It will sign after the next rotation. */
  | 'NEXT'
  /** It stays published until its tokens have expired. */
  | 'RETIRED';

/** Whether a member can act. */
export type MemberStatus =
  /** They can. */
  | 'ACTIVE'
  /** A restore brought them back; `addMember` confirms that they still belong. */
  | 'SUSPENDED'
  /** They have been removed. */
  | 'REMOVED';

/** Something that a credential may do. */
export type Permission =
  /** Read what anyone can. */
  | 'PUBLIC'
  /** Ask who they are, and revoke the token that they are using. */
  | 'IDENTIFY'
  /** See their own tokens, or as an admin the tenant's. */
  | 'LIST_TOKENS'
  /** See the installation's health and release. */
  | 'ATTEND'
  /** Use the installer's checks. */
  | 'PROBE'
  /** See commands. */
  | 'READ_COMMANDS'
  /** Request commands, and cancel their own. */
  | 'REQUEST_COMMANDS'
  /** Post to the webhooks that take alerts. */
  | 'SEND_ALERTS'
  /** Enrol as an executor, and take jobs. */
  | 'EXECUTE'
  /** Approve, reject, cancel and resolve commands, and file receipts. */
  | 'APPROVE'
  /** See the catalog, the record, flags, artifacts and cloud projects. */
  | 'READ_SETTINGS'
  /** See members and proposals. */
  | 'ACT_AS_PERSON'
  /** Make tokens for themselves, and open browser sessions. */
  | 'ISSUE_TOKENS'
  /** Manage the tenant. */
  | 'ADMINISTER'
  /** See the system tenant and the install report. */
  | 'READ_SYSTEM'
  /** Manage tenants, the marketplace and the installation's settings. */
  | 'ADMINISTER_SYSTEM';

/** A part of a command's life. */
export type Phase =
  /** The preconditions and the preview, before the gate. */
  | 'PREVIEW'
  /** The second look at those, then the run itself. */
  | 'RUN'
  /** The check of the result. */
  | 'VERIFY'
  /** The undoing of a run that did not verify. */
  | 'ROLLBACK';

/** What a look at a server found. */
export type ReadingStatus =
  /** A read gave its data. */
  | 'READ'
  /** An audit found nothing to change. */
  | 'IN_SYNC'
  /** An audit found something to change. */
  | 'DRIFTED'
  /** The latest try failed. */
  | 'UNKNOWN';

/** Narrows a list of receipts. */
export type ReceiptFilter = {
  /** The command that they concern. */
  commandId?: string | null | undefined;
  /** Such as `approve` or `apply-catalog`. */
  kind?: string | null | undefined;
  /** The id, name or email address of the member who acted. */
  actor?: string | null | undefined;
  /** At or after this time. */
  since?: string | null | undefined;
  /** Before this time. */
  until?: string | null | undefined;
  /**
   * Up to 200 characters to find in the body, whatever the case of ASCII letters. It has no index, so
   * narrow a long record by another field too.
   */
  text?: string | null | undefined;
};

/** How far an instance's report can be believed. */
export type ReportStanding =
  /** It has never reported. */
  | 'NOT_REPORTED'
  /** It has missed three reports, so this is how it was. */
  | 'STALE'
  /** It has reported lately. */
  | 'CURRENT';

/** A request to run an operation. */
export type RequestCommandInput = {
  /** The name of a declared operation, such as `system.ping`. */
  operation: string;
  /** The operation's input, a JSON object of up to 16 KiB; `{}` if left out. */
  input?: unknown;
  /** One of the operation's targets. It may be left out if there is only one. */
  target?: string | null | undefined;
  /** Why, for the record. Up to 2,000 characters. */
  reason?: string | null | undefined;
  /**
   * Makes the request safe to repeat: the same principal with the same key gets the same command,
   * or an error if anything else in the request differs. Up to 128 characters.
   */
  idempotencyKey?: string | null | undefined;
  /** Checks the preconditions and takes the preview, and stops there. */
  dryRun?: boolean;
  /** Makes it a dry run of a playbook, whose findings are kept as each server's drift. */
  audit?: boolean;
};

/** What it takes to run an operation. */
export type Risk =
  /** It changes nothing, and runs at once. */
  | 'READ'
  /** It waits for a person, unless a policy licenses it. */
  | 'MUTATING'
  /** It waits for a person to type its target's id. */
  | 'DESTRUCTIVE';

/** What a member may do. The first three are people's, and the rest machines'. */
export type Role =
  /** Everything within the tenant. */
  | 'ADMIN'
  /** Reads, and requests commands. */
  | 'OPERATOR'
  /** Only reads. */
  | 'VIEWER'
  /** A machine that reads, and requests commands. */
  | 'AGENT'
  /** A machine that runs what has passed the gate. */
  | 'EXECUTOR'
  /** The installer's own, which only checks that the installation works. It cannot be given out. */
  | 'PROBE';

/** What runs an operation. */
export type RunsOn =
  /** It is built in, or made of HTTP requests. */
  | 'RUNNER'
  /** It is an Ansible playbook. */
  | 'EXECUTOR';

/** What can make a request. */
export type SourceKind =
  /** An MCP client, and so a machine, whoever's token it held. */
  | 'MCP'
  /** A schedule. */
  | 'SCHEDULE'
  /** The operator, to look into an alert. */
  | 'EVIDENCE'
  /** The operator, to mend what an alert is about. */
  | 'REMEDY';

/** Where a deployment is in its life. */
export type Stage =
  /** It has a record, and has not been provisioned. */
  | 'PLANNED'
  /** It is meant to be running. */
  | 'LIVE'
  /** It is stopped, and serves a notice. Nothing is deleted. */
  | 'SUSPENDED'
  /** It has been torn down. */
  | 'DECOMMISSIONED';

/** Whether a tenant can act. */
export type TenantStatus =
  /** It can. */
  | 'ACTIVE'
  /** Its members can do nothing, and its waiting commands are refused. */
  | 'SUSPENDED';

/** A label that the installation's owner gives a tenant. Mnemose sets no limits by it. */
export type TenantTier =
  /** The lowest, and that of a tenant which registered itself. */
  | 'FREE'
  /** The middle one. */
  | 'TEAM'
  /** The highest, and that of the system tenant. */
  | 'ENTERPRISE';

/** How much of its holder's role a token may use. */
export type TokenScope =
  /** All of it. */
  | 'FULL'
  /** Only reading and requesting, as for a login that is saved on disk. */
  | 'REQUEST'
  /** Only posting to the webhooks that take alerts. */
  | 'ALERTS';

/** Changes to a tenant. What is left out stays as it is. */
export type UpdateTenantInput = {
  /** A new name. */
  name?: string | null | undefined;
  /** A new tier. */
  tier?: TenantTier | null | undefined;
  /** A new status. */
  status?: TenantStatus | null | undefined;
};

export type ViewerQueryVariables = Exact<{ [key: string]: never; }>;


export type ViewerQuery = { viewer: { email: string | null, tokenId: string | null, permissions: Array<Permission>, member: { id: string, name: string, role: Role } | null, tenant: { slug: string, name: string, status: TenantStatus, frozen: boolean } | null } };

export type OwnTenantsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type OwnTenantsQuery = { myTenants: { nodes: Array<{ slug: string, name: string }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type SystemTenantQueryVariables = Exact<{ [key: string]: never; }>;


export type SystemTenantQuery = { systemTenant: { id: string, name: string } };

export type SignInMutationVariables = Exact<{ [key: string]: never; }>;


export type SignInMutation = { signIn: boolean };

export type SignOutMutationVariables = Exact<{ [key: string]: never; }>;


export type SignOutMutation = { signOut: boolean };

export type RegisterSelfMutationVariables = Exact<{
  name: string;
}>;


export type RegisterSelfMutation = { registerSelf: { id: string } };

export type RedeemSignInCodeMutationVariables = Exact<{
  code: string;
}>;


export type RedeemSignInCodeMutation = { redeemSignInCode: { email: string | null } };

export type ApprovalsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type ApprovalsQuery = { commands: { nodes: Array<{ risk: Risk, input: unknown, environment: string | null, startedAt: string | null, finishedAt: string | null, audit: boolean, blockedBy: string | null, id: string, operation: string, state: CommandState, target: string | null, reason: string | null, failure: string | null, dryRun: boolean, requestedAt: string, source: { kind: SourceKind, schedule: string | null, incidentId: string | null, rule: string | null, model: string | null, evidenceIds: Array<string>, alert: { name: string, sender: AlertSender, labels: unknown, annotations: unknown } | null } | null, execution: { servers: Array<string>, repositoryDigest: string, executor: string | null, noExecutorOnline: boolean, cancelledBy: { name: string } | null } | null, resolution: { reason: string | null, at: string, by: { name: string } } | null, gate: { digest: string | null, heldBecause: string | null, approvalsNeeded: number, objection: string | null, expiresAt: string | null, preview: { before: unknown, after: unknown, request: unknown, forecast: { unpredicted: number, complete: boolean } | null } | null, approvals: Array<{ at: string, by: { name: string } }>, licence: { policy: string, history: Array<string>, precedent: string } | null }, requestedBy: { id: string, name: string, role: Role } }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type ProposalFragment = { id: string, summary: string, details: unknown, expiresAt: string, proposedBy: { name: string, person: string | null }, countersignedBy: { name: string } | null };

export type ProposalsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type ProposalsQuery = { proposals: { nodes: Array<{ id: string, summary: string, details: unknown, expiresAt: string, proposedBy: { name: string, person: string | null }, countersignedBy: { name: string } | null }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type ApproveCommandMutationVariables = Exact<{
  id: string;
  digest: string;
  typedTarget?: string | null | undefined;
}>;


export type ApproveCommandMutation = { approveCommand: { id: string } };

export type RejectCommandMutationVariables = Exact<{
  id: string;
  reason?: string | null | undefined;
}>;


export type RejectCommandMutation = { rejectCommand: { id: string } };

export type CountersignMutationVariables = Exact<{
  id: string;
}>;


export type CountersignMutation = { countersign: { id: string } };

export type OperationFragment = { name: string, description: string, risk: Risk, inputSchema: unknown, targets: Array<string>, runsOn: RunsOn, actsOnDeployment: boolean };

export type CatalogQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type CatalogQuery = { catalog: { version: number, appliedAt: string | null, document: unknown, operations: { nodes: Array<{ name: string, description: string, risk: Risk, inputSchema: unknown, targets: Array<string>, runsOn: RunsOn, actsOnDeployment: boolean }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } } };

export type TrackRecordQueryVariables = Exact<{
  operation: string;
  environment: string;
}>;


export type TrackRecordQuery = { catalog: { trackRecord: { approvedAndVerified: number, unattendedAndVerified: number, notVerified: number, runsNeeded: number | null, suspendedBecause: string | null } } };

export type RequestCommandMutationVariables = Exact<{
  input: RequestCommandInput;
}>;


export type RequestCommandMutation = { requestCommand: { id: string } };

export type CommandRowFragment = { id: string, operation: string, state: CommandState, target: string | null, reason: string | null, failure: string | null, dryRun: boolean, requestedAt: string, requestedBy: { id: string, name: string, role: Role }, resolution: { at: string } | null };

export type CommandDetailFragment = { risk: Risk, input: unknown, environment: string | null, startedAt: string | null, finishedAt: string | null, audit: boolean, blockedBy: string | null, id: string, operation: string, state: CommandState, target: string | null, reason: string | null, failure: string | null, dryRun: boolean, requestedAt: string, source: { kind: SourceKind, schedule: string | null, incidentId: string | null, rule: string | null, model: string | null, evidenceIds: Array<string>, alert: { name: string, sender: AlertSender, labels: unknown, annotations: unknown } | null } | null, execution: { servers: Array<string>, repositoryDigest: string, executor: string | null, noExecutorOnline: boolean, cancelledBy: { name: string } | null } | null, resolution: { reason: string | null, at: string, by: { name: string } } | null, gate: { digest: string | null, heldBecause: string | null, approvalsNeeded: number, objection: string | null, expiresAt: string | null, preview: { before: unknown, after: unknown, request: unknown, forecast: { unpredicted: number, complete: boolean } | null } | null, approvals: Array<{ at: string, by: { name: string } }>, licence: { policy: string, history: Array<string>, precedent: string } | null }, requestedBy: { id: string, name: string, role: Role } };

export type CommandsQueryVariables = Exact<{
  filter?: CommandFilter | null | undefined;
  first?: number;
  after?: string | null | undefined;
}>;


export type CommandsQuery = { commands: { nodes: Array<{ id: string, operation: string, state: CommandState, target: string | null, reason: string | null, failure: string | null, dryRun: boolean, requestedAt: string, requestedBy: { id: string, name: string, role: Role }, resolution: { at: string } | null }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type CommandQueryVariables = Exact<{
  id: string;
}>;


export type CommandQuery = { command: { risk: Risk, input: unknown, environment: string | null, startedAt: string | null, finishedAt: string | null, audit: boolean, blockedBy: string | null, id: string, operation: string, state: CommandState, target: string | null, reason: string | null, failure: string | null, dryRun: boolean, requestedAt: string, source: { kind: SourceKind, schedule: string | null, incidentId: string | null, rule: string | null, model: string | null, evidenceIds: Array<string>, alert: { name: string, sender: AlertSender, labels: unknown, annotations: unknown } | null } | null, execution: { servers: Array<string>, repositoryDigest: string, executor: string | null, noExecutorOnline: boolean, cancelledBy: { name: string } | null, log: { phase: Phase, text: string, offset: number } | null } | null, resolution: { reason: string | null, at: string, by: { name: string } } | null, gate: { digest: string | null, heldBecause: string | null, approvalsNeeded: number, objection: string | null, expiresAt: string | null, preview: { before: unknown, after: unknown, request: unknown, forecast: { unpredicted: number, complete: boolean } | null } | null, approvals: Array<{ at: string, by: { name: string } }>, licence: { policy: string, history: Array<string>, precedent: string } | null }, requestedBy: { id: string, name: string, role: Role } } };

export type CommandHistoryQueryVariables = Exact<{
  id: string;
}>;


export type CommandHistoryQuery = { command: { risk: Risk, input: unknown, environment: string | null, startedAt: string | null, finishedAt: string | null, audit: boolean, blockedBy: string | null, id: string, operation: string, state: CommandState, target: string | null, reason: string | null, failure: string | null, dryRun: boolean, requestedAt: string, observations: { nodes: Array<{ digest: string }> }, source: { kind: SourceKind, schedule: string | null, incidentId: string | null, rule: string | null, model: string | null, evidenceIds: Array<string>, alert: { name: string, sender: AlertSender, labels: unknown, annotations: unknown } | null } | null, execution: { servers: Array<string>, repositoryDigest: string, executor: string | null, noExecutorOnline: boolean, cancelledBy: { name: string } | null, log: { phase: Phase, text: string, offset: number } | null } | null, resolution: { reason: string | null, at: string, by: { name: string } } | null, gate: { digest: string | null, heldBecause: string | null, approvalsNeeded: number, objection: string | null, expiresAt: string | null, preview: { before: unknown, after: unknown, request: unknown, forecast: { unpredicted: number, complete: boolean } | null } | null, approvals: Array<{ at: string, by: { name: string } }>, licence: { policy: string, history: Array<string>, precedent: string } | null }, requestedBy: { id: string, name: string, role: Role } }, receipts: { nodes: Array<{ number: number, at: string, kind: string, commandId: string | null, summary: string, body: string }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type ObservationsQueryVariables = Exact<{
  id: string;
  after?: string | null | undefined;
}>;


export type ObservationsQuery = { command: { observations: { nodes: Array<{ phase: Phase, late: boolean, digest: string, document: unknown }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } } };

export type CancelCommandMutationVariables = Exact<{
  id: string;
  reason?: string | null | undefined;
}>;


export type CancelCommandMutation = { cancelCommand: { id: string } };

export type ResolveCommandMutationVariables = Exact<{
  id: string;
  reason?: string | null | undefined;
}>;


export type ResolveCommandMutation = { resolveCommand: { id: string } };

export type InstanceFragment = { server: string, standing: ReportStanding, reportedAt: string | null, release: string | null, differences: Array<string> };

export type DeploymentFragment = { name: string, description: string, domain: string | null, stage: Stage, since: string, possibleActions: Array<string>, isProvisioned: boolean, releases: Array<string>, retainedUntil: string | null, instances: Array<{ server: string, standing: ReportStanding, reportedAt: string | null, release: string | null, differences: Array<string> }> };

export type DeploymentDetailFragment = { record: unknown, text: string, branch: string | null, pullRequest: string | null, logLinksHint: string | null, name: string, description: string, domain: string | null, stage: Stage, since: string, possibleActions: Array<string>, isProvisioned: boolean, releases: Array<string>, retainedUntil: string | null, instances: Array<{ server: string, standing: ReportStanding, reportedAt: string | null, release: string | null, differences: Array<string>, modules: Array<{ name: string, version: string | null }> | null }>, logLinks: Array<{ title: string, url: string }> };

export type BackupFragment = { id: string, state: BackupState, cause: string | null, takenAt: string, verifiedAt: string | null, copy: string, bytes: number, tables: number, rows: number };

export type DeploymentsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type DeploymentsQuery = { deployments: { nodes: Array<{ name: string, description: string, domain: string | null, stage: Stage, since: string, possibleActions: Array<string>, isProvisioned: boolean, releases: Array<string>, retainedUntil: string | null, instances: Array<{ server: string, standing: ReportStanding, reportedAt: string | null, release: string | null, differences: Array<string> }> }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type DeploymentQueryVariables = Exact<{
  name: string;
}>;


export type DeploymentQuery = { deployment: { record: unknown, text: string, branch: string | null, pullRequest: string | null, logLinksHint: string | null, name: string, description: string, domain: string | null, stage: Stage, since: string, possibleActions: Array<string>, isProvisioned: boolean, releases: Array<string>, retainedUntil: string | null, instances: Array<{ server: string, standing: ReportStanding, reportedAt: string | null, release: string | null, differences: Array<string>, modules: Array<{ name: string, version: string | null }> | null }>, logLinks: Array<{ title: string, url: string }> } };

export type DisagreementsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type DisagreementsQuery = { disagreements: { nodes: Array<{ module: string, sightings: Array<{ version: string | null, deployment: string, server: string, reportedAt: string, isStale: boolean }> }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type BackupsQueryVariables = Exact<{
  deployment: string;
  after?: string | null | undefined;
}>;


export type BackupsQuery = { backups: { nodes: Array<{ id: string, state: BackupState, cause: string | null, takenAt: string, verifiedAt: string | null, copy: string, bytes: number, tables: number, rows: number }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type DeploymentLogsQueryVariables = Exact<{
  deployment: string;
  search: string;
}>;


export type DeploymentLogsQuery = { deploymentLogs: Array<{ at: string, server: string, component: string, text: string }> };

export type ComposeDeploymentQueryVariables = Exact<{
  template: string;
  form: unknown;
}>;


export type ComposeDeploymentQuery = { composeDeployment: { record: unknown, text: string } };

export type ExecutorKeysQueryVariables = Exact<{ [key: string]: never; }>;


export type ExecutorKeysQuery = { executors: { nodes: Array<{ publicKey: string }> } };

export type SetSealedSecretMutationVariables = Exact<{
  name: string;
  sealed: string;
  recipients: Array<string> | string;
}>;


export type SetSealedSecretMutation = { setSealedSecret: { name: string } };

export type IncidentRowFragment = { id: string, state: IncidentState, repeats: number, openedAt: string, closedAt: string | null, cause: string | null, alert: { name: string, labels: unknown } };

export type AlertFragment = { name: string, sender: AlertSender, labels: unknown, annotations: unknown };

export type IncidentDetailFragment = { firing: boolean, lastSeenAt: string, clearedAt: string | null, until: string | null, rule: string | null, model: string | null, diagnosis: string | null, evidenceIds: Array<string>, evidenceGaps: Array<string>, remedyId: string | null, id: string, state: IncidentState, repeats: number, openedAt: string, closedAt: string | null, cause: string | null, alert: { name: string, labels: unknown, sender: AlertSender, annotations: unknown } };

export type IncidentsQueryVariables = Exact<{
  open: boolean;
  first: number;
  after?: string | null | undefined;
}>;


export type IncidentsQuery = { incidents: { nodes: Array<{ id: string, state: IncidentState, repeats: number, openedAt: string, closedAt: string | null, cause: string | null, alert: { name: string, labels: unknown } }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type IncidentQueryVariables = Exact<{
  id: string;
}>;


export type IncidentQuery = { incident: { firing: boolean, lastSeenAt: string, clearedAt: string | null, until: string | null, rule: string | null, model: string | null, diagnosis: string | null, evidenceIds: Array<string>, evidenceGaps: Array<string>, remedyId: string | null, id: string, state: IncidentState, repeats: number, openedAt: string, closedAt: string | null, cause: string | null, alert: { name: string, labels: unknown, sender: AlertSender, annotations: unknown } } };

export type StepQueryVariables = Exact<{
  id: string;
}>;


export type StepQuery = { command: { id: string, operation: string, state: CommandState, target: string | null, reason: string | null, failure: string | null, dryRun: boolean, requestedAt: string, requestedBy: { id: string, name: string, role: Role }, resolution: { at: string } | null } };

export type ScheduleFragment = { name: string, cron: string, timeZone: string, operation: string, audit: boolean, nextAt: string | null, lastCommandId: string | null, skippedBecause: string | null };

export type HealthCheckFragment = { name: string, url: string, checkedAt: string | null, failures: number, cause: string | null };

export type TriggersQueryVariables = Exact<{ [key: string]: never; }>;


export type TriggersQuery = { schedules: Array<{ name: string, cron: string, timeZone: string, operation: string, audit: boolean, nextAt: string | null, lastCommandId: string | null, skippedBecause: string | null }>, healthChecks: Array<{ name: string, url: string, checkedAt: string | null, failures: number, cause: string | null }> };

export type ClearIncidentMutationVariables = Exact<{
  id: string;
  reason?: string | null | undefined;
}>;


export type ClearIncidentMutation = { clearIncident: { id: string } };

export type AttentionQueryVariables = Exact<{ [key: string]: never; }>;


export type AttentionQuery = { waiting: { nodes: Array<{ id: string, operation: string, state: CommandState, target: string | null, reason: string | null, failure: string | null, dryRun: boolean, requestedAt: string, requestedBy: { id: string, name: string, role: Role }, resolution: { at: string } | null }>, pageInfo: { hasNextPage: boolean } }, interrupted: { nodes: Array<{ id: string, operation: string, state: CommandState, target: string | null, reason: string | null, failure: string | null, dryRun: boolean, requestedAt: string, requestedBy: { id: string, name: string, role: Role }, resolution: { at: string } | null }> }, incidents: { nodes: Array<{ id: string, state: IncidentState, repeats: number, openedAt: string, closedAt: string | null, cause: string | null, alert: { name: string, labels: unknown } }>, pageInfo: { hasNextPage: boolean } }, proposals: { nodes: Array<{ id: string, countersignedBy: { id: string } | null }> }, running: { nodes: Array<{ id: string, operation: string, state: CommandState, target: string | null, reason: string | null, failure: string | null, dryRun: boolean, requestedAt: string, requestedBy: { id: string, name: string, role: Role }, resolution: { at: string } | null }> }, failed: { nodes: Array<{ id: string, operation: string, state: CommandState, target: string | null, reason: string | null, failure: string | null, dryRun: boolean, requestedAt: string, requestedBy: { id: string, name: string, role: Role }, resolution: { at: string } | null }> } };

export type StandingQueryVariables = Exact<{ [key: string]: never; }>;


export type StandingQuery = { platform: { health: Health, version: string | null, profile: string, initializedAt: string | null }, systemTenant: { name: string } };

export type OutcomesQueryVariables = Exact<{ [key: string]: never; }>;


export type OutcomesQuery = { outcomes: Array<{ day: string, verified: number, failed: number, interrupted: number, notRun: number }> };

export type LiveLogFragment = { execution: { log: { phase: Phase, text: string, offset: number } | null } | null };

export type ForecastQueryVariables = Exact<{
  id: string;
}>;


export type ForecastQuery = { command: { gate: { digest: string | null, preview: { forecast: { document: unknown } | null } | null } } };

export type ReceiptFragment = { number: number, at: string, kind: string, commandId: string | null, summary: string, body: string };

export type ReceiptsQueryVariables = Exact<{
  filter?: ReceiptFilter | null | undefined;
  newestFirst: boolean;
  after?: string | null | undefined;
}>;


export type ReceiptsQuery = { receipts: { nodes: Array<{ number: number, at: string, kind: string, commandId: string | null, summary: string, body: string }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type ChainQueryVariables = Exact<{ [key: string]: never; }>;


export type ChainQuery = { record: { tenantId: string, publicKey: string, receipts: number, sealedThrough: number, fault: string | null, latestCheckpoint: { sealedAt: string } | null } };

export type CheckpointsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type CheckpointsQuery = { checkpoints: { nodes: Array<{ number: number, document: string }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type FileReceiptMutationVariables = Exact<{
  input: FileReceiptInput;
}>;


export type FileReceiptMutation = { fileReceipt: { number: number } };

export type SealRecordMutationVariables = Exact<{ [key: string]: never; }>;


export type SealRecordMutation = { sealRecord: { sealedThrough: number } };

export type ReadingFragment = { operation: string, status: ReadingStatus, observedAt: string, commandId: string, data: unknown, cause: string | null };

export type ServerFragment = { name: string, fleet: string, environment: string, groups: Array<string>, readings: Array<{ operation: string, status: ReadingStatus, observedAt: string, commandId: string, data: unknown, cause: string | null }> };

export type ServersQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type ServersQuery = { servers: { nodes: Array<{ name: string, fleet: string, environment: string, groups: Array<string>, readings: Array<{ operation: string, status: ReadingStatus, observedAt: string, commandId: string, data: unknown, cause: string | null }> }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type ExecutorsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type ExecutorsQuery = { executors: { nodes: Array<{ id: string, name: string, online: boolean, lastSeenAt: string, version: string, ansibleVersion: string }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type MembersQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type MembersQuery = { members: { nodes: Array<{ id: string, name: string, role: Role, status: MemberStatus, email: string | null, serviceToken: string | null, createdAt: string }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type AddMemberMutationVariables = Exact<{
  input: AddMemberInput;
}>;


export type AddMemberMutation = { addMember: { id: string } };

export type SetMemberRoleMutationVariables = Exact<{
  id: string;
  role: Role;
}>;


export type SetMemberRoleMutation = { setMemberRole: { id: string } };

export type RemoveMemberMutationVariables = Exact<{
  id: string;
}>;


export type RemoveMemberMutation = { removeMember: { id: string } };

export type TokensQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type TokensQuery = { tokens: { nodes: Array<{ id: string, name: string, scope: TokenScope, memberName: string, role: Role, createdAt: string, expiresAt: string | null, revokedAt: string | null }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type CreateTokenMutationVariables = Exact<{
  input: CreateTokenInput;
}>;


export type CreateTokenMutation = { createToken: { secret: string } };

export type RevokeTokenMutationVariables = Exact<{
  id: string;
}>;


export type RevokeTokenMutation = { revokeToken: { id: string } };

export type SecretsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type SecretsQuery = { secrets: { nodes: Array<{ name: string, origin: string, setAt: string }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type RemoveSecretMutationVariables = Exact<{
  name: string;
}>;


export type RemoveSecretMutation = { removeSecret: { name: string } };

export type FlagsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type FlagsQuery = { featureFlags: { nodes: Array<{ key: string, enabled: boolean, updatedAt: string }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type SetFlagMutationVariables = Exact<{
  key: string;
  enabled: boolean;
}>;


export type SetFlagMutation = { setFeatureFlag: { key: string } };

export type RemoveFlagMutationVariables = Exact<{
  key: string;
}>;


export type RemoveFlagMutation = { removeFeatureFlag: { key: string } };

export type ArtifactsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type ArtifactsQuery = { artifacts: { nodes: Array<{ key: string, provider: string, name: string, description: string, status: InstallStatus, protected: boolean }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type InstallArtifactMutationVariables = Exact<{
  key: string;
}>;


export type InstallArtifactMutation = { installArtifact: { key: string } };

export type EnableArtifactMutationVariables = Exact<{
  key: string;
}>;


export type EnableArtifactMutation = { enableArtifact: { key: string } };

export type DisableArtifactMutationVariables = Exact<{
  key: string;
}>;


export type DisableArtifactMutation = { disableArtifact: { key: string } };

export type UninstallArtifactMutationVariables = Exact<{
  key: string;
}>;


export type UninstallArtifactMutation = { uninstallArtifact: { key: string } };

export type CloudProjectsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type CloudProjectsQuery = { cloudProjects: { nodes: Array<{ id: string, provider: string, projectId: string, actAs: string | null, identityProvider: string | null, createdAt: string }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type DelegateCloudProjectMutationVariables = Exact<{
  provider: string;
  projectId: string;
  actAs?: string | null | undefined;
  identityProvider?: string | null | undefined;
}>;


export type DelegateCloudProjectMutation = { delegateCloudProject: { id: string } };

export type IssuerQueryVariables = Exact<{ [key: string]: never; }>;


export type IssuerQuery = { issuer: { url: string, subject: string, publishedKeys: Array<{ keyId: string, standing: IssuerKeyStanding, createdAt: string }> } };

export type RotateIssuerKeyMutationVariables = Exact<{
  withdraw: boolean;
}>;


export type RotateIssuerKeyMutation = { rotateIssuerKey: { url: string } };

export type RevokeCloudProjectMutationVariables = Exact<{
  id: string;
}>;


export type RevokeCloudProjectMutation = { revokeCloudProject: { id: string } };

export type TenantsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type TenantsQuery = { tenants: { nodes: Array<{ id: string, slug: string, name: string, status: TenantStatus, tier: TenantTier, frozen: boolean }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type CreateTenantMutationVariables = Exact<{
  input: CreateTenantInput;
}>;


export type CreateTenantMutation = { createTenant: { id: string } };

export type UpdateTenantMutationVariables = Exact<{
  tenant: string;
  input: UpdateTenantInput;
}>;


export type UpdateTenantMutation = { updateTenant: { id: string } };

export type AppointTenantAdminMutationVariables = Exact<{
  tenant: string;
  email: string;
}>;


export type AppointTenantAdminMutation = { appointTenantAdmin: { id: string } };

export type SetFrozenMutationVariables = Exact<{
  frozen: boolean;
  reason?: string | null | undefined;
}>;


export type SetFrozenMutation = { setFrozen: boolean };

export type DeadLettersQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type DeadLettersQuery = { deadLetters: { nodes: Array<{ queue: string, messageId: string, subjectId: string | null, cause: string, recordedAt: string, replayable: boolean }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type ReplayDeadLetterMutationVariables = Exact<{
  queue: string;
  messageId: string;
}>;


export type ReplayDeadLetterMutation = { replayDeadLetter: { messageId: string } };

export type InstallReportQueryVariables = Exact<{ [key: string]: never; }>;


export type InstallReportQuery = { platform: { installReport: unknown } };

export class TypedDocumentString<TResult, TVariables>
  extends String
  implements DocumentTypeDecoration<TResult, TVariables>
{
  __apiType?: NonNullable<DocumentTypeDecoration<TResult, TVariables>['__apiType']>;
  private value: string;
  public __meta__?: Record<string, any> | undefined;

  constructor(value: string, __meta__?: Record<string, any> | undefined) {
    super(value);
    this.value = value;
    this.__meta__ = __meta__;
  }

  override toString(): string & DocumentTypeDecoration<TResult, TVariables> {
    return this.value;
  }
}
export const ProposalFragmentDoc = new TypedDocumentString(`
    fragment Proposal on Proposal {
  id
  summary
  details
  proposedBy {
    name
    person
  }
  countersignedBy {
    name
  }
  expiresAt
}
    `, {"fragmentName":"Proposal"}) as unknown as TypedDocumentString<ProposalFragment, unknown>;
export const OperationFragmentDoc = new TypedDocumentString(`
    fragment Operation on Operation {
  name
  description
  risk
  inputSchema
  targets
  runsOn
  actsOnDeployment
}
    `, {"fragmentName":"Operation"}) as unknown as TypedDocumentString<OperationFragment, unknown>;
export const CommandRowFragmentDoc = new TypedDocumentString(`
    fragment CommandRow on Command {
  id
  operation
  state
  target
  reason
  failure
  dryRun
  requestedAt
  requestedBy {
    id
    name
    role
  }
  resolution {
    at
  }
}
    `, {"fragmentName":"CommandRow"}) as unknown as TypedDocumentString<CommandRowFragment, unknown>;
export const AlertFragmentDoc = new TypedDocumentString(`
    fragment Alert on Alert {
  name
  sender
  labels
  annotations
}
    `, {"fragmentName":"Alert"}) as unknown as TypedDocumentString<AlertFragment, unknown>;
export const CommandDetailFragmentDoc = new TypedDocumentString(`
    fragment CommandDetail on Command {
  ...CommandRow
  risk
  input
  environment
  startedAt
  finishedAt
  audit
  blockedBy
  source {
    kind
    schedule
    incidentId
    rule
    model
    evidenceIds
    alert {
      ...Alert
    }
  }
  execution {
    servers
    repositoryDigest
    executor
    noExecutorOnline
    cancelledBy {
      name
    }
  }
  resolution {
    by {
      name
    }
    reason
  }
  gate {
    preview {
      before
      after
      request
      forecast {
        unpredicted
        complete
      }
    }
    digest
    heldBecause
    approvalsNeeded
    approvals {
      by {
        name
      }
      at
    }
    objection
    licence {
      policy
      history
      precedent
    }
    expiresAt
  }
}
    fragment CommandRow on Command {
  id
  operation
  state
  target
  reason
  failure
  dryRun
  requestedAt
  requestedBy {
    id
    name
    role
  }
  resolution {
    at
  }
}
fragment Alert on Alert {
  name
  sender
  labels
  annotations
}`, {"fragmentName":"CommandDetail"}) as unknown as TypedDocumentString<CommandDetailFragment, unknown>;
export const InstanceFragmentDoc = new TypedDocumentString(`
    fragment Instance on Instance {
  server
  standing
  reportedAt
  release
  differences
}
    `, {"fragmentName":"Instance"}) as unknown as TypedDocumentString<InstanceFragment, unknown>;
export const DeploymentFragmentDoc = new TypedDocumentString(`
    fragment Deployment on Deployment {
  name
  description
  domain
  stage
  since
  possibleActions
  isProvisioned
  releases
  retainedUntil
  instances {
    ...Instance
  }
}
    fragment Instance on Instance {
  server
  standing
  reportedAt
  release
  differences
}`, {"fragmentName":"Deployment"}) as unknown as TypedDocumentString<DeploymentFragment, unknown>;
export const DeploymentDetailFragmentDoc = new TypedDocumentString(`
    fragment DeploymentDetail on Deployment {
  ...Deployment
  record
  text
  branch
  pullRequest
  instances {
    modules {
      name
      version
    }
  }
  logLinks {
    title
    url
  }
  logLinksHint
}
    fragment Instance on Instance {
  server
  standing
  reportedAt
  release
  differences
}
fragment Deployment on Deployment {
  name
  description
  domain
  stage
  since
  possibleActions
  isProvisioned
  releases
  retainedUntil
  instances {
    ...Instance
  }
}`, {"fragmentName":"DeploymentDetail"}) as unknown as TypedDocumentString<DeploymentDetailFragment, unknown>;
export const BackupFragmentDoc = new TypedDocumentString(`
    fragment Backup on Backup {
  id
  state
  cause
  takenAt
  verifiedAt
  copy
  bytes
  tables
  rows
}
    `, {"fragmentName":"Backup"}) as unknown as TypedDocumentString<BackupFragment, unknown>;
export const IncidentRowFragmentDoc = new TypedDocumentString(`
    fragment IncidentRow on Incident {
  id
  state
  repeats
  openedAt
  closedAt
  cause
  alert {
    name
    labels
  }
}
    `, {"fragmentName":"IncidentRow"}) as unknown as TypedDocumentString<IncidentRowFragment, unknown>;
export const IncidentDetailFragmentDoc = new TypedDocumentString(`
    fragment IncidentDetail on Incident {
  ...IncidentRow
  alert {
    ...Alert
  }
  firing
  lastSeenAt
  clearedAt
  until
  rule
  model
  diagnosis
  evidenceIds
  evidenceGaps
  remedyId
}
    fragment IncidentRow on Incident {
  id
  state
  repeats
  openedAt
  closedAt
  cause
  alert {
    name
    labels
  }
}
fragment Alert on Alert {
  name
  sender
  labels
  annotations
}`, {"fragmentName":"IncidentDetail"}) as unknown as TypedDocumentString<IncidentDetailFragment, unknown>;
export const ScheduleFragmentDoc = new TypedDocumentString(`
    fragment Schedule on Schedule {
  name
  cron
  timeZone
  operation
  audit
  nextAt
  lastCommandId
  skippedBecause
}
    `, {"fragmentName":"Schedule"}) as unknown as TypedDocumentString<ScheduleFragment, unknown>;
export const HealthCheckFragmentDoc = new TypedDocumentString(`
    fragment HealthCheck on HealthCheck {
  name
  url
  checkedAt
  failures
  cause
}
    `, {"fragmentName":"HealthCheck"}) as unknown as TypedDocumentString<HealthCheckFragment, unknown>;
export const LiveLogFragmentDoc = new TypedDocumentString(`
    fragment LiveLog on Command {
  execution {
    log {
      phase
      text
      offset
    }
  }
}
    `, {"fragmentName":"LiveLog"}) as unknown as TypedDocumentString<LiveLogFragment, unknown>;
export const ReceiptFragmentDoc = new TypedDocumentString(`
    fragment Receipt on Receipt {
  number
  at
  kind
  commandId
  summary
  body
}
    `, {"fragmentName":"Receipt"}) as unknown as TypedDocumentString<ReceiptFragment, unknown>;
export const ReadingFragmentDoc = new TypedDocumentString(`
    fragment Reading on Reading {
  operation
  status
  observedAt
  commandId
  data
  cause
}
    `, {"fragmentName":"Reading"}) as unknown as TypedDocumentString<ReadingFragment, unknown>;
export const ServerFragmentDoc = new TypedDocumentString(`
    fragment Server on Server {
  name
  fleet
  environment
  groups
  readings {
    ...Reading
  }
}
    fragment Reading on Reading {
  operation
  status
  observedAt
  commandId
  data
  cause
}`, {"fragmentName":"Server"}) as unknown as TypedDocumentString<ServerFragment, unknown>;
export const ViewerDocument = new TypedDocumentString(`
    query Viewer {
  viewer {
    email
    tokenId
    permissions
    member {
      id
      name
      role
    }
    tenant {
      slug
      name
      status
      frozen
    }
  }
}
    `) as unknown as TypedDocumentString<ViewerQuery, ViewerQueryVariables>;
export const OwnTenantsDocument = new TypedDocumentString(`
    query OwnTenants($after: String) {
  myTenants(first: 100, after: $after) {
    nodes {
      slug
      name
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    `) as unknown as TypedDocumentString<OwnTenantsQuery, OwnTenantsQueryVariables>;
export const SystemTenantDocument = new TypedDocumentString(`
    query SystemTenant {
  systemTenant {
    id
    name
  }
}
    `) as unknown as TypedDocumentString<SystemTenantQuery, SystemTenantQueryVariables>;
export const SignInDocument = new TypedDocumentString(`
    mutation SignIn {
  signIn
}
    `) as unknown as TypedDocumentString<SignInMutation, SignInMutationVariables>;
export const SignOutDocument = new TypedDocumentString(`
    mutation SignOut {
  signOut
}
    `) as unknown as TypedDocumentString<SignOutMutation, SignOutMutationVariables>;
export const RegisterSelfDocument = new TypedDocumentString(`
    mutation RegisterSelf($name: String!) {
  registerSelf(name: $name) {
    id
  }
}
    `) as unknown as TypedDocumentString<RegisterSelfMutation, RegisterSelfMutationVariables>;
export const RedeemSignInCodeDocument = new TypedDocumentString(`
    mutation RedeemSignInCode($code: String!) {
  redeemSignInCode(code: $code) {
    email
  }
}
    `) as unknown as TypedDocumentString<RedeemSignInCodeMutation, RedeemSignInCodeMutationVariables>;
export const ApprovalsDocument = new TypedDocumentString(`
    query Approvals($after: String) {
  commands(filter: { states: [AWAITING_APPROVAL] }, first: 20, after: $after) {
    nodes {
      ...CommandDetail
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    fragment CommandRow on Command {
  id
  operation
  state
  target
  reason
  failure
  dryRun
  requestedAt
  requestedBy {
    id
    name
    role
  }
  resolution {
    at
  }
}
fragment CommandDetail on Command {
  ...CommandRow
  risk
  input
  environment
  startedAt
  finishedAt
  audit
  blockedBy
  source {
    kind
    schedule
    incidentId
    rule
    model
    evidenceIds
    alert {
      ...Alert
    }
  }
  execution {
    servers
    repositoryDigest
    executor
    noExecutorOnline
    cancelledBy {
      name
    }
  }
  resolution {
    by {
      name
    }
    reason
  }
  gate {
    preview {
      before
      after
      request
      forecast {
        unpredicted
        complete
      }
    }
    digest
    heldBecause
    approvalsNeeded
    approvals {
      by {
        name
      }
      at
    }
    objection
    licence {
      policy
      history
      precedent
    }
    expiresAt
  }
}
fragment Alert on Alert {
  name
  sender
  labels
  annotations
}`) as unknown as TypedDocumentString<ApprovalsQuery, ApprovalsQueryVariables>;
export const ProposalsDocument = new TypedDocumentString(`
    query Proposals($after: String) {
  proposals(first: 20, after: $after) {
    nodes {
      ...Proposal
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    fragment Proposal on Proposal {
  id
  summary
  details
  proposedBy {
    name
    person
  }
  countersignedBy {
    name
  }
  expiresAt
}`) as unknown as TypedDocumentString<ProposalsQuery, ProposalsQueryVariables>;
export const ApproveCommandDocument = new TypedDocumentString(`
    mutation ApproveCommand($id: ID!, $digest: String!, $typedTarget: String) {
  approveCommand(id: $id, digest: $digest, typedTarget: $typedTarget) {
    id
  }
}
    `) as unknown as TypedDocumentString<ApproveCommandMutation, ApproveCommandMutationVariables>;
export const RejectCommandDocument = new TypedDocumentString(`
    mutation RejectCommand($id: ID!, $reason: String) {
  rejectCommand(id: $id, reason: $reason) {
    id
  }
}
    `) as unknown as TypedDocumentString<RejectCommandMutation, RejectCommandMutationVariables>;
export const CountersignDocument = new TypedDocumentString(`
    mutation Countersign($id: ID!) {
  countersign(id: $id) {
    id
  }
}
    `) as unknown as TypedDocumentString<CountersignMutation, CountersignMutationVariables>;
export const CatalogDocument = new TypedDocumentString(`
    query Catalog($after: String) {
  catalog {
    version
    appliedAt
    document
    operations(first: 100, after: $after) {
      nodes {
        ...Operation
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
}
    fragment Operation on Operation {
  name
  description
  risk
  inputSchema
  targets
  runsOn
  actsOnDeployment
}`) as unknown as TypedDocumentString<CatalogQuery, CatalogQueryVariables>;
export const TrackRecordDocument = new TypedDocumentString(`
    query TrackRecord($operation: String!, $environment: String!) {
  catalog {
    trackRecord(operation: $operation, environment: $environment) {
      approvedAndVerified
      unattendedAndVerified
      notVerified
      runsNeeded
      suspendedBecause
    }
  }
}
    `) as unknown as TypedDocumentString<TrackRecordQuery, TrackRecordQueryVariables>;
export const RequestCommandDocument = new TypedDocumentString(`
    mutation RequestCommand($input: RequestCommandInput!) {
  requestCommand(input: $input) {
    id
  }
}
    `) as unknown as TypedDocumentString<RequestCommandMutation, RequestCommandMutationVariables>;
export const CommandsDocument = new TypedDocumentString(`
    query Commands($filter: CommandFilter, $first: Int! = 50, $after: String) {
  commands(filter: $filter, first: $first, after: $after) {
    nodes {
      ...CommandRow
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    fragment CommandRow on Command {
  id
  operation
  state
  target
  reason
  failure
  dryRun
  requestedAt
  requestedBy {
    id
    name
    role
  }
  resolution {
    at
  }
}`) as unknown as TypedDocumentString<CommandsQuery, CommandsQueryVariables>;
export const CommandDocument = new TypedDocumentString(`
    query Command($id: ID!) {
  command(id: $id) {
    ...CommandDetail
    ...LiveLog
  }
}
    fragment CommandRow on Command {
  id
  operation
  state
  target
  reason
  failure
  dryRun
  requestedAt
  requestedBy {
    id
    name
    role
  }
  resolution {
    at
  }
}
fragment CommandDetail on Command {
  ...CommandRow
  risk
  input
  environment
  startedAt
  finishedAt
  audit
  blockedBy
  source {
    kind
    schedule
    incidentId
    rule
    model
    evidenceIds
    alert {
      ...Alert
    }
  }
  execution {
    servers
    repositoryDigest
    executor
    noExecutorOnline
    cancelledBy {
      name
    }
  }
  resolution {
    by {
      name
    }
    reason
  }
  gate {
    preview {
      before
      after
      request
      forecast {
        unpredicted
        complete
      }
    }
    digest
    heldBecause
    approvalsNeeded
    approvals {
      by {
        name
      }
      at
    }
    objection
    licence {
      policy
      history
      precedent
    }
    expiresAt
  }
}
fragment Alert on Alert {
  name
  sender
  labels
  annotations
}
fragment LiveLog on Command {
  execution {
    log {
      phase
      text
      offset
    }
  }
}`) as unknown as TypedDocumentString<CommandQuery, CommandQueryVariables>;
export const CommandHistoryDocument = new TypedDocumentString(`
    query CommandHistory($id: ID!) {
  command(id: $id) {
    ...CommandDetail
    ...LiveLog
    observations(first: 100) {
      nodes {
        digest
      }
    }
  }
  receipts(filter: { commandId: $id }, newestFirst: false, first: 100) {
    nodes {
      ...Receipt
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    fragment CommandRow on Command {
  id
  operation
  state
  target
  reason
  failure
  dryRun
  requestedAt
  requestedBy {
    id
    name
    role
  }
  resolution {
    at
  }
}
fragment CommandDetail on Command {
  ...CommandRow
  risk
  input
  environment
  startedAt
  finishedAt
  audit
  blockedBy
  source {
    kind
    schedule
    incidentId
    rule
    model
    evidenceIds
    alert {
      ...Alert
    }
  }
  execution {
    servers
    repositoryDigest
    executor
    noExecutorOnline
    cancelledBy {
      name
    }
  }
  resolution {
    by {
      name
    }
    reason
  }
  gate {
    preview {
      before
      after
      request
      forecast {
        unpredicted
        complete
      }
    }
    digest
    heldBecause
    approvalsNeeded
    approvals {
      by {
        name
      }
      at
    }
    objection
    licence {
      policy
      history
      precedent
    }
    expiresAt
  }
}
fragment Alert on Alert {
  name
  sender
  labels
  annotations
}
fragment LiveLog on Command {
  execution {
    log {
      phase
      text
      offset
    }
  }
}
fragment Receipt on Receipt {
  number
  at
  kind
  commandId
  summary
  body
}`) as unknown as TypedDocumentString<CommandHistoryQuery, CommandHistoryQueryVariables>;
export const ObservationsDocument = new TypedDocumentString(`
    query Observations($id: ID!, $after: String) {
  command(id: $id) {
    observations(first: 10, after: $after) {
      nodes {
        phase
        late
        digest
        document
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
}
    `) as unknown as TypedDocumentString<ObservationsQuery, ObservationsQueryVariables>;
export const CancelCommandDocument = new TypedDocumentString(`
    mutation CancelCommand($id: ID!, $reason: String) {
  cancelCommand(id: $id, reason: $reason) {
    id
  }
}
    `) as unknown as TypedDocumentString<CancelCommandMutation, CancelCommandMutationVariables>;
export const ResolveCommandDocument = new TypedDocumentString(`
    mutation ResolveCommand($id: ID!, $reason: String) {
  resolveCommand(id: $id, reason: $reason) {
    id
  }
}
    `) as unknown as TypedDocumentString<ResolveCommandMutation, ResolveCommandMutationVariables>;
export const DeploymentsDocument = new TypedDocumentString(`
    query Deployments($after: String) {
  deployments(after: $after) {
    nodes {
      ...Deployment
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    fragment Instance on Instance {
  server
  standing
  reportedAt
  release
  differences
}
fragment Deployment on Deployment {
  name
  description
  domain
  stage
  since
  possibleActions
  isProvisioned
  releases
  retainedUntil
  instances {
    ...Instance
  }
}`) as unknown as TypedDocumentString<DeploymentsQuery, DeploymentsQueryVariables>;
export const DeploymentDocument = new TypedDocumentString(`
    query Deployment($name: String!) {
  deployment(name: $name) {
    ...DeploymentDetail
  }
}
    fragment Instance on Instance {
  server
  standing
  reportedAt
  release
  differences
}
fragment Deployment on Deployment {
  name
  description
  domain
  stage
  since
  possibleActions
  isProvisioned
  releases
  retainedUntil
  instances {
    ...Instance
  }
}
fragment DeploymentDetail on Deployment {
  ...Deployment
  record
  text
  branch
  pullRequest
  instances {
    modules {
      name
      version
    }
  }
  logLinks {
    title
    url
  }
  logLinksHint
}`) as unknown as TypedDocumentString<DeploymentQuery, DeploymentQueryVariables>;
export const DisagreementsDocument = new TypedDocumentString(`
    query Disagreements($after: String) {
  disagreements(after: $after) {
    nodes {
      module
      sightings {
        version
        deployment
        server
        reportedAt
        isStale
      }
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    `) as unknown as TypedDocumentString<DisagreementsQuery, DisagreementsQueryVariables>;
export const BackupsDocument = new TypedDocumentString(`
    query Backups($deployment: String!, $after: String) {
  backups(deployment: $deployment, first: 10, after: $after) {
    nodes {
      ...Backup
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    fragment Backup on Backup {
  id
  state
  cause
  takenAt
  verifiedAt
  copy
  bytes
  tables
  rows
}`) as unknown as TypedDocumentString<BackupsQuery, BackupsQueryVariables>;
export const DeploymentLogsDocument = new TypedDocumentString(`
    query DeploymentLogs($deployment: String!, $search: String!) {
  deploymentLogs(deployment: $deployment, search: $search) {
    at
    server
    component
    text
  }
}
    `) as unknown as TypedDocumentString<DeploymentLogsQuery, DeploymentLogsQueryVariables>;
export const ComposeDeploymentDocument = new TypedDocumentString(`
    query ComposeDeployment($template: String!, $form: JSON!) {
  composeDeployment(template: $template, form: $form) {
    record
    text
  }
}
    `) as unknown as TypedDocumentString<ComposeDeploymentQuery, ComposeDeploymentQueryVariables>;
export const ExecutorKeysDocument = new TypedDocumentString(`
    query ExecutorKeys {
  executors(first: 100) {
    nodes {
      publicKey
    }
  }
}
    `) as unknown as TypedDocumentString<ExecutorKeysQuery, ExecutorKeysQueryVariables>;
export const SetSealedSecretDocument = new TypedDocumentString(`
    mutation SetSealedSecret($name: String!, $sealed: String!, $recipients: [String!]!) {
  setSealedSecret(name: $name, sealed: $sealed, recipients: $recipients) {
    name
  }
}
    `) as unknown as TypedDocumentString<SetSealedSecretMutation, SetSealedSecretMutationVariables>;
export const IncidentsDocument = new TypedDocumentString(`
    query Incidents($open: Boolean!, $first: Int!, $after: String) {
  incidents(open: $open, first: $first, after: $after) {
    nodes {
      ...IncidentRow
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    fragment IncidentRow on Incident {
  id
  state
  repeats
  openedAt
  closedAt
  cause
  alert {
    name
    labels
  }
}`) as unknown as TypedDocumentString<IncidentsQuery, IncidentsQueryVariables>;
export const IncidentDocument = new TypedDocumentString(`
    query Incident($id: ID!) {
  incident(id: $id) {
    ...IncidentDetail
  }
}
    fragment IncidentRow on Incident {
  id
  state
  repeats
  openedAt
  closedAt
  cause
  alert {
    name
    labels
  }
}
fragment Alert on Alert {
  name
  sender
  labels
  annotations
}
fragment IncidentDetail on Incident {
  ...IncidentRow
  alert {
    ...Alert
  }
  firing
  lastSeenAt
  clearedAt
  until
  rule
  model
  diagnosis
  evidenceIds
  evidenceGaps
  remedyId
}`) as unknown as TypedDocumentString<IncidentQuery, IncidentQueryVariables>;
export const StepDocument = new TypedDocumentString(`
    query Step($id: ID!) {
  command(id: $id) {
    ...CommandRow
  }
}
    fragment CommandRow on Command {
  id
  operation
  state
  target
  reason
  failure
  dryRun
  requestedAt
  requestedBy {
    id
    name
    role
  }
  resolution {
    at
  }
}`) as unknown as TypedDocumentString<StepQuery, StepQueryVariables>;
export const TriggersDocument = new TypedDocumentString(`
    query Triggers {
  schedules {
    ...Schedule
  }
  healthChecks {
    ...HealthCheck
  }
}
    fragment Schedule on Schedule {
  name
  cron
  timeZone
  operation
  audit
  nextAt
  lastCommandId
  skippedBecause
}
fragment HealthCheck on HealthCheck {
  name
  url
  checkedAt
  failures
  cause
}`) as unknown as TypedDocumentString<TriggersQuery, TriggersQueryVariables>;
export const ClearIncidentDocument = new TypedDocumentString(`
    mutation ClearIncident($id: ID!, $reason: String) {
  clearIncident(id: $id, reason: $reason) {
    id
  }
}
    `) as unknown as TypedDocumentString<ClearIncidentMutation, ClearIncidentMutationVariables>;
export const AttentionDocument = new TypedDocumentString(`
    query Attention {
  waiting: commands(filter: { states: [AWAITING_APPROVAL] }, first: 50) {
    nodes {
      ...CommandRow
    }
    pageInfo {
      hasNextPage
    }
  }
  interrupted: commands(
    filter: { states: [INTERRUPTED], unresolved: true }
    first: 50
  ) {
    nodes {
      ...CommandRow
    }
  }
  incidents(open: true, first: 100) {
    nodes {
      ...IncidentRow
    }
    pageInfo {
      hasNextPage
    }
  }
  proposals(first: 100) {
    nodes {
      id
      countersignedBy {
        id
      }
    }
  }
  running: commands(
    filter: { states: [REQUESTED, APPROVED, RUNNING, VERIFYING] }
    first: 6
  ) {
    nodes {
      ...CommandRow
    }
  }
  failed: commands(
    filter: { states: [FAILED, ROLLED_BACK, INTERRUPTED] }
    first: 5
  ) {
    nodes {
      ...CommandRow
    }
  }
}
    fragment CommandRow on Command {
  id
  operation
  state
  target
  reason
  failure
  dryRun
  requestedAt
  requestedBy {
    id
    name
    role
  }
  resolution {
    at
  }
}
fragment IncidentRow on Incident {
  id
  state
  repeats
  openedAt
  closedAt
  cause
  alert {
    name
    labels
  }
}`) as unknown as TypedDocumentString<AttentionQuery, AttentionQueryVariables>;
export const StandingDocument = new TypedDocumentString(`
    query Standing {
  platform {
    health
    version
    profile
    initializedAt
  }
  systemTenant {
    name
  }
}
    `) as unknown as TypedDocumentString<StandingQuery, StandingQueryVariables>;
export const OutcomesDocument = new TypedDocumentString(`
    query Outcomes {
  outcomes(days: 14) {
    day
    verified
    failed
    interrupted
    notRun
  }
}
    `) as unknown as TypedDocumentString<OutcomesQuery, OutcomesQueryVariables>;
export const ForecastDocument = new TypedDocumentString(`
    query Forecast($id: ID!) {
  command(id: $id) {
    gate {
      digest
      preview {
        forecast {
          document
        }
      }
    }
  }
}
    `) as unknown as TypedDocumentString<ForecastQuery, ForecastQueryVariables>;
export const ReceiptsDocument = new TypedDocumentString(`
    query Receipts($filter: ReceiptFilter, $newestFirst: Boolean!, $after: String) {
  receipts(filter: $filter, newestFirst: $newestFirst, first: 100, after: $after) {
    nodes {
      ...Receipt
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    fragment Receipt on Receipt {
  number
  at
  kind
  commandId
  summary
  body
}`) as unknown as TypedDocumentString<ReceiptsQuery, ReceiptsQueryVariables>;
export const ChainDocument = new TypedDocumentString(`
    query Chain {
  record {
    tenantId
    publicKey
    receipts
    sealedThrough
    fault
    latestCheckpoint {
      sealedAt
    }
  }
}
    `) as unknown as TypedDocumentString<ChainQuery, ChainQueryVariables>;
export const CheckpointsDocument = new TypedDocumentString(`
    query Checkpoints($after: String) {
  checkpoints(newestFirst: false, first: 100, after: $after) {
    nodes {
      number
      document
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    `) as unknown as TypedDocumentString<CheckpointsQuery, CheckpointsQueryVariables>;
export const FileReceiptDocument = new TypedDocumentString(`
    mutation FileReceipt($input: FileReceiptInput!) {
  fileReceipt(input: $input) {
    number
  }
}
    `) as unknown as TypedDocumentString<FileReceiptMutation, FileReceiptMutationVariables>;
export const SealRecordDocument = new TypedDocumentString(`
    mutation SealRecord {
  sealRecord {
    sealedThrough
  }
}
    `) as unknown as TypedDocumentString<SealRecordMutation, SealRecordMutationVariables>;
export const ServersDocument = new TypedDocumentString(`
    query Servers($after: String) {
  servers(first: 100, after: $after) {
    nodes {
      ...Server
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    fragment Reading on Reading {
  operation
  status
  observedAt
  commandId
  data
  cause
}
fragment Server on Server {
  name
  fleet
  environment
  groups
  readings {
    ...Reading
  }
}`) as unknown as TypedDocumentString<ServersQuery, ServersQueryVariables>;
export const ExecutorsDocument = new TypedDocumentString(`
    query Executors($after: String) {
  executors(after: $after) {
    nodes {
      id
      name
      online
      lastSeenAt
      version
      ansibleVersion
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    `) as unknown as TypedDocumentString<ExecutorsQuery, ExecutorsQueryVariables>;
export const MembersDocument = new TypedDocumentString(`
    query Members($after: String) {
  members(after: $after) {
    nodes {
      id
      name
      role
      status
      email
      serviceToken
      createdAt
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    `) as unknown as TypedDocumentString<MembersQuery, MembersQueryVariables>;
export const AddMemberDocument = new TypedDocumentString(`
    mutation AddMember($input: AddMemberInput!) {
  addMember(input: $input) {
    id
  }
}
    `) as unknown as TypedDocumentString<AddMemberMutation, AddMemberMutationVariables>;
export const SetMemberRoleDocument = new TypedDocumentString(`
    mutation SetMemberRole($id: ID!, $role: Role!) {
  setMemberRole(id: $id, role: $role) {
    id
  }
}
    `) as unknown as TypedDocumentString<SetMemberRoleMutation, SetMemberRoleMutationVariables>;
export const RemoveMemberDocument = new TypedDocumentString(`
    mutation RemoveMember($id: ID!) {
  removeMember(id: $id) {
    id
  }
}
    `) as unknown as TypedDocumentString<RemoveMemberMutation, RemoveMemberMutationVariables>;
export const TokensDocument = new TypedDocumentString(`
    query Tokens($after: String) {
  tokens(after: $after) {
    nodes {
      id
      name
      scope
      memberName
      role
      createdAt
      expiresAt
      revokedAt
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    `) as unknown as TypedDocumentString<TokensQuery, TokensQueryVariables>;
export const CreateTokenDocument = new TypedDocumentString(`
    mutation CreateToken($input: CreateTokenInput!) {
  createToken(input: $input) {
    secret
  }
}
    `) as unknown as TypedDocumentString<CreateTokenMutation, CreateTokenMutationVariables>;
export const RevokeTokenDocument = new TypedDocumentString(`
    mutation RevokeToken($id: ID!) {
  revokeToken(id: $id) {
    id
  }
}
    `) as unknown as TypedDocumentString<RevokeTokenMutation, RevokeTokenMutationVariables>;
export const SecretsDocument = new TypedDocumentString(`
    query Secrets($after: String) {
  secrets(after: $after) {
    nodes {
      name
      origin
      setAt
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    `) as unknown as TypedDocumentString<SecretsQuery, SecretsQueryVariables>;
export const RemoveSecretDocument = new TypedDocumentString(`
    mutation RemoveSecret($name: String!) {
  removeSecret(name: $name) {
    name
  }
}
    `) as unknown as TypedDocumentString<RemoveSecretMutation, RemoveSecretMutationVariables>;
export const FlagsDocument = new TypedDocumentString(`
    query Flags($after: String) {
  featureFlags(after: $after) {
    nodes {
      key
      enabled
      updatedAt
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    `) as unknown as TypedDocumentString<FlagsQuery, FlagsQueryVariables>;
export const SetFlagDocument = new TypedDocumentString(`
    mutation SetFlag($key: String!, $enabled: Boolean!) {
  setFeatureFlag(key: $key, enabled: $enabled) {
    key
  }
}
    `) as unknown as TypedDocumentString<SetFlagMutation, SetFlagMutationVariables>;
export const RemoveFlagDocument = new TypedDocumentString(`
    mutation RemoveFlag($key: String!) {
  removeFeatureFlag(key: $key) {
    key
  }
}
    `) as unknown as TypedDocumentString<RemoveFlagMutation, RemoveFlagMutationVariables>;
export const ArtifactsDocument = new TypedDocumentString(`
    query Artifacts($after: String) {
  artifacts(after: $after) {
    nodes {
      key
      provider
      name
      description
      status
      protected
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    `) as unknown as TypedDocumentString<ArtifactsQuery, ArtifactsQueryVariables>;
export const InstallArtifactDocument = new TypedDocumentString(`
    mutation InstallArtifact($key: String!) {
  installArtifact(key: $key) {
    key
  }
}
    `) as unknown as TypedDocumentString<InstallArtifactMutation, InstallArtifactMutationVariables>;
export const EnableArtifactDocument = new TypedDocumentString(`
    mutation EnableArtifact($key: String!) {
  enableArtifact(key: $key) {
    key
  }
}
    `) as unknown as TypedDocumentString<EnableArtifactMutation, EnableArtifactMutationVariables>;
export const DisableArtifactDocument = new TypedDocumentString(`
    mutation DisableArtifact($key: String!) {
  disableArtifact(key: $key) {
    key
  }
}
    `) as unknown as TypedDocumentString<DisableArtifactMutation, DisableArtifactMutationVariables>;
export const UninstallArtifactDocument = new TypedDocumentString(`
    mutation UninstallArtifact($key: String!) {
  uninstallArtifact(key: $key) {
    key
  }
}
    `) as unknown as TypedDocumentString<UninstallArtifactMutation, UninstallArtifactMutationVariables>;
export const CloudProjectsDocument = new TypedDocumentString(`
    query CloudProjects($after: String) {
  cloudProjects(after: $after) {
    nodes {
      id
      provider
      projectId
      actAs
      identityProvider
      createdAt
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    `) as unknown as TypedDocumentString<CloudProjectsQuery, CloudProjectsQueryVariables>;
export const DelegateCloudProjectDocument = new TypedDocumentString(`
    mutation DelegateCloudProject($provider: String!, $projectId: String!, $actAs: String, $identityProvider: String) {
  delegateCloudProject(
    provider: $provider
    projectId: $projectId
    actAs: $actAs
    identityProvider: $identityProvider
  ) {
    id
  }
}
    `) as unknown as TypedDocumentString<DelegateCloudProjectMutation, DelegateCloudProjectMutationVariables>;
export const IssuerDocument = new TypedDocumentString(`
    query Issuer {
  issuer {
    url
    subject
    publishedKeys {
      keyId
      standing
      createdAt
    }
  }
}
    `) as unknown as TypedDocumentString<IssuerQuery, IssuerQueryVariables>;
export const RotateIssuerKeyDocument = new TypedDocumentString(`
    mutation RotateIssuerKey($withdraw: Boolean!) {
  rotateIssuerKey(withdraw: $withdraw) {
    url
  }
}
    `) as unknown as TypedDocumentString<RotateIssuerKeyMutation, RotateIssuerKeyMutationVariables>;
export const RevokeCloudProjectDocument = new TypedDocumentString(`
    mutation RevokeCloudProject($id: ID!) {
  revokeCloudProject(id: $id) {
    id
  }
}
    `) as unknown as TypedDocumentString<RevokeCloudProjectMutation, RevokeCloudProjectMutationVariables>;
export const TenantsDocument = new TypedDocumentString(`
    query Tenants($after: String) {
  tenants(after: $after) {
    nodes {
      id
      slug
      name
      status
      tier
      frozen
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    `) as unknown as TypedDocumentString<TenantsQuery, TenantsQueryVariables>;
export const CreateTenantDocument = new TypedDocumentString(`
    mutation CreateTenant($input: CreateTenantInput!) {
  createTenant(input: $input) {
    id
  }
}
    `) as unknown as TypedDocumentString<CreateTenantMutation, CreateTenantMutationVariables>;
export const UpdateTenantDocument = new TypedDocumentString(`
    mutation UpdateTenant($tenant: String!, $input: UpdateTenantInput!) {
  updateTenant(tenant: $tenant, input: $input) {
    id
  }
}
    `) as unknown as TypedDocumentString<UpdateTenantMutation, UpdateTenantMutationVariables>;
export const AppointTenantAdminDocument = new TypedDocumentString(`
    mutation AppointTenantAdmin($tenant: String!, $email: String!) {
  appointTenantAdmin(tenant: $tenant, email: $email) {
    id
  }
}
    `) as unknown as TypedDocumentString<AppointTenantAdminMutation, AppointTenantAdminMutationVariables>;
export const SetFrozenDocument = new TypedDocumentString(`
    mutation SetFrozen($frozen: Boolean!, $reason: String) {
  setFrozen(frozen: $frozen, reason: $reason)
}
    `) as unknown as TypedDocumentString<SetFrozenMutation, SetFrozenMutationVariables>;
export const DeadLettersDocument = new TypedDocumentString(`
    query DeadLetters($after: String) {
  deadLetters(after: $after) {
    nodes {
      queue
      messageId
      subjectId
      cause
      recordedAt
      replayable
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
    `) as unknown as TypedDocumentString<DeadLettersQuery, DeadLettersQueryVariables>;
export const ReplayDeadLetterDocument = new TypedDocumentString(`
    mutation ReplayDeadLetter($queue: String!, $messageId: String!) {
  replayDeadLetter(queue: $queue, messageId: $messageId) {
    messageId
  }
}
    `) as unknown as TypedDocumentString<ReplayDeadLetterMutation, ReplayDeadLetterMutationVariables>;
export const InstallReportDocument = new TypedDocumentString(`
    query InstallReport {
  platform {
    installReport
  }
}
    `) as unknown as TypedDocumentString<InstallReportQuery, InstallReportQueryVariables>;
