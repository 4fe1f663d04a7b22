//! An attempt that is in an executor's hands: its orders, its lease and its log.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use mnemose_catalog::Playbooks;
use mnemose_domain::{
    command::Command,
    evidence::Phase,
    executor::{Answer, HEARTBEAT, Job, LEASE, LogTail, MAX_TAIL_BYTES, SealedSecret},
    id::{AttemptId, TenantId},
    lifecycle::State,
    principal::Principal,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::roster;
use crate::{
    Refusal, Services, Statement, StoreError,
    commands::stored,
    database::{query, sql},
    row::{self, Millis},
};

const FORMAT: u32 = 1;
/// How long after its last heartbeat a playbook counts as running. It is less than a lease.
const ALIVE_FOR: SignedDuration = SignedDuration::from_secs(30);

/// An SQL expression: the [`Execution`] of the command `c`, as JSON.
pub(crate) const EXECUTION: &str = "json_object(
    'online_until', (SELECT max(online_until) FROM executors WHERE tenant_id = c.tenant_id),
    'underway', json((SELECT json_object('executor', p.name, 'phase', j.phase, 'text', j.log, 'offset', j.log_offset)
        FROM jobs j JOIN principals p ON p.tenant_id = j.tenant_id AND p.id = j.executor_id
        WHERE j.tenant_id = c.tenant_id AND j.attempt_id = c.attempt_id AND c.state <> 'APPROVED')))";

/// How things stand between an unfinished command and the executors.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Execution {
    online_until: Option<Millis>,
    pub underway: Option<Underway>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Underway {
    pub executor: String,
    pub phase: Phase,
    #[serde(flatten)]
    pub log: LogTail,
}

/// All that an attempt's jobs are made from, fixed when it is claimed.
#[derive(Serialize, Deserialize)]
pub(super) struct Orders {
    format: u32,
    pub playbooks: Playbooks,
    secrets: BTreeMap<String, SealedSecret>,
}

/// An attempt whose executor owes a report on `phase`.
pub(super) struct Assignment {
    pub command: Command,
    pub attempt: AttemptId,
    pub phase: Phase,
    pub orders: Orders,
}

#[derive(Deserialize)]
struct Row {
    #[serde(flatten)]
    command: stored::Row,
    phase: Phase,
    #[serde(deserialize_with = "row::json_column")]
    orders: Orders,
}

impl Execution {
    pub fn has_executor_online(&self, now: Timestamp) -> bool {
        self.online_until.as_ref().is_some_and(|Millis(until)| *until > now)
    }
}

impl Orders {
    pub fn new(playbooks: Playbooks, secrets: BTreeMap<String, SealedSecret>) -> Self {
        Self { format: FORMAT, playbooks, secrets }
    }
}

impl Assignment {
    /// Only the executor that claimed it finds it.
    pub async fn load(
        services: &Services,
        by: &Principal,
        attempt: AttemptId,
    ) -> Result<Option<Self>, StoreError> {
        let [rows] = query(&*services.db, [select(by, attempt)]).await?;
        Self::from_rows(rows, attempt)
    }

    fn from_rows(rows: crate::Rows, attempt: AttemptId) -> Result<Option<Self>, StoreError> {
        let Some(Row { command, phase, orders }) = row::first(rows)? else { return Ok(None) };
        row::require_format(format_args!("the job {attempt}"), orders.format, FORMAT)?;
        Ok(Some(Self { command: command.try_into()?, attempt, phase, orders }))
    }

    pub fn is_held(&self) -> bool {
        self.command.progress.is_held_by(self.attempt)
    }

    pub fn job(&self) -> Job {
        self.orders.playbooks.job(&self.command, (self.attempt, self.phase), self.orders.secrets.clone())
    }

    pub fn insert(&self, by: &Principal) -> Statement {
        sql!(
            "INSERT INTO jobs (tenant_id, attempt_id, command_id, executor_id, phase, orders) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            by.tenant,
            self.attempt,
            self.command.id,
            by.id,
            self.phase,
            json!(self.orders),
        )
    }

