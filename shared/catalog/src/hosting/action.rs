//! What can be asked of a deployment.

use mnemose_domain::terms::Risk;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Stage::{self, Decommissioned, Live, Planned, Suspended};
use crate::InputSchema;

const PREFIX: &str = "deployment.";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Declare,
    Publish,
    Provision,
    Release,
    Rollback,
    Backup,
    Drill,
    Suspend,
    Reactivate,
    Restore,
    Teardown,
}

impl Action {
    pub const ALL: [Self; 11] = [
        Self::Declare,
        Self::Publish,
        Self::Provision,
        Self::Release,
        Self::Rollback,
        Self::Backup,
        Self::Drill,
        Self::Suspend,
        Self::Reactivate,
        Self::Restore,
        Self::Teardown,
    ];

    pub fn named(operation: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|action| operation.strip_prefix(PREFIX) == Some(action.step()))
    }

    /// Its name as an operation.
    pub fn name(self) -> String {
        format!("{PREFIX}{}", self.step())
    }

    pub(crate) fn step(self) -> &'static str {
        match self {
            Self::Declare => "declare",
            Self::Publish => "publish",
            Self::Provision => "provision",
            Self::Release => "release",
            Self::Rollback => "rollback",
            Self::Backup => "backup",
            Self::Drill => "drill",
            Self::Suspend => "suspend",
            Self::Reactivate => "reactivate",
            Self::Restore => "restore",
            Self::Teardown => "teardown",
        }
    }

    /// The whole lifecycle: where it leads from `stage`, if it may be taken there.
    pub fn after(self, stage: Stage) -> Option<Stage> {
        match (stage, self) {
            (Decommissioned, _) => None,
            (stage, Self::Declare | Self::Publish) => Some(stage),
            (Planned | Live, Self::Provision) => Some(Live),
            (Live, Self::Release | Self::Rollback) => Some(Live),
            (Live, Self::Suspend) => Some(Suspended),
            (Suspended, Self::Reactivate) => Some(Live),
            (Live | Suspended, Self::Backup | Self::Drill | Self::Restore) => Some(stage),
            (Planned | Suspended, Self::Teardown) => Some(Decommissioned),
            _ => None,
        }
    }

    /// Whether it leaves void what was requested of the deployment before.
    pub fn revises(self) -> bool {
        !matches!(self, Self::Publish | Self::Backup | Self::Drill)
    }

    pub fn risk(self) -> Risk {
        if matches!(self, Self::Suspend | Self::Restore | Self::Teardown) {
            Risk::Destructive
        } else {
            Risk::Mutating
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Declare => "Makes a record the deployment's intent. It touches no server.",
            Self::Publish => "Commits the deployment's record to a branch of the project's repository.",
            Self::Provision => {
                "Brings the deployment's servers to its record, with a first release if it has none."
            }
            Self::Release => {
                "Releases a ref, one server at a time, and puts the previous release back if it fails."
            }
            Self::Rollback => "Returns the deployment to a release that is kept. It undoes no migration.",
            Self::Backup => {
                "Backs the deployment up, and verifies that by restoring it into a scratch database."
            }
            Self::Drill => "Restores a backup into a scratch database, to show that it still can be.",
            Self::Suspend => "Stops the application, and serves a notice in its place. It deletes nothing.",
            Self::Reactivate => "Starts a suspended deployment again.",
            Self::Restore => "Replaces the deployment's data with a verified backup's.",
            Self::Teardown => {
                "Deletes a suspended deployment and its data from its servers. Its backups stay."
            }
        }
    }

    pub fn input(self) -> InputSchema {
        let text =
            |description: &str| json!({ "type": "string", "maxLength": 200, "description": description });
        let mut git_ref =
            text("A branch, a tag or a whole commit id; the record's `source.ref` if left out.");
        git_ref["pattern"] = "^[A-Za-z0-9][A-Za-z0-9._/-]*$".into();
        let backup =
            json!({ "type": "boolean", "description": "Whether to back up first. It has no default." });
        let confirm = text("The deployment's id, again.");
        let schema = match self {
            Self::Declare => json!({
                "required": ["record"],
                "properties": {
                    "record": { "type": "object", "description": "The whole record, as its file has it, less `apiVersion` and `kind`." },
                    "publish": { "type": "boolean", "default": true, "description": "Whether to commit it to the repository." },
                },
            }),
            Self::Provision | Self::Release => json!({ "properties": { "ref": git_ref } }),
            Self::Rollback => {
                json!({ "required": ["to"], "properties": { "to": text("A kept release, or the start of one.") } })
            }
            Self::Drill => {
                json!({ "properties": { "from": text("A backup's id; the latest if left out.") } })
            }
            Self::Suspend | Self::Teardown => {
                json!({ "required": ["backup", "confirm"], "properties": { "backup": backup, "confirm": confirm } })
            }
            Self::Restore => json!({
                "required": ["from", "backup", "confirm"],
                "properties": { "from": text("A verified backup's id."), "backup": backup, "confirm": confirm },
            }),
            Self::Publish | Self::Backup | Self::Reactivate => json!({}),
        };
        // The default schema admits no input at all.
        serde_json::from_value(schema).unwrap_or_default()
    }
}
