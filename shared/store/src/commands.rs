//! Requests commands and reads them.

use mnemose_domain::{
    command::{Command, Request},
    digest::Digest,
    id::{AttemptId, CommandId, PrincipalId, TenantId},
    lifecycle::{Lease, Progress, State},
    message::Message,
    operation::Operation,
    principal::Principal,
};
use serde::Deserialize;

use crate::{
    Database, Event, Rows, Services, Statement, StoreError,
    change::insert_receipt,
    database::{query, sql},
    events, evidence,
    outbox::{self, STALLED_AFTER},
    row::{self, Millis},
};

const FORMAT: u32 = 1;

/// A command with what has come of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    pub command: Command,
    /// What the latest attempt reported.
    pub evidence: Option<Digest>,
    pub events: Vec<Event>,
}

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("this token may not request {0}")]
    Forbidden(&'static str),
    #[error("the idempotency key already belongs to command {0}, whose operation, input or reason differs")]
    KeyReused(CommandId),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Records a request and wakes the runner. Once the batch is committed, the command will finish
/// whatever becomes of this call.
pub async fn request(services: &Services, by: &Principal, request: Request) -> Result<Record, RequestError> {
    if !by.may_request(&request.operation) {
        return Err(RequestError::Forbidden(request.operation.name()));
    }
    let (command, receipt) = Command::request(services.new_id(), request, by, services.runtime.now());
    match services.db.batch(vec![insert(&command), insert_receipt(&receipt)?]).await {
        Ok(_) => {}
        Err(error) if error.is_conflict() && command.request.idempotency_key.is_some() => {
            return repeat(&*services.db, by, &command.request).await;
        }
        Err(error) => return Err(StoreError::from(error).into()),
    }
    let message = Message::Command { tenant_id: command.tenant, id: command.id };
    outbox::send(services, &*services.commands, &[message]).await;
    Ok(Record { command, evidence: None, events: Vec::new() })
}

/// Finds a command. One that `reader` may not see is the same as one that does not exist.
pub async fn find(
    db: &dyn Database,
    reader: &Principal,
    id: CommandId,
) -> Result<Option<Record>, StoreError> {
    let tenant = reader.tenant;
    let [command, evidence, events] =
        query(db, [select(tenant, id), evidence::select_latest(tenant, id), events::select(tenant, id)])
            .await?;
    let Some(command) = decode(command)?.filter(|command| reader.may_read(command)) else {
        return Ok(None);
    };
    Ok(Some(Record { command, evidence: evidence::decode(evidence)?, events: row::all(events)? }))
}

pub(crate) async fn load(
    db: &dyn Database,
    tenant: TenantId,
    id: CommandId,
) -> Result<Option<Command>, StoreError> {
    let [rows] = query(db, [select(tenant, id)]).await?;
    decode(rows)
}

/// Answers a request whose idempotency key is taken with the command that took it.
async fn repeat(db: &dyn Database, by: &Principal, request: &Request) -> Result<Record, RequestError> {
    let first = find_by_key(db, by, request.idempotency_key.as_deref()).await?;
    let first = first.ok_or_else(|| row::unreadable("an idempotency key is taken, but by no command"))?;
    if first.command.request == *request { Ok(first) } else { Err(RequestError::KeyReused(first.command.id)) }
}

async fn find_by_key(
    db: &dyn Database,
    by: &Principal,
    key: Option<&str>,
) -> Result<Option<Record>, StoreError> {
    let select = sql!(
        "SELECT * FROM commands WHERE tenant_id = ?1 AND requested_by = ?2 AND idempotency_key = ?3",
        by.tenant,
        by.id,
        key,
    );
    let [rows] = query(db, [select]).await?;
    match decode(rows)? {
        Some(command) => find(db, by, command.id).await,
        None => Ok(None),
    }
}

fn insert(command: &Command) -> Statement {
    sql!(
        "INSERT INTO commands (tenant_id, id, format, operation, input, reason, idempotency_key,
                               requested_by, requested_at, version, state, due_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)",
        command.tenant,
        command.id,
        FORMAT,
        command.request.operation.name(),
        command.request.operation.input().to_string(),
        command.request.reason.as_deref(),
        command.request.idempotency_key.as_deref(),
        command.requested_by,
        command.requested_at,
        command.progress.version,
        command.progress.state,
        command.requested_at + STALLED_AFTER,
    )
}

fn select(tenant: TenantId, id: CommandId) -> Statement {
    sql!("SELECT * FROM commands WHERE tenant_id = ?1 AND id = ?2", tenant, id)
}

#[derive(Deserialize)]
struct Row {
    tenant_id: TenantId,
    id: CommandId,
    format: u32,
    operation: String,
    input: String,
    reason: Option<String>,
    idempotency_key: Option<String>,
    requested_by: PrincipalId,
    requested_at: Millis,
    version: u32,
    state: State,
    attempts: u32,
    attempt_id: Option<AttemptId>,
    lease_expires_at: Option<Millis>,
    failure: Option<String>,
    finished_at: Option<Millis>,
}

fn decode(rows: Rows) -> Result<Option<Command>, StoreError> {
    let Some(row) = row::first::<Row>(rows)? else {
        return Ok(None);
    };
    if row.format != FORMAT {
        let Row { id, format, .. } = row;
        return Err(row::unreadable(format!(
            "command {id} has format {format}, and this release knows {FORMAT}"
        )));
    }
    let input = serde_json::from_str(&row.input).map_err(row::unreadable)?;
    let operation = Operation::parse(&row.operation, input).map_err(row::unreadable)?;
    let lease = row.attempt_id.zip(row.lease_expires_at);
    Ok(Some(Command {
        tenant: row.tenant_id,
        id: row.id,
        request: Request { operation, reason: row.reason, idempotency_key: row.idempotency_key },
        requested_by: row.requested_by,
        requested_at: row.requested_at.0,
        progress: Progress {
            version: row.version,
            state: row.state,
            attempts: row.attempts,
            lease: lease.map(|(attempt, Millis(expires_at))| Lease { attempt, expires_at }),
            failure: row.failure,
            finished_at: row.finished_at.map(|Millis(time)| time),
        },
    }))
}
