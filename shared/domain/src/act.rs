//! Decisions that move no command on. Each is stored as a receipt, so none may hold a
//! secret.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::{
    alert::Alert,
    digest::Digest,
    id::{AttemptId, CloudProjectId, CommandId, IncidentId, PrincipalId, ProposalId, TokenId},
    principal::{AccessIdentity, Role, Scope},
    tenant::{InstallStatus, Status, Tier},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Act<'a> {
    CreateTenant {
        slug: &'a str,
        name: &'a str,
        tier: Tier,
    },
    UpdateTenant {
        name: Option<&'a str>,
        tier: Option<Tier>,
        status: Option<Status>,
    },
    Freeze {
        reason: Option<&'a str>,
    },
    Unfreeze {
        reason: Option<&'a str>,
    },
    /// The tenant came back from a backup, frozen and with its credentials void.
    Restore {
        backup_taken_at: Timestamp,
    },
    AddMember {
        name: &'a str,
        role: Role,
        identity: Option<&'a AccessIdentity>,
    },
    SetRole {
        member: PrincipalId,
        role: Role,
    },
    RemoveMember {
        member: PrincipalId,
    },
    IssueToken {
        token: TokenId,
        member: PrincipalId,
        name: &'a str,
        scope: Scope,
    },
    RevokeToken {
        token: TokenId,
    },
    /// `None` removes the flag.
    SetFlag {
        key: &'a str,
        enabled: Option<bool>,
    },
    SetCorsOrigins {
        origins: &'a [String],
    },
    PublishArtifact {
        key: &'a str,
        provider: &'a str,
    },
    SetArtifact {
        key: &'a str,
        status: InstallStatus,
    },
    DelegateProject {
        provider: &'a str,
        project_id: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        act_as: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        identity_provider: Option<&'a str>,
    },
    /// `withdrawn` if the earlier keys were unpublished at once.
    RotateIssuerKey {
        withdrawn: bool,
    },
    RevokeProject {
        project: CloudProjectId,
    },
    ApplyCatalog {
        version: u32,
        digest: &'a Digest,
        /// Each changed resource, as it was and as it is.
        changes: Value,
    },
    SetSecret {
        name: &'a str,
        origin: &'a str,
    },
    RemoveSecret {
        name: &'a str,
    },
    EnrolExecutor {
        public_key: &'a str,
    },
    ReplayDeadLetter {
        queue: &'a str,
        message_id: &'a str,
    },
    /// A change that loosens the rules, which waits for a second person.
    Propose {
        proposal: ProposalId,
        summary: &'a str,
        digest: &'a Digest,
    },
    Countersign {
        proposal: ProposalId,
    },
    /// The proposal that allowed the change in the receipt beside this one.
    Enact {
        proposal: ProposalId,
    },
    /// A request that the catalog does not allow, and that so became no command.
    RefuseRequest {
        operation: &'a str,
        cause: &'a str,
    },
    /// Any other change that the member's role or identity does not allow.
    RefuseCall {
        cause: &'a str,
    },
    RefuseApproval {
        command: CommandId,
        cause: &'a str,
    },
    /// A person's word that they changed something outside Mnemose.
    ManualChange {
        summary: &'a str,
        target: Option<&'a str>,
        reason: Option<&'a str>,
    },
    CoolDown {
        incident: IncidentId,
        alert: &'a str,
        until: Timestamp,
    },
    AnswerAlert {
        incident: IncidentId,
        alert: &'a Alert,
        rule: Option<&'a str>,
    },
    /// Committed before the call, so that every call is counted.
    ConsultModel {
        incident: IncidentId,
        model: &'a str,
        last_fault: Option<&'a str>,
    },
    Escalate {
        incident: IncidentId,
        cause: &'a str,
        diagnosis: Option<&'a str>,
        model: Option<&'a str>,
    },
    /// A person's word that the alert has cleared.
    ClearIncident {
        incident: IncidentId,
        reason: Option<&'a str>,
    },
    CloseIncident {
        incident: IncidentId,
        alert: &'a str,
    },
    SkipSchedule {
        name: &'a str,
        cause: &'a str,
    },
    /// An attempt came back after it had been taken for dead. What it saw decides nothing.
    LateResult {
        command: CommandId,
        attempt: AttemptId,
        evidence: &'a Digest,
    },
}

impl Act<'_> {
    pub(crate) fn evidence(&self) -> Option<&Digest> {
        if let Self::LateResult { evidence, .. } = self { Some(evidence) } else { None }
    }

    pub(crate) fn command(&self) -> Option<CommandId> {
        match *self {
            Self::RefuseApproval { command, .. } | Self::LateResult { command, .. } => Some(command),
            _ => None,
        }
    }
}
