//! The account of a run: shown as it happens, and kept as `install-report.json`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use tokio::time::Instant;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    format: u32,
    pub status: Status,
    pub environment: Option<String>,
    pub version: Option<String>,
    pub api_url: Option<String>,
    pub console_url: Option<String>,
    pub started_at: Timestamp,
    pub duration_ms: u128,
    /// How many changes were made.
    pub changes: usize,
    pub phases: Vec<Entry>,
    pub checks: Vec<Entry>,
    pub extensions: Vec<Extension>,
    /// The folder of the backup that this run took.
    pub backup: Option<String>,
    pub rollback: Option<RolledBack>,
    pub error: Option<String>,
}

/// How the return to the last verified release went, after `checks` or a phase had failed.
#[derive(Debug, Clone, Serialize)]
pub struct RolledBack {
    pub status: Status,
    pub version: String,
    pub checks: Vec<Entry>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub name: &'static str,
    pub status: Status,
    pub duration_ms: u128,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Extension {
    pub name: &'static str,
    pub status: ExtensionStatus,
    pub duration_ms: u128,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    pub resources: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ExtensionStatus {
    Active,
    Disabled,
    Fail,
}

/// Shows a run to the person who started it.
pub trait Progress {
    fn phase_started(&self, name: &'static str);
    /// Something has been done, or is being waited for.
    fn step(&self, text: &str);
    fn check_finished(&self, check: &Entry);
    fn phase_finished(&self, phase: &Entry);
}

/// Builds the report while it passes each event on to be shown.
pub struct Recorder<'a> {
    progress: &'a dyn Progress,
    started: Instant,
    report: RefCell<Report>,
}

/// Records its phase when it is dropped, so that one which is cut short is reported too.
struct OpenPhase<'a> {
    recorder: &'a Recorder<'a>,
    name: &'static str,
    started: Instant,
    outcome: Result<Option<String>, String>,
}

impl Drop for OpenPhase<'_> {
    fn drop(&mut self) {
        let entry = Entry::new(self.name, self.started.elapsed(), self.outcome.clone());
        self.recorder.progress.phase_finished(&entry);
        self.recorder.note(|report| report.phases.push(entry));
    }
}

impl Entry {
    pub fn new(name: &'static str, took: Duration, outcome: Result<Option<String>, String>) -> Self {
        let status = if outcome.is_ok() { Status::Pass } else { Status::Fail };
        Self { name, status, duration_ms: took.as_millis(), detail: outcome.unwrap_or_else(Some) }
    }
}

impl<'a> Recorder<'a> {
    pub fn new(progress: &'a dyn Progress) -> Self {
        let report = Report {
            format: FORMAT,
            status: Status::Fail,
            environment: None,
            version: None,
            api_url: None,
            console_url: None,
            started_at: Timestamp::now(),
            duration_ms: 0,
            changes: 0,
            phases: Vec::new(),
            checks: Vec::new(),
            extensions: Vec::new(),
            backup: None,
            rollback: None,
            error: None,
        };
        Self { progress, started: Instant::now(), report: RefCell::new(report) }
    }

    pub async fn phase<T, E: Display>(
        &self,
        name: &'static str,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        self.progress.phase_started(name);
        let mut open =
            OpenPhase { recorder: self, name, started: Instant::now(), outcome: Err("interrupted".into()) };
        let outcome = work.await;
        open.outcome = outcome.as_ref().map(|_| None).map_err(E::to_string);
        outcome
    }

    pub fn step(&self, text: &str) {
        self.progress.step(text);
    }

    pub fn changed(&self, text: impl Display) {
        self.note(|report| report.changes += 1);
        self.step(&text.to_string());
    }

    pub fn checked(&self, check: &Entry) {
        self.progress.check_finished(check);
    }

    pub fn note(&self, edit: impl FnOnce(&mut Report)) {
        edit(&mut self.report.borrow_mut());
    }

    /// A run passes only if it ended without an error, ran checks that all passed, and no extension failed.
    pub fn finish(self, error: Option<String>) -> Report {
        let report = self.report.into_inner();
        let failed = report.extensions.iter().filter(|extension| extension.status == ExtensionStatus::Fail);
        let causes: Vec<_> =
            failed.map(|extension| extension.detail.as_deref().unwrap_or_default()).collect();
        let error = error.or_else(|| (!causes.is_empty()).then(|| causes.join("; ")));
        let is_verified =
            !report.checks.is_empty() && report.checks.iter().all(|check| check.status == Status::Pass);
        let status = if is_verified && error.is_none() { Status::Pass } else { Status::Fail };
        Report { status, error, duration_ms: self.started.elapsed().as_millis(), ..report }
    }
}
