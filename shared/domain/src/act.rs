//! Decisions about a tenant rather than a command. Each is stored as a receipt, so none may hold a
//! secret.

use jiff::Timestamp;
use serde::Serialize;

use crate::{
    id::{CloudProjectId, PrincipalId, TokenId},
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
    },
    RevokeProject {
        project: CloudProjectId,
    },
}
