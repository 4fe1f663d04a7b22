//! Who is acting, and what they may do with commands.

use serde::Deserialize;

use crate::{
    command::Command,
    id::{PrincipalId, TenantId},
    operation::Operation,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct Principal {
    pub tenant: TenantId,
    pub id: PrincipalId,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// May do anything within the tenant.
    Admin,
    /// May only check that the installation works.
    Probe,
}

impl Principal {
    pub fn may_request(&self, operation: &Operation) -> bool {
        matches!((self.role, operation), (Role::Admin, _) | (Role::Probe, Operation::Ping(_)))
    }

    pub fn may_read(&self, command: &Command) -> bool {
        command.tenant == self.tenant
            && match self.role {
                Role::Admin => true,
                Role::Probe => command.requested_by == self.id,
            }
    }
}