    /// An interrupted command still holds its locks, and half a playbook is worse than a whole one.
    fn should_go_on(&self) -> bool {
        let Command { terms, gate, progress, .. } = &self.command;
        let is_unresolved =
            progress.state == State::Interrupted && terms.changes_things() && gate.resolution.is_none();
        gate.stopped_by.is_none() && (self.is_held() || is_unresolved)
    }
}

/// With no `next` phase, the attempt is over.
pub(super) fn advance(tenant: TenantId, attempt: AttemptId, next: Option<Phase>) -> Statement {
    match next {
        Some(phase) => sql!(
            "UPDATE jobs SET phase = ?3, log = '', log_offset = 0 WHERE tenant_id = ?1 AND attempt_id = ?2",
            tenant,
            attempt,
            phase,
        ),
        None => sql!("DELETE FROM jobs WHERE tenant_id = ?1 AND attempt_id = ?2", tenant, attempt),
    }
}

/// An SQL condition.
pub(super) fn is_over(tenant: TenantId, attempt: AttemptId) -> Statement {
    sql!("NOT EXISTS (SELECT 1 FROM jobs WHERE tenant_id = ?1 AND attempt_id = ?2)", tenant, attempt)
}

/// An SQL condition: the command's playbook is still running, though it may have been taken for dead.
pub(crate) fn is_still_running(command: &Command, now: Timestamp) -> Statement {
    let condition = "EXISTS (SELECT 1 FROM jobs WHERE tenant_id = ?1 AND attempt_id = ?2 AND heard_at > ?3)";
    sql!(condition, command.tenant, command.progress.lease.map(|lease| lease.attempt), now - ALIVE_FOR)
}

/// A renewal is no decision, so it has no receipt. Rows are written only where they would change.
pub(super) async fn renew(
    services: &Services,
    by: &Principal,
    attempt: AttemptId,
    log: LogTail,
) -> Result<Answer, Refusal> {
    if log.text.len() > MAX_TAIL_BYTES {
        return Err(Refusal::Invalid(format!(
            "the log's tail is longer than the limit of {MAX_TAIL_BYTES} bytes"
        )));
    }
    let now = services.runtime.now();
    let this = "tenant_id = ?1 AND attempt_id = ?2 AND executor_id = ?3";
    // SQLite's text ends at a NUL, and a space keeps the offsets right.
    let text = log.text.replace('\0', " ");
    let keep_log = format!(
        "UPDATE jobs SET log = ?4, log_offset = ?5, heard_at = ?6
         WHERE {this} AND (log <> ?4 OR log_offset <> ?5 OR coalesce(heard_at, 0) <= ?7)"
    );
    let extend = format!(
        "UPDATE commands SET lease_expires_at = ?4, due_at = ?4, resends = 0
         WHERE tenant_id = ?1 AND id = (SELECT command_id FROM jobs WHERE {this}) AND attempt_id = ?2
           AND state IN ('REQUESTED', 'RUNNING', 'VERIFYING') AND lease_expires_at <= ?5"
    );
    let batch = [
        roster::note_presence(by, now),
        sql!(keep_log, by.tenant, attempt, by.id, text, log.offset, now, now - ALIVE_FOR / 2),
        sql!(extend, by.tenant, attempt, by.id, now + LEASE, now + LEASE - HEARTBEAT),
        select(by, attempt),
    ];
    let [.., rows] = query(&*services.db, batch).await.map_err(StoreError::from)?;
    let goes_on = Assignment::from_rows(rows, attempt)?.is_some_and(|assignment| assignment.should_go_on());
    Ok(if goes_on { Answer::Continue } else { Answer::Stop })
}

fn select(by: &Principal, attempt: AttemptId) -> Statement {
    sql!(
        "SELECT c.*, j.phase, j.orders FROM jobs j JOIN commands c ON c.tenant_id = j.tenant_id AND c.id = j.command_id
         WHERE j.tenant_id = ?1 AND j.attempt_id = ?2 AND j.executor_id = ?3",
        by.tenant,
        attempt,
        by.id,
    )
}
