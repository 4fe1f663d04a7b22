//! Who is acting, and what they may do.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    command::Command,
    id::{PrincipalId, TenantId, TokenId},
    system,
    text::Email,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Caller {
    Anonymous,
    /// A person whom Cloudflare Access vouches for, and who belongs to no tenant.
    Visitor(Email),
    Member(Principal),
}

/// A member of a tenant, as one credential lets them act.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Principal {
    pub tenant: TenantId,
    pub id: PrincipalId,
    pub name: String,
    pub role: Role,
    /// Whom they count as where people are counted: their own Access identity, or else that of
    /// whoever made their credential and so has seen it. Root, and all that root made, is nobody.
    pub person: Option<Email>,
    pub scope: Scope,
    pub credential: Credential,
    pub tenant_is_suspended: bool,
}

/// A principal as the record names them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Actor {
    pub id: PrincipalId,
    pub name: String,
    pub role: Role,
    pub person: Option<Email>,
    /// The token that they used, if they used one.
    pub token: Option<TokenId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Credential {
    Token(TokenId),
    /// A browser session, and the token that opened it.
    Session(TokenId),
    Access(AccessIdentity),
    /// The built-in operator needs none.
    None,
}

/// Whom a Cloudflare Access JWT speaks for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum AccessIdentity {
    Email(Email),
    /// The client id of a service token.
    ServiceToken(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Admin,
    Operator,
    Viewer,
    Agent,
    Executor,
    /// The installer's own, which may only check that the installation works.
    Probe,
}

/// How much of its role a credential may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Full,
    /// Reading and requesting only, so that it is safe on a disk that an agent can read.
    Request,
    /// Sending alerts only.
    Alerts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    /// Anyone, even without a credential.
    Public,
    /// Any credential, even one of a suspended tenant.
    Identify,
    /// See tokens, even in a suspended tenant, so that one which has leaked can be revoked.
    ListTokens,
    /// See the installation's health and release.
    Attend,
    /// Use the installer's checks.
    Probe,
    ReadCommands,
    RequestCommands,
    /// Post to the webhooks that take alerts.
    SendAlerts,
    /// Enrol as an executor, and take jobs.
    Execute,
    /// Approve, reject and resolve commands, and file receipts.
    Approve,
    /// See the tenant's catalog, record, flags, artifacts and cloud projects.
    ReadSettings,
    /// See the tenant's members and proposals.
    ActAsPerson,
    /// Make tokens for oneself, and open browser sessions.
    IssueTokens,
    Administer,
    /// See the system tenant beyond its name.
    ReadSystem,
    AdministerSystem,
}

impl Role {
    pub fn is_person(self) -> bool {
        matches!(self, Self::Admin | Self::Operator | Self::Viewer)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl Caller {
    pub fn principal(&self) -> Option<&Principal> {
        if let Self::Member(principal) = self { Some(principal) } else { None }
    }

    /// The address that Access verified for this very request. A member's token does not prove it.
    pub fn verified_email(&self) -> Option<&Email> {
        match self {
            Self::Visitor(email)
            | Self::Member(Principal {
                credential: Credential::Access(AccessIdentity::Email(email)), ..
            }) => Some(email),
            _ => None,
        }
    }

    pub fn may(&self, permission: Permission) -> bool {
        match self {
            Self::Anonymous => permission == Permission::Public,
            Self::Visitor(_) => matches!(permission, Permission::Public | Permission::Identify),
            Self::Member(principal) => principal.may(permission),
        }
    }
}

impl Principal {
    pub fn operator(tenant: TenantId) -> Self {
        Self {
            tenant,
            id: system::OPERATOR,
            name: "operator".into(),
            role: Role::Agent,
            person: None,
            scope: Scope::Request,
            credential: Credential::None,
            tenant_is_suspended: false,
        }
    }

    pub fn may(&self, permission: Permission) -> bool {
        use Role::{Admin, Agent, Operator, Probe};

        let Self { role, .. } = *self;
        let is_full = self.scope == Scope::Full;
        let is_system = self.tenant == system::TENANT;
        let reads = role.is_person() || role == Agent;
        match permission {
            Permission::Public | Permission::Identify => true,
            _ if self.scope == Scope::Alerts && permission != Permission::SendAlerts => false,
            Permission::ListTokens => role.is_person(),
            _ if self.tenant_is_suspended => false,
            Permission::Attend => true,
            Permission::Probe => is_system && is_full && matches!(role, Admin | Probe),
            Permission::ReadCommands => reads || role == Probe,
            Permission::RequestCommands => matches!(role, Admin | Operator | Agent | Probe),
            Permission::SendAlerts => {
                self.scope != Scope::Request && matches!(role, Admin | Operator | Agent)
            }
            Permission::Execute => role == Role::Executor,
            Permission::Approve => is_full && matches!(role, Admin | Operator),
            Permission::ReadSettings => reads,
            Permission::ActAsPerson => role.is_person(),
            Permission::IssueTokens => is_full && role.is_person(),
            Permission::Administer => is_full && role == Admin,
            Permission::ReadSystem => is_system && reads,
            Permission::AdministerSystem => is_system && is_full && role == Admin,
        }
    }

    pub fn may_request(&self, operation: &str) -> bool {
        self.may(Permission::RequestCommands) && (self.role != Role::Probe || operation == system::PING)
    }

    pub fn may_read(&self, command: &Command) -> bool {
        command.tenant == self.tenant
            && self.may(Permission::ReadCommands)
            && (self.role != Role::Probe || command.requester.id == self.id)
    }

    pub fn may_cancel(&self, command: &Command) -> bool {
        self.may_read(command) && (command.requester.id == self.id || self.may(Permission::Approve))
    }

    pub fn actor(&self) -> Actor {
        let Self { id, role, .. } = *self;
        Actor { id, name: self.name.clone(), role, person: self.person.clone(), token: self.token() }
    }

    pub fn with_full_scope(&self) -> Self {
        Self { scope: Scope::Full, ..self.clone() }
    }

    pub fn token(&self) -> Option<TokenId> {
        if let Credential::Token(id) | Credential::Session(id) = self.credential { Some(id) } else { None }
    }
}
