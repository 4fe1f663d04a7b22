//! How a deployment stands, which the catalog cannot know.

use std::{collections::BTreeSet, fmt};

use jiff::Timestamp;
use mnemose_domain::{backup::Backup, sighting::Sighting};
use serde::{Deserialize, Serialize};

use super::{Action, Declaration, Deployment};

const RUNNING: &str = "active";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Planned,
    Live,
    Suspended,
    Decommissioned,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Instance {
    pub record: Deployment,
    /// The record's file, as it was approved.
    pub text: String,
    pub revision: u32,
    pub stage: Stage,
    /// When it came to its stage.
    pub since: Timestamp,
    /// A step failed while it was suspended, or the install was restored from a backup.
    pub is_in_doubt: bool,
    /// The record that its servers were last brought to. While it is planned, one that they may have in part.
    pub provisioned: Option<Deployment>,
    /// The servers of a provisioning that failed, until one verifies. Any of them may be running a component.
    pub touched: Vec<String>,
    /// Those that are kept. The first is the current one.
    pub releases: Vec<String>,
    /// While it is suspended, when it may be torn down.
    pub retained_until: Option<Timestamp>,
}

/// All that a request on a deployment is judged by, besides the catalog.
#[derive(Debug, Clone, Default)]
pub struct Situation {
    pub now: Timestamp,
    pub instance: Option<Instance>,
    /// For a declaration, the others that are not decommissioned.
    pub neighbours: Vec<Instance>,
    /// The one that the request names. Failing that the latest, which for a teardown must be verified.
    pub backup: Option<Backup>,
    /// Those that are sealed to the executors.
    pub secrets: BTreeSet<String>,
}

impl Instance {
    /// As it stands once `declaration` is the intent.
    pub fn declared(earlier: Option<Self>, declaration: &Declaration, now: Timestamp) -> Self {
        let (record, text) = (declaration.record.clone(), declaration.text.clone());
        match earlier {
            Some(earlier) => Self { record, text, revision: earlier.revision + 1, ..earlier },
            None => Self {
                record,
                text,
                revision: 1,
                stage: Stage::Planned,
                since: now,
                is_in_doubt: false,
                provisioned: None,
                touched: Vec::new(),
                releases: Vec::new(),
                retained_until: None,
            },
        }
    }

    /// The error says what to do first.
    pub fn allows(&self, action: Action) -> Result<(), String> {
        let (stage, doubt) = (self.stage, "though its servers may say otherwise");
        let help = match (stage, action) {
            (Stage::Suspended, Action::Suspend) if self.is_in_doubt => return Ok(()),
            (Stage::Suspended, Action::Teardown) if self.is_in_doubt => {
                format!(", {doubt}; suspend it again first")
            }
            (Stage::Planned, Action::Teardown) if self.is_in_doubt => {
                format!(", {doubt}; provision it first")
            }
            (Stage::Live, Action::Provision) if self.is_in_doubt => {
                ", with a release that may be out of date; release it first".into()
            }
            _ if action.after(stage).is_some() => return Ok(()),
            (Stage::Live, Action::Teardown) => "; suspend it first, which gives its users notice".into(),
            (Stage::Planned, _) => "; provision it first".into(),
            (Stage::Suspended, Action::Provision | Action::Release | Action::Rollback) => {
                "; reactivate it first".into()
            }
            (Stage::Decommissioned, _) => ", and its id is never used again".into(),
            _ => String::new(),
        };
        Err(format!("{} is {stage}{help}", self.record.name))
    }

    pub fn is_provisioned(&self) -> bool {
        self.stage != Stage::Planned && self.provisioned.as_ref() == Some(&self.record)
    }

    /// The record that says what is on its servers now.
    pub fn layout(&self) -> &Deployment {
        self.provisioned.as_ref().unwrap_or(&self.record)
    }

    /// What it has, and what it is to have.
    pub(crate) fn records(&self) -> impl Iterator<Item = &Deployment> {
        self.provisioned.iter().chain([&self.record])
    }

    /// How what `server` reports differs from the intent. What it cannot say counts as differing.
    pub fn differences(&self, server: &str, seen: &Sighting) -> Vec<String> {
        let is_live = self.stage == Stage::Live;
        let release = self.releases.first().filter(|meant| is_live && seen.release.as_ref() != Some(meant));
        let release = release.map(|meant| {
            format!("its release is {}, and not {meant}", seen.release.as_deref().unwrap_or("unknown"))
        });
        let components = self
            .layout()
            .components
            .iter()
            .filter(|component| component.servers.iter().any(|name| name == server));
        let components = components.filter_map(|component| match seen.components.get(&component.name) {
            None => Some(format!("{} is unknown", component.name)),
            Some(state) => ((state == RUNNING) != is_live).then(|| format!("{} is {state}", component.name)),
        });
        release.into_iter().chain(components).collect()
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self:?}")
    }
}
