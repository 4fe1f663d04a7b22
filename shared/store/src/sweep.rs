//! Sends again what has stalled, so that a lost message costs only time, and wakes the incidents and
//! schedules whose time has come.
//!
//! A row's next turn is committed before its message is sent. So overlapping sweeps send it once,
//! and a sweep that dies in between delays it by one turn. Every statement goes through the index
//! of due rows, which is empty when there is nothing to do.

use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{
    command::Grounds,
    id::{CommandId, EventId, Id, TenantId},
    lifecycle::Step,
    message::Message,
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    Level, Services, Statement, StoreError,
    change::commit_step,
    commands::stored,
    database::{query, sql},
    outbox, row,
};

/// The wait after the first re-send. It doubles with each one, up to [`LONGEST_WAIT`].
pub const FIRST_WAIT: SignedDuration = SignedDuration::from_mins(1);
pub const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(1);
/// These span just over a day, to outlast a daily quota that has run out.
pub const MAX_RESENDS: u32 = 30;
/// How many commands, and how many events, one sweep sends again.
pub const RESENDS_PER_SWEEP: u32 = 300;
/// Giving up on a command takes up to eight statements, and the free plan allows 50 in one invocation.
const ABANDONED_PER_SWEEP: u32 = 4;

/// An SQL expression for [`claim`].
const AN_HOUR_ON: &str = "?1 + 1000 * ?3";

#[derive(Deserialize)]
struct Due<Id> {
    tenant_id: TenantId,
    id: Id,
}

pub async fn sweep(services: &Services) -> Result<(), StoreError> {
    let now = services.runtime.now();
    let [commands, events, incidents, schedules, exhausted_commands, exhausted_events] = query(
        &*services.db,
        [
            claim("commands", "iif(expires_at > ?1, expires_at, ?1 + 1000 * ?3)", MAX_RESENDS, now),
            claim("events", AN_HOUR_ON, MAX_RESENDS, now),
            // Nothing else would ever wake these, so they are never given up.
            claim("incidents", AN_HOUR_ON, u32::MAX, now),
            claim("schedules", AN_HOUR_ON, u32::MAX, now),
            select_exhausted_commands(now),
            drop_exhausted_events(now),
        ],
    )
    .await?;

    let commands = messages(row::all(commands)?, |tenant_id, id| Message::Command { tenant_id, id });
    let events = messages(row::all(events)?, |tenant_id, id| Message::Event { tenant_id, id });
    let incidents = messages(row::all(incidents)?, |tenant_id, id| Message::Incident { tenant_id, id });
    let schedules = messages(row::all(schedules)?, |tenant_id, id| Message::Schedule { tenant_id, id });
    outbox::send(services, &*services.commands, &[commands.clone(), incidents, schedules].concat()).await;
    outbox::send(services, &*services.events, &events).await;
    if !commands.is_empty() || !events.is_empty() {
        let details = json!({ "commands": commands.len(), "events": events.len() });
        services.runtime.log(Level::Info, "sweep.resent", details);
    }

    for event in row::all::<Due<EventId>>(exhausted_events)? {
        services.runtime.log(Level::Error, "event.abandoned", json!({ "eventId": event.id }));
    }
    for command in row::all(exhausted_commands)? {
        abandon(services, command).await?;
    }
    Ok(())
}

fn messages<Kind>(due: Vec<Due<Id<Kind>>>, message: fn(TenantId, Id<Kind>) -> Message) -> Vec<Message> {
    due.into_iter().map(|due| message(due.tenant_id, due.id)).collect()
}

/// Moves the longest-waiting rows of `table` to their next turn, no later than the SQL expression
/// `latest`, and gives their ids.
fn claim(table: &'static str, latest: &'static str, max_resends: u32, now: Timestamp) -> Statement {
    sql!(
        format!(
            "UPDATE {table} SET due_at = min(?1 + 1000 * min(?2 << min(resends, 30), ?3), {latest}), resends = resends + 1
             WHERE rowid IN (SELECT rowid FROM {table} WHERE due_at <= ?1 AND resends < ?4 ORDER BY due_at LIMIT ?5)
             RETURNING tenant_id, id"
        ),
        now,
        FIRST_WAIT.as_secs(),
        LONGEST_WAIT.as_secs(),
        max_resends,
        RESENDS_PER_SWEEP,
    )
}

fn select_exhausted_commands(now: Timestamp) -> Statement {
    sql!(
        "SELECT tenant_id, id FROM commands WHERE due_at <= ?1 AND resends >= ?2 ORDER BY due_at LIMIT ?3",
        now,
        MAX_RESENDS,
        ABANDONED_PER_SWEEP,
    )
}

/// Such an event stays on record as never delivered.
fn drop_exhausted_events(now: Timestamp) -> Statement {
    sql!(
        "UPDATE events SET due_at = NULL
         WHERE rowid IN (SELECT rowid FROM events WHERE due_at <= ?1 AND resends >= ?2 ORDER BY due_at LIMIT ?3)
         RETURNING tenant_id, id",
        now,
        MAX_RESENDS,
        RESENDS_PER_SWEEP,
    )
}

async fn abandon(services: &Services, due: Due<CommandId>) -> Result<(), StoreError> {
    let command = match stored::load(&*services.db, due.tenant_id, due.id).await {
        Ok(Some(command)) => command,
        Ok(None) => return Ok(()),
        Err(StoreError::Unreadable(cause)) => return set_aside(services, due, &cause).await,
        Err(error) => return Err(error),
    };
    match commit_step(services, command, &Step::Abandon, Grounds::default()).await {
        Ok(_) => Ok(()),
        // A runner has taken it up since it was selected.
        Err(StoreError::IllegalStep(_)) => Ok(()),
        Err(error) => Err(error),
    }
}

/// This release may not decide about a command that it cannot read, such as a later release's. It
/// only stops sending it, so that the command does not block the ones behind it.
async fn set_aside(services: &Services, due: Due<CommandId>, cause: &str) -> Result<(), StoreError> {
    let update =
        sql!("UPDATE commands SET due_at = NULL WHERE tenant_id = ?1 AND id = ?2", due.tenant_id, due.id);
    services.db.batch(vec![update]).await?;
    services.runtime.log(Level::Error, "command.set_aside", json!({ "commandId": due.id, "cause": cause }));
    Ok(())
}
