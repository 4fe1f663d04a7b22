//! What a step's playbooks are told, as the variable `deployment`, and what their reports then mean.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp, tz::Offset};
use mnemose_domain::{
    backup::{Backup, Finding},
    command::Command,
    evidence::Phase,
    gate::Preview,
    playbook::Report,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Action, Deployment, Stage};

pub(crate) const VARIABLE: &str = "deployment";
/// Before the name of an environment variable, it makes that of the playbook's.
pub(crate) const SECRET_PREFIX: &str = "secret_";
const COMMIT: &str = "commit";
const DAY: SignedDuration = SignedDuration::from_hours(24);

/// A job keeps it, so its outcome is judged by what it was told.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    pub action: Action,
    /// Before the action.
    pub stage: Stage,
    /// For a provisioning or a publication, the intent. For any other step, what was last provisioned.
    pub record: Deployment,
    /// For a provisioning, what the last one was given.
    pub previous: Option<Deployment>,
    /// For a publication, the record's file.
    pub text: Option<String>,
    /// The URL of the record's `source.repository`.
    pub repository: Option<String>,
    /// Set if it is to release this.
    pub git_ref: Option<String>,
    /// Set if it is to return to this.
    pub kept_release: Option<String>,
    /// The first is the current one.
    pub releases: Vec<String>,
    pub backs_up: bool,
    /// The one to restore, drill or rest on.
    pub backup: Option<Backup>,
    /// For a suspension, the end of the grace period.
    pub retained_until: Option<Timestamp>,
    /// Where its servers report, each under its own name.
    pub inbox: String,
}

impl Brief {
    /// The notice names a day, and all of that day counts.
    pub(super) fn end_of_grace(now: Timestamp, days: u32) -> Timestamp {
        let midnight = now - SignedDuration::from_millis(now.as_millisecond() % DAY.as_millis() as i64);
        if days == 0 { now } else { midnight + DAY * (days as i32 + 1) }
    }

    pub(crate) fn variable(&self, command: &Command) -> Value {
        let filled = |record: &Deployment| {
            let mut fields = json!(record);
            if let Some((_, name)) = record.database_place() {
                fields["database"]["name"] = name.into();
            }
            fields
        };
        let last_day =
            |until: Timestamp| Offset::UTC.to_datetime(until - SignedDuration::from_millis(1)).date();
        json!({
            "action": self.action,
            "id": self.record.name,
            "stage": self.stage,
            "record": filled(&self.record),
            "previous": self.previous.as_ref().map(filled),
            "text": self.text,
            "repository": self.repository,
            "ref": self.git_ref,
            "release": self.release(command),
            "current": self.releases.first(),
            "keep": self.releases_after(command),
            "back_up": self.backs_up,
            "backup": self.backup.as_ref().map(|backup| json!({ "id": backup.id, "sha256": backup.sha256, "copy": backup.copy })),
            "retention_date": self.retained_until.map(last_day),
            "inbox": self.inbox,
        })
    }

    /// What is to run afterwards. A ref's commit is the one in the preview that was approved.
    fn release<'a>(&'a self, command: &'a Command) -> Option<&'a str> {
        match &self.git_ref {
            Some(_) if self.record.source.is_some() => {
                command.gate.preview.as_ref()?.after.get(COMMIT)?.as_str()
            }
            Some(name) => Some(name),
            None => self.kept_release.as_ref().or(self.releases.first()).map(String::as_str),
        }
    }

    /// Those that are kept once it has verified.
    pub fn releases_after<'a>(&'a self, command: &'a Command) -> Vec<&'a str> {
        let release = self.release(command);
        let others = self.releases.iter().map(String::as_str).filter(|kept| Some(*kept) != release);
        release.into_iter().chain(others).take(self.record.storage.keep_releases as usize).collect()
    }

    /// Adds the commit that the ref was resolved to, so that the approval binds it.
    pub fn bind(&self, preview: Preview, report: &Report) -> Result<Preview, String> {
        let commit = match (&self.git_ref, &self.record.source) {
            (Some(name), Some(_)) => {
                let mut found = given(report, COMMIT).map(|(_, commit)| commit.as_str().unwrap_or_default());
                let is_whole = |id: &&str| {
                    matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
                };
                let first = found.next().filter(is_whole).filter(|first| found.all(|other| other == *first));
                first.ok_or(format!("its preview did not resolve {name} to one commit"))?
            }
            _ => match &self.kept_release {
                Some(release) => release,
                None => return Ok(preview),
            },
        };
        let showing = |commit: Value| Map::from_iter([(COMMIT.to_owned(), commit)]);
        Ok(Preview {
            before: Some(showing(json!(self.releases.first()))),
            after: showing(commit.into()),
            ..preview
        })
    }

    /// The backup that a report tells of, as it then stands.
    pub fn backup_in(&self, command: &Command, report: &Report, now: Timestamp) -> Option<Backup> {
        let finding = given(report, "backup").find_map(|(_, finding)| Finding::deserialize(finding).ok())?;
        match self.action {
            Action::Drill => Some(self.backup.clone()?.judged_by(&finding, now)),
            _ => finding.into_backup(command.id, now),
        }
    }

    /// Whether the report of `phase` must tell of a backup that verifies.
    pub fn owes_backup(&self, phase: Phase) -> bool {
        match self.action {
            Action::Backup => phase == Phase::Verify,
            Action::Drill => phase == Phase::Run,
            Action::Suspend | Action::Restore => self.backs_up && phase == Phase::Run,
            _ => false,
        }
    }

    /// Whether a restore found no data to replace. No other step is excused from a backup by that.
    pub fn had_nothing_to_back_up(&self, report: &Report) -> bool {
        self.action == Action::Restore
            && self.record.storage.volumes.is_empty()
            && given(report, "nothing_to_back_up").any(|(_, said)| said.as_bool() == Some(true))
    }

    /// The stage once it has verified. One that is in doubt may be suspended a second time.
    pub fn stage_after(&self) -> Stage {
        self.action.after(self.stage).unwrap_or(self.stage)
    }

    /// By server, the public key that its reports will be signed with.
    pub fn report_keys<'a>(&self, report: &'a Report) -> BTreeMap<&'a str, &'a str> {
        let servers = self.record.application_servers();
        let keys = given(report, "report_key").filter_map(|(server, key)| Some((server, key.as_str()?)));
        keys.filter(|(server, key)| {
            servers.contains(server) && mnemose_domain::sighting::parse_key(key).is_some()
        })
        .collect()
    }

    /// The branch, and the pull request if one was opened.
    pub fn publication(report: &Report) -> Option<(&str, Option<&str>)> {
        let (_, published) = given(report, "published").next()?;
        let link = published["pull_request"].as_str().filter(|link| link.starts_with("https://"));
        Some((published["branch"].as_str()?, link))
    }
}

/// What each server's playbook gave under `name`, with `set_stats`.
fn given<'a>(report: &'a Report, name: &'a str) -> impl Iterator<Item = (&'a str, &'a Value)> {
    report.servers.iter().filter_map(move |(server, seen)| Some((server.as_str(), seen.data.get(name)?)))
}
