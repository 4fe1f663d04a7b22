//! What an executor saw of one run of a playbook, and what follows from it. Success needs a word
//! from every server that the command is for: silence is never taken for it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{digest::Digest, gate::Forecast, text};

/// In place of a module, marks what the executor itself says of a server.
pub const REMARK: &str = "mnemose";
/// How many servers a cause names.
const NAMED: usize = 5;
const MAX_CAUSE_CHARS: usize = 500;
/// These fail because their author meant them to, and not for want of an earlier change.
const GUARDS: [&str; 2] = ["assert", "fail"];

/// Secrets are masked in all of its text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub ending: Ending,
    /// Those that a play was for.
    pub servers: BTreeMap<String, ServerReport>,
    /// Where it is cut, a line in it says so.
    pub log: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Ending {
    /// No task can have run.
    NotStarted { cause: String },
    /// Ansible came to its own end. `error` is what it said, if it stopped for no server's fault.
    Exited { code: i32, error: Option<String> },
    /// It was ended or lost on the way, as in "it ran past its time limit of 5m".
    CutShort { cause: String },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServerReport {
    pub status: Status,
    /// Tasks that looked at the server or changed it. Gathering facts and printing do not count.
    pub checked: u32,
    /// Guards that held: an `assert` that passed, or a `fail` that was skipped.
    #[serde(default)]
    pub asserted: u32,
    /// Tasks that changed it or, in check mode, would.
    pub changed: u32,
    /// Tasks that were skipped because they cannot run in check mode.
    pub unpredicted: u32,
    /// In order, the tasks that changed, were unpredicted or failed. The one that ended the server's
    /// run is last, and is kept even where others are left out.
    pub tasks: Vec<Task>,
    /// How many such tasks are left out for their size.
    pub omitted: u32,
    /// What the playbook gave for this server with `set_stats`.
    pub data: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Ok,
    Failed,
    Unreachable,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub name: String,
    /// As the playbook spells it, such as `ansible.builtin.copy`. Or [`REMARK`].
    pub module: String,
    pub result: TaskResult,
    /// A unified diff.
    pub diff: Option<String>,
    pub message: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskResult {
    Changed,
    Unpredicted,
    /// Or could not reach the server.
    Failed,
}

/// What a report must show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    /// Every server came through.
    Success,
    /// And something was checked on each.
    Proof,
    /// And check mode skipped nothing.
    Reading,
    /// And check mode looked at something, and found nothing to change.
    NoChange,
    /// Enough to put before an approver. `NoChange` is to follow if `must_see` is set, and that is of
    /// no use where check mode sees nothing.
    Forecast { must_see: bool },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shortfall {
    NotStarted(String),
    Failed(String),
    Unknown(String),
}

impl Report {
    pub fn of(ending: Ending) -> Self {
        Self { ending, servers: BTreeMap::new(), log: String::new() }
    }

    pub fn meets(&self, demand: Demand, servers: &[String]) -> Result<(), Shortfall> {
        let code = self.exit_code()?;
        // One server's failure can keep a play from the rest, so it is named before their silence.
        let is_broken_off = matches!(demand, Demand::Forecast { .. })
            && self.servers.values().any(ServerReport::is_beyond_forecast);
        let reported = self.servers.iter().filter(|(_, server)| !(is_broken_off && server.was_left_behind()));
        let mut reported = Vec::from_iter(reported);
        reported.sort_by_key(|(_, server)| server.was_left_behind());
        let reported = reported.into_iter().filter_map(|(name, server)| {
            let demand = if servers.contains(name) { demand } else { demand.of_bystander() };
            Some(format!("{name} {}", server.lack(demand)?))
        });
        let silent = servers.iter().filter(|name| !is_broken_off && !self.servers.contains_key(*name));
        let lacks: Vec<_> = reported.chain(silent.map(|name| format!("no play reached {name}"))).collect();
        // A verification that found no fault, and checked too little, is no ground for a rollback.
        let is_vacuous = demand == Demand::Proof && code == 0 && self.is_complete();
        let shortfall = if is_vacuous { Shortfall::Unknown } else { Shortfall::Failed };
        match lacks.len() {
            0 if servers.is_empty() => Err(Shortfall::Failed("it is for no server".into())),
            0 if code != 0 && self.is_complete() => {
                Err(Shortfall::Failed(format!("Ansible exited with status {code}")))
            }
            0 => Ok(()),
            1..=NAMED => Err(shortfall(lacks.join("; "))),
            all => Err(shortfall(format!("{}; and {} more", lacks[..NAMED].join("; "), all - NAMED))),
        }
    }

    /// One server's part, if it meets `demand` whatever became of the others.
    pub fn of_server(&self, name: &str, demand: Demand) -> Result<&ServerReport, String> {
        self.exit_code().map_err(Shortfall::into_cause)?;
        let server = self.servers.get(name).ok_or_else(|| format!("no play reached {name}"))?;
        server.lack(demand).map_or(Ok(server), |lack| Err(format!("{name} {lack}")))
    }

    pub fn forecast(&self, evidence: Digest) -> Forecast {
        let sum =
            |count: fn(&ServerReport) -> u32| self.servers.values().map(count).fold(0, u32::saturating_add);
        let (changed, unpredicted) = (sum(|server| server.changed), sum(|server| server.unpredicted));
        Forecast { changed, unpredicted, complete: self.is_complete(), evidence }
    }

    fn exit_code(&self) -> Result<i32, Shortfall> {
        match &self.ending {
            Ending::NotStarted { cause } => Err(Shortfall::NotStarted(shorten(cause))),
            Ending::CutShort { cause } => Err(Shortfall::Unknown(shorten(cause))),
            Ending::Exited { error: Some(error), .. } => {
                Err(Shortfall::Failed(format!("Ansible stopped: {}", shorten(error))))
            }
            Ending::Exited { code, error: None } => Ok(*code),
        }
    }

    /// Whether every server that a play was for came to its end.
    fn is_complete(&self) -> bool {
        self.servers.values().all(|server| server.status == Status::Ok)
    }
}

impl Shortfall {
    pub fn into_cause(self) -> String {
        let (Self::NotStarted(cause) | Self::Failed(cause) | Self::Unknown(cause)) = self;
        cause
    }
}

impl Demand {
    pub fn needs_check_mode(self) -> bool {
        !matches!(self, Self::Success | Self::Proof)
    }

    /// The executor's own host may take part, with tasks that check nothing.
    fn of_bystander(self) -> Self {
        match self {
            Self::Forecast { .. } => Self::Forecast { must_see: false },
            Self::Success | Self::Proof | Self::Reading | Self::NoChange => Self::Success,
        }
    }
}

impl ServerReport {
    /// Check mode fails on, say, starting a unit that the same play has yet to write. That shows the
    /// end of what it can foresee, and no fault.
    pub fn is_beyond_forecast(&self) -> bool {
        let is_guard = |task: &Task| GUARDS.contains(&task.module.rsplit('.').next().unwrap_or_default());
        self.status == Status::Failed
            && !self.was_left_behind()
            && (self.changed > 0 || self.unpredicted > 0)
            && self.last(TaskResult::Failed).is_some_and(|task| !is_guard(task))
    }

    /// Why it did not come through, to follow its name.
    pub fn failure(&self) -> Option<String> {
        let task = self.last(TaskResult::Failed);
        let said = task.and_then(|task| task.message.as_deref()).map(|text| format!(": {}", shorten(text)));
        match self.status {
            Status::Ok => None,
            Status::Unreachable => Some(format!("is unreachable{}", said.unwrap_or_default())),
            Status::Failed => Some(format!("failed{}{}", at(task), said.unwrap_or_default())),
        }
    }

    fn lack(&self, demand: Demand) -> Option<String> {
        match demand {
            Demand::Forecast { .. } if self.is_beyond_forecast() => None,
            _ if self.status != Status::Ok => self.failure(),
            Demand::Proof if self.checked == 0 && self.asserted == 0 => {
                Some("was checked by no task of the verification".into())
            }
            Demand::Reading if self.unpredicted > 0 => Some(format!(
                "was not read{}, since a read runs in check mode; give that task `check_mode: false`",
                at(self.last(TaskResult::Unpredicted))
            )),
            Demand::NoChange if self.changed > 0 => {
                Some(format!("would still change{}", at(self.last(TaskResult::Changed))))
            }
            Demand::NoChange | Demand::Forecast { must_see: true } if self.checked == 0 => {
                Some("has no task that check mode can judge, so `verify` must name a playbook".into())
            }
            _ => None,
        }
    }

    /// A play broke off, as under `serial`, for another server's failure.
    fn was_left_behind(&self) -> bool {
        self.status == Status::Failed
            && self.last(TaskResult::Failed).is_some_and(|task| task.module == REMARK)
    }

    fn last(&self, result: TaskResult) -> Option<&Task> {
        self.tasks.iter().rfind(|task| task.result == result)
    }
}

fn at(task: Option<&Task>) -> String {
    task.map(|task| format!(" at \"{}\"", shorten(&task.name))).unwrap_or_default()
}

/// The evidence keeps the whole text.
fn shorten(text: &str) -> String {
    text::cut(text, MAX_CAUSE_CHARS)
}
