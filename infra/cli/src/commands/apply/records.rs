//! What `apply` does with a project's deployments. It requests each change, and removes none.

use std::collections::BTreeMap;

use miette::Result;
use mnemose_catalog::Catalog;
use mnemose_catalog::hosting::{Action, Deployment};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::Api;
use crate::commands::run::{Course, Filing};
use crate::gate::{self, Command};
use crate::hosting::{self, Intent, Stage};
use crate::output::{command::outcome, error, one_line, record};

const UNFINISHED: [&str; 5] = ["REQUESTED", "AWAITING_APPROVAL", "APPROVED", "RUNNING", "VERIFYING"];

#[derive(Default, Serialize)]
pub struct Records<'a>(Vec<Entry<'a>>);

#[derive(Serialize)]
struct Entry<'a> {
    name: String,
    status: Status,
    /// The id of the command that declares it.
    command: Option<String>,
    cause: Option<String>,
    #[serde(skip)]
    file: Option<&'a Deployment>,
    #[serde(skip)]
    earlier_text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Status {
    Unchanged,
    NotInProject,
    Decommissioned,
    HostingOff,
    /// An equal request is unfinished.
    Waiting,
    Differs,
    Requested,
    Failed,
}

impl<'a> Records<'a> {
    pub async fn compare(api: &mut Api, catalog: &Catalog, files: &'a [Deployment]) -> Result<Self> {
        let Some(hosting) = catalog.hosting.first() else { return Ok(Self::default()) };
        // In this order, a request that ends between the two reads is seen in at least one.
        let filter = json!({ "operation": Action::Declare.name(), "states": UNFINISHED });
        let waiting = api.list_by("commands", ("filter", "CommandFilter", filter), "id dryRun input").await?;
        Ok(Self::of(files, hosting::intents(api).await?, &waiting, hosting.enabled))
    }

    fn of(files: &'a [Deployment], intents: Vec<Intent>, waiting: &[Value], is_enabled: bool) -> Self {
        let mut intents: BTreeMap<_, _> =
            intents.into_iter().map(|intent| (intent.record.name.clone(), intent)).collect();
        let mut entries = Vec::new();
        for file in files {
            let is_equal = |command: &&Value| {
                command["dryRun"] == false
                    && Deployment::deserialize(&command["input"]["record"])
                        .is_ok_and(|record| record == *file)
            };
            let equal = waiting.iter().find(is_equal).and_then(|command| command["id"].as_str());
            let intent = intents.remove(&file.name);
            let status = match &intent {
                Some(intent) if intent.stage == Stage::Decommissioned => Status::Decommissioned,
                Some(intent) if intent.record == *file => Status::Unchanged,
                _ if !is_enabled => Status::HostingOff,
                _ if equal.is_some() => Status::Waiting,
                _ => Status::Differs,
            };
            entries.push(Entry {
                command: equal.filter(|_| status == Status::Waiting).map(Into::into),
                file: Some(file),
                earlier_text: intent.map(|intent| intent.text).unwrap_or_default(),
                ..Entry::new(file.name.clone(), status)
            });
        }
        let others = intents.into_iter().filter(|(_, intent)| intent.stage != Stage::Decommissioned);
        entries.extend(others.map(|(name, _)| Entry::new(name, Status::NotInProject)));
        Self(entries)
    }

    pub fn is_decommissioned(&self, name: &str) -> bool {
        self.0.iter().any(|entry| entry.name == name && entry.status == Status::Decommissioned)
    }

    pub fn has_any_to_file(&self) -> bool {
        self.0.iter().any(|entry| entry.status == Status::Differs)
    }

    pub fn has_failures(&self) -> bool {
        self.0.iter().any(|entry| entry.status == Status::Failed)
    }

    pub fn differences(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(Entry::difference)
    }

