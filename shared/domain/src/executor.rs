//! What an executor and the gateway say to each other, as JSON posted to [`PATH`].
//!
//! The executor runs one playbook for each job and reports what it saw; the gateway decides what
//! that means and what comes next. Every call may be repeated.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    digest::Digest,
    evidence::Phase,
    id::{AttemptId, CommandId},
    playbook::Report,
};

pub const PATH: &str = "/executor";
pub const FORMAT: u32 = 1;

/// The longest that [`Call::Wait`] is held.
pub const WAIT: SignedDuration = SignedDuration::from_secs(10);
/// The longest that an executor at work stays silent.
pub const HEARTBEAT: SignedDuration = SignedDuration::from_secs(5);
/// How long a job stays its executor's after a word from it.
pub const LEASE: SignedDuration = SignedDuration::from_secs(45);

/// Of a [`Report`] as JSON.
pub const MAX_REPORT_BYTES: usize = 512 * 1024;
pub const MAX_CALL_BYTES: usize = MAX_REPORT_BYTES + 1024;
pub const MAX_TAIL_BYTES: usize = 16 * 1024;

/// Stands for the origin of a secret that is sealed to the executors.
pub const SECRET_ORIGIN: &str = "executors";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    pub format: u32,
    pub call: Call,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Call {
    /// Comes first, at every start. Answered with [`Answer::Enrolled`].
    Enrol(Enrolment),
    /// Held until there is [`Answer::Work`], or else answered with [`Answer::Nothing`]. It claims
    /// nothing, so that no job goes to an executor that has gone meanwhile.
    Wait,
    /// Answered with a job or with nothing. The executor draws the id, so a repeat gets the same job.
    Claim { attempt: AttemptId },
    /// Renews the lease. Answered with [`Answer::Continue`] or [`Answer::Stop`].
    Heartbeat { attempt: AttemptId, log: LogTail },
    /// Answered with the attempt's next job, or with nothing.
    Report { attempt: AttemptId, phase: Phase, report: Report },
    /// Shows the executor as offline at once.
    Leave,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    Enrolled {
        name: String,
    },
    Work,
    Nothing,
    Job(Box<Job>),
    Continue,
    Stop,
    /// With a 4xx status, repeating the call will not help. With 409, 429 or a 5xx, it may.
    Error(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Enrolment {
    /// An age recipient. The first that a member enrols with is its own for good.
    pub public_key: String,
    pub version: String,
    pub ansible_version: String,
}

/// The end of what a job has logged so far, with secrets masked.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogTail {
    pub text: String,
    /// How many bytes came before it.
    pub offset: u32,
}

/// One run of one playbook.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub command: CommandId,
    pub operation: String,
    pub attempt: AttemptId,
    pub phase: Phase,
    pub time_limit: SignedDuration,
    pub check_mode: bool,
    pub playbook: String,
    pub repository: Pin,
    pub scope: Scope,
    pub tags: Vec<String>,
    /// Every string in these is text, and never a template.
    pub vars: Map<String, Value>,
    /// By the variable that each is given to.
    pub secrets: BTreeMap<String, SealedSecret>,
    /// Files of variables in the repository that sops has encrypted.
    pub sops: Vec<String>,
}

/// The code that `apply` made trusted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    /// Of every file that Ansible will find. Nothing else here is trusted.
    pub digest: Digest,
    /// Where to find those files, if the project is in git.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The project's folder in that commit; empty for the top.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub folder: String,
}

/// The servers that a command is for. The executor's own reading of the inventory must agree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    pub fleet: String,
    /// Empty for the one that `ansible.cfg` names.
    pub inventory: Vec<String>,
    pub target: String,
    /// Sorted.
    pub servers: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SealedSecret {
    pub name: String,
    /// A [`SecretContent`] as JSON, in age's armoured form.
    pub sealed: String,
}

/// The name is sealed with the value, so that one secret cannot be passed off as another.
#[derive(Serialize, Deserialize)]
pub struct SecretContent {
    pub format: u32,
    pub name: String,
    pub value: String,
}
