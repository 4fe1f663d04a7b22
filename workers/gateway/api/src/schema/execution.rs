//! The parts of a command that only a playbook has.

use async_graphql::{Context, Object, Result, SimpleObject};
use mnemose_domain::{digest::Digest, gate, id::TenantId, lifecycle::State};
use mnemose_store::{commands::Record, executors::Underway};
use serde_json::Value;

use super::{
    command::{Phase, read_document},
    gate::Actor,
};
use crate::call::resolve;

pub(super) struct Execution<'a> {
    record: &'a Record,
    repository: &'a Digest,
}

impl<'a> Execution<'a> {
    pub fn of(record: &'a Record) -> Option<Self> {
        Some(Self { record, repository: record.command.terms.repository.as_ref()? })
    }

    fn underway(&self) -> Option<&Underway> {
        self.record.execution.as_ref()?.underway.as_ref()
    }
}

/// Where and with what a playbook runs.
#[Object]
impl Execution<'_> {
    /// The servers that its target meant at the request. There are at most 1,000.
    async fn servers(&self) -> &[String] {
        self.record.command.terms.servers()
    }

    /// The digest of the files that Ansible finds, as `apply` pinned them.
    async fn repository_digest(&self) -> &str {
        self.repository.as_str()
    }

    /// The name of the executor that is at work on it.
    async fn executor(&self) -> Option<&str> {
        Some(&self.underway()?.executor)
    }

    /// Whether it needs an executor before it can go on, and none is online.
    async fn no_executor_online(&self, context: &Context<'_>) -> Result<bool> {
        let now = resolve(context, async |call| Ok(call.services.runtime.now())).await?;
        let waits = matches!(self.record.command.progress.state, State::Requested | State::Approved);
        Ok(waits
            && self.record.execution.as_ref().is_some_and(|execution| !execution.has_executor_online(now)))
    }

    /// Who cancelled it while it ran.
    async fn cancelled_by(&self) -> Option<Actor> {
        self.record.command.gate.stopped_by.clone().map(Into::into)
    }

    /// What the playbook that is running has logged last. The evidence has the log of one that has ended.
    async fn log(&self) -> Option<LogTail> {
        let Underway { phase, log, .. } = self.underway()?.clone();
        Some(LogTail { phase: phase.into(), text: log.text, offset: log.offset })
    }
}

/// The end of a log.
#[derive(SimpleObject)]
struct LogTail {
    /// Each has a log of its own.
    phase: Phase,
    /// Up to 16 KiB, with secrets masked.
    text: String,
    /// How many bytes came before it.
    offset: u32,
}

pub(super) struct Forecast(pub TenantId, pub gate::Forecast);

/// What a playbook showed in check mode.
#[Object]
impl Forecast {
    /// How many tasks would change something, summed over the servers.
    async fn changed(&self) -> u32 {
        self.1.changed
    }

    /// How many tasks cannot run in check mode, summed over the servers.
    async fn unpredicted(&self) -> u32 {
        self.1.unpredicted
    }

    /// Whether check mode came to the end on every server.
    async fn complete(&self) -> bool {
        self.1.complete
    }

    /// The evidence with each server's diffs, which the approval covers.
    async fn document(&self, context: &Context<'_>) -> Result<Value> {
        read_document(context, self.0, &self.1.evidence).await
    }
}