    /// One that is refused does not hold up the others.
    pub async fn file(&mut self, api: &mut Api, show: impl Fn(String)) {
        for entry in self.0.iter_mut().filter(|entry| entry.status == Status::Differs) {
            let has_failed = match declare(api, entry).await {
                Ok(command) => {
                    show(format!("The deployment {}: {}", entry.name, outcome::briefly(&command)));
                    (entry.command, entry.cause) = (Some(command.id), command.failure);
                    gate::has_failed(command.state)
                }
                Err(cause) => {
                    entry.cause = Some(cause.to_string());
                    error::show(&cause.wrap_err(format!("the deployment {} was not declared", entry.name)));
                    true
                }
            };
            entry.status = if has_failed { Status::Failed } else { Status::Requested };
        }
    }
}

async fn declare(api: &mut Api, entry: &Entry<'_>) -> Result<Command> {
    // It comes from the repository, so there is nothing to commit.
    let input = json!({ "record": entry.file, "publish": false });
    let request = json!({ "operation": Action::Declare.name(), "target": entry.name, "input": input });
    let filing =
        Filing { reason: Some("`mnemose apply` found it so in the project".into()), idempotency_key: None };
    filing.send(api, request).await?.follow(api, Course::default().until()).await
}

impl Entry<'_> {
    fn new(name: String, status: Status) -> Self {
        Self { name, status, command: None, cause: None, file: None, earlier_text: String::new() }
    }

    fn difference(&self) -> Option<String> {
        let name = one_line(&self.name);
        let how = if self.earlier_text.is_empty() { "is new" } else { "differs from its approved record" };
        let standing = match self.status {
            Status::Unchanged | Status::Requested | Status::Failed => return None,
            Status::NotInProject => {
                format!(
                    "is not in this project, and stays as it is. See it with: mnemose deployment show {name}"
                )
            }
            Status::Decommissioned => {
                "is decommissioned, so its file is passed over. You can delete that.".into()
            }
            Status::HostingOff => {
                format!("{how}, but hosting is off. Set `enabled: true` in the Hosting, and apply again.")
            }
            Status::Waiting => {
                let id = one_line(self.command.as_deref()?);
                format!("{how}, and that is requested already. An approver types: mnemose approve {id}")
            }
            Status::Differs => {
                let lines = record::difference(&self.earlier_text, &self.file?.to_text());
                let line = |(text, look): &(String, console::Style)| {
                    format!("\n  {}", look.apply_to(one_line(text)))
                };
                format!("{how}:{}", lines.iter().map(line).collect::<String>())
            }
        };
        Some(format!("The deployment {name} {standing}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(name: &str, package: &str) -> Deployment {
        serde_json::from_value(json!({ "name": name, "packages": [package] })).unwrap()
    }

    fn compare(files: &[Deployment], is_enabled: bool) -> Records<'_> {
        let intent = |name, stage| Intent {
            text: record(name, "curl").to_text(),
            record: record(name, "curl"),
            stage,
        };
        let mut intents =
            Vec::from(["same", "edited", "asked", "other"].map(|name| intent(name, Stage::Live)));
        intents.extend(["gone", "forgotten"].map(|name| intent(name, Stage::Decommissioned)));
        let waiting = [
            json!({ "id": "c1", "dryRun": false, "input": { "record": { "name": "asked", "packages": ["git"] } } }),
            json!({ "id": "c2", "dryRun": false, "input": { "record": record("edited", "vim") } }),
            json!({ "id": "c3", "dryRun": true, "input": { "record": record("fresh", "git") } }),
        ];
        Records::of(files, intents, &waiting, is_enabled)
    }

    #[test]
    fn only_a_file_that_differs_and_is_not_waiting_is_filed() {
        console::set_colors_enabled(false);
        let mut files = Vec::from(["edited", "asked", "fresh", "gone"].map(|name| record(name, "git")));
        files.push(record("same", "curl"));
        insta::assert_snapshot!(compare(&files, true).differences().collect::<Vec<_>>().join("\n"));
        assert!(compare(&files, true).has_any_to_file() && !compare(&files[1..2], true).has_any_to_file());
    }

    #[test]
    fn nothing_is_filed_while_hosting_is_off() {
        let files = [record("fresh", "git")];
        let records = compare(&files, false);
        assert!(
            !records.has_any_to_file() && records.differences().next().unwrap().contains("hosting is off")
        );
    }
}
