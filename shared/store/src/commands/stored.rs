//! A command as a row. Its JSON columns are the truth; those beside them repeat what queries need.

use jiff::Timestamp;
use mnemose_domain::{
    command::Command,
    id::{AttemptId, CommandId, TenantId},
    lifecycle::{Lease, Progress, State},
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    Database, Statement, StoreError,
    database::{query, sql},
    outbox::STALLED_AFTER,
    row::{self, Millis},
};

pub(crate) const FORMAT: u32 = 1;

/// Those of [`Row`].
pub(super) const COLUMNS: &str =
    "tenant_id, id, format, request, terms, requester, requested_at, gate, version,
    state, attempts, attempt_id, lease_expires_at, failure, started_at, finished_at";

#[derive(Deserialize)]
pub(crate) struct Row {
    tenant_id: TenantId,
    id: CommandId,
    format: u32,
    request: String,
    terms: String,
    requester: String,
    requested_at: Millis,
    gate: String,
    version: u32,
    state: State,
    attempts: u32,
    attempt_id: Option<AttemptId>,
    lease_expires_at: Option<Millis>,
    failure: Option<String>,
    started_at: Option<Millis>,
    finished_at: Option<Millis>,
}

pub(crate) async fn load(
    db: &dyn Database,
    tenant: TenantId,
    id: CommandId,
) -> Result<Option<Command>, StoreError> {
    let [rows] =
        query(db, [sql!("SELECT * FROM commands WHERE tenant_id = ?1 AND id = ?2", tenant, id)]).await?;
    row::first::<Row>(rows)?.map(Command::try_from).transpose()
}

/// Sorts from newest to oldest.
pub(crate) fn recency(time: Timestamp) -> String {
    format!("{:015}", 999_999_999_999_999 - time.as_millisecond().max(0))
}

pub(super) fn insert(command: &Command) -> Statement {
    let Command { request, terms, .. } = command;
    let changed = terms.changed_target();
    sql!(
        "INSERT INTO commands (tenant_id, id, format, request, terms, requester, requested_at, recency, operation,
                               target, requested_by, idempotency_key, environment, operation_digest, target_digest,
                               input_digest, gate, version, state, due_at, expires_at, on_executor)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22)",
        command.tenant,
        command.id,
        FORMAT,
        json!(request),
        json!(terms),
        json!(command.requester),
        command.requested_at,
        format!("{}{}", recency(command.requested_at), command.id),
        request.operation.as_str(),
        terms.target.as_ref().map(|target| target.id.as_str()),
        command.requester.id,
        request.idempotency_key.as_deref(),
        changed.map(|target| target.environment.as_str()),
        changed.map(|_| terms.operation_digest.as_str()),
        changed.map(|target| target.digest.as_str()),
        changed.map(|_| terms.input_digest().to_string()),
        json!(command.gate),
        command.progress.version,
        command.progress.state,
        due_at(command, command.requested_at),
        command.gate.expires_at,
        terms.needs_executor(),
    )
}

pub(crate) fn update(command: &Command, now: Timestamp) -> Statement {
    let Command { gate, progress, .. } = command;
    sql!(
        "UPDATE commands
         SET version = ?3, state = ?4, attempts = ?5, attempt_id = ?6, lease_expires_at = ?7, failure = ?8,
             started_at = ?9, finished_at = ?10, gate = ?11, licensed = ?12, expires_at = ?13, due_at = ?14, resends = 0
         WHERE tenant_id = ?1 AND id = ?2",
        command.tenant,
        command.id,
        progress.version,
        progress.state,
        progress.attempts,
        progress.lease.map(|lease| lease.attempt),
        progress.lease.map(|lease| lease.expires_at),
        progress.failure.as_deref(),
        progress.started_at,
        progress.finished_at,
        json!(gate),
        gate.licence.is_some(),
        gate.expires_at,
        due_at(command, now),
    )
}

/// When the sweep is to look at it. No message hurries a person or an executor.
fn due_at(Command { terms, gate, progress, .. }: &Command, now: Timestamp) -> Option<Timestamp> {
    match (progress.state, progress.current_lease()) {
        (state, _) if state.is_final() => None,
        (_, Some(lease)) => Some(lease.expires_at),
        (state, None) if state == State::AwaitingApproval || terms.needs_executor() => gate.expires_at,
        (_, None) => Some(now + STALLED_AFTER),
    }
}

impl TryFrom<Row> for Command {
    type Error = StoreError;

    fn try_from(row: Row) -> Result<Self, StoreError> {
        row::require_format(format_args!("command {}", row.id), row.format, FORMAT)?;
        let lease = row.attempt_id.zip(row.lease_expires_at);
        Ok(Self {
            tenant: row.tenant_id,
            id: row.id,
            request: row::json(&row.request)?,
            terms: row::json(&row.terms)?,
            requester: row::json(&row.requester)?,
            requested_at: row.requested_at.0,
            gate: row::json(&row.gate)?,
            progress: Progress {
                version: row.version,
                state: row.state,
                attempts: row.attempts,
                lease: lease.map(|(attempt, Millis(expires_at))| Lease { attempt, expires_at }),
                failure: row.failure,
                started_at: row.started_at.map(|Millis(time)| time),
                finished_at: row.finished_at.map(|Millis(time)| time),
            },
        })
    }
}
