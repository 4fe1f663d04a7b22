//! The permission that each field needs.
//!
//! A document is checked against this table before any of it runs. A root field that is not in the
//! table cannot be used by anyone, so a new one cannot be left open by mistake.

use std::collections::HashSet;

use async_graphql::{
    Result,
    parser::types::{ExecutableDocument, OperationDefinition, Selection},
};
use mnemose_domain::principal::{Caller, Permission, Scope};

use crate::error::{Code, bad_input};

fn of_root_field(name: &str) -> Option<Permission> {
    use Permission::*;
    Some(match name {
        "__typename" | "__schema" | "__type" | "systemTenant" | "redeemSignInCode" => Public,
        "viewer" | "myTenants" | "registerSelf" | "signOut" | "revokeToken" => Identify,
        "tokens" => ListTokens,
        "platform" => Attend,
        "probeDatabase" | "probeStorage" | "wrapInstallKey" | "keepInstallReport" => Probe,
        "command" | "commands" => ReadCommands,
        "requestCommand" | "cancelCommand" => RequestCommands,
        "approveCommand" | "rejectCommand" | "resolveCommand" => Approve,
        "catalog" | "compareCatalog" | "secrets" => ReadSettings,
        "servers" | "executors" | "incidents" | "incident" | "schedules" | "healthChecks" => ReadSettings,
        "deployments" | "deployment" | "composeDeployment" | "backups" => ReadSettings,
        "disagreements" | "deploymentLogs" => ReadSettings,
        "clearIncident" => Approve,
        "applyCatalog" | "setSecret" | "setSealedSecret" | "removeSecret" | "countersign" => Administer,
        "receipts" | "record" | "checkpoints" | "story" | "sealRecord" => ReadSettings,
        "fileReceipt" => Approve,
        "proposals" => ActAsPerson,
        "outcomes" | "featureFlags" | "artifacts" | "availableCloudProviders" | "cloudProjects" => {
            ReadSettings
        }
        "members" => ActAsPerson,
        "createToken" | "signIn" | "createSignInCode" => IssueTokens,
        "deadLetters" | "issuer" => ReadSettings,
        "replayDeadLetter" | "notificationKey" | "testNotifications" => Administer,
        "addMember" | "setMemberRole" | "removeMember" | "setFeatureFlag" | "removeFeatureFlag"
        | "setFrozen" => Administer,
        "installArtifact" | "enableArtifact" | "disableArtifact" | "uninstallArtifact" => Administer,
        "delegateCloudProject" | "revokeCloudProject" => Administer,
        "tenants" | "createTenant" | "updateTenant" | "appointTenantAdmin" | "issueTenantAdminToken" => {
            AdministerSystem
        }
        "publishArtifact" | "corsOrigins" | "setCorsOrigins" | "rotateIssuerKey" => AdministerSystem,
        _ => return None,
    })
}

/// What lies below any other root field belongs to the caller's own tenant, or is the system
/// admin's to see.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Level {
    Root,
    SystemTenant,
}

pub(crate) fn check(
    caller: &Caller,
    document: &ExecutableDocument,
    operation: &OperationDefinition,
) -> Result<()> {
    let mut pending = vec![(&operation.selection_set.node, Level::Root)];
    // The document is not yet validated, so its fragments may spread each other without end.
    let mut spread = HashSet::new();

    while let Some((selections, level)) = pending.pop() {
        for selection in &selections.items {
            match &selection.node {
                Selection::Field(field) => {
                    let name = field.node.name.node.as_str();
                    let needed = match (level, name) {
                        (Level::Root, _) => of_root_field(name)
                            .ok_or_else(|| bad_input(format!("there is no field `{name}`")))?,
                        (Level::SystemTenant, "__typename" | "id" | "name") => Permission::Public,
                        (Level::SystemTenant, _) => Permission::ReadSystem,
                    };
                    require(caller, needed, name)?;
                    if (level, name) == (Level::Root, "systemTenant") {
                        pending.push((&field.node.selection_set.node, Level::SystemTenant));
                    }
                }
                Selection::InlineFragment(fragment) => {
                    pending.push((&fragment.node.selection_set.node, level))
                }
                Selection::FragmentSpread(reference) => {
                    let name = &reference.node.fragment_name.node;
                    if let Some(fragment) = document.fragments.get(name)
                        && spread.insert((name, level))
                    {
                        pending.push((&fragment.node.selection_set.node, level));
                    }
                }
            }
        }
    }
    Ok(())
}

pub(crate) fn require(caller: &Caller, permission: Permission, field: &str) -> Result<()> {
    Err(match caller {
        _ if caller.may(permission) => return Ok(()),
        Caller::Anonymous => {
            Code::Unauthenticated.error(format!("`{field}` needs the header `Authorization: Bearer TOKEN`"))
        }
        Caller::Visitor(email) => {
            Code::Forbidden.error(format!("{email} is not a member of any tenant; ask an admin to add you"))
        }
        Caller::Member(principal) if principal.tenant_is_suspended => {
            Code::TenantSuspended.error("the tenant is suspended")
        }
        Caller::Member(principal)
            if principal.scope == Scope::Request && principal.with_full_scope().may(permission) =>
        {
            Code::FullTokenNeeded
                .error(format!("a saved login can only read and request, and `{field}` needs your own token"))
        }
        Caller::Member(_) => Code::Forbidden.error(format!("your role may not use `{field}`")),
    })
}
