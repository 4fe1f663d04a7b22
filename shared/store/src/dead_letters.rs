//! Queue messages that were given up. A message may hold a secret, so only its digest is kept.

use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{
    act::Act,
    digest::Digest,
    id::{EventId, Id, TenantId, Uuid},
    message::Message,
    principal::Principal,
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    Database, Level, Page, Paging, Refusal, Services, Statement, StoreError,
    consumer::Delivery,
    database::{query, sql},
    events::EventKind,
    outbox::{self, STALLED_AFTER},
    row,
    transaction::Transaction,
};

/// A tenant's dead letters are announced at most once in this time.
pub const ANNOUNCED_EVERY: SignedDuration = SignedDuration::from_hours(1);

const SELECT: &str =
    "SELECT *, printf('%015d', 999999999999999 - recorded_at) || queue || ' ' || message_id AS sort_key,
      CASE subject_kind
        WHEN 'command' THEN EXISTS (SELECT 1 FROM commands
          WHERE tenant_id = d.tenant_id AND id = d.subject_id AND finished_at IS NULL)
        WHEN 'event' THEN EXISTS (SELECT 1 FROM events
          WHERE tenant_id = d.tenant_id AND id = d.subject_id AND (delivered_at IS NULL OR notifying))
        ELSE 0
      END AS replayable
    FROM dead_letters d WHERE tenant_id = ?1";

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct DeadLetter {
    pub queue: String,
    pub message_id: String,
    subject_kind: Option<String>,
    /// The command, event, incident or schedule that it names, if it is Mnemose's own.
    pub subject_id: Option<Uuid>,
    pub cause: String,
    #[serde(with = "row::millisecond::required")]
    pub recorded_at: Timestamp,
    /// What it names is still unfinished.
    #[serde(deserialize_with = "row::flag")]
    pub replayable: bool,
}

#[derive(Deserialize)]
struct Announced {
    id: EventId,
}

/// Newest first.
pub async fn list(db: &dyn Database, tenant: TenantId, paging: &Paging) -> Result<Page<DeadLetter>, Refusal> {
    paging.read(db, "dead letters", sql!(SELECT, tenant)).await
}

/// Sends a new message for what the letter names. Like any other, it only wakes a consumer, so it
/// can neither skip the gate nor repeat an effect.
pub async fn replay(
    services: &Services,
    by: &Principal,
    queue: &str,
    message_id: &str,
) -> Result<DeadLetter, Refusal> {
    let select = sql!(format!("{SELECT} AND queue = ?2 AND message_id = ?3"), by.tenant, queue, message_id);
    let [rows] = query(&*services.db, [select]).await.map_err(StoreError::from)?;
    let letter = row::first::<DeadLetter>(rows)?.ok_or_else(|| {
        Refusal::NotFound("there is no such dead letter; `mnemose dead-letter list` shows them".into())
    })?;
    let (tenant_id, conflict) = (by.tenant, |cause: &str| Err(Refusal::Conflict(cause.into())));
    let ((table, unfinished), id, destination, message) =
        match (letter.subject_kind.as_deref(), letter.subject_id) {
            (Some("command"), Some(id)) if letter.replayable => (
                ("commands", "finished_at IS NULL"),
                id,
                &services.commands,
                Message::Command { tenant_id, id: Id::new(id) },
            ),
            (Some("event"), Some(id)) if letter.replayable => (
                ("events", "(delivered_at IS NULL OR notifying)"),
                id,
                &services.events,
                Message::Event { tenant_id, id: Id::new(id) },
            ),
            (Some("incident" | "schedule"), _) => {
                return conflict("what it names is woken again without a replay");
            }
            (Some(_), _) => {
                return conflict(
                    "what it names has finished or does not exist, so there is nothing to replay",
                );
            }
            (None, _) => return conflict("its text was not kept, so its producer must send it again"),
        };

    let mut transaction = Transaction::by(services, by);
    // The sweep may have given up on it, and now takes it up again.
    transaction.write(sql!(
        format!("UPDATE {table} SET due_at = coalesce(due_at, ?3), resends = 0 WHERE tenant_id = ?1 AND id = ?2 AND {unfinished}"),
        tenant_id,
        id.to_string(),
        transaction.now + STALLED_AFTER,
    ));
    transaction.record(tenant_id, &Act::ReplayDeadLetter { queue, message_id });
    transaction.commit().await?;
    outbox::send(services, &**destination, &[message]).await;
    Ok(letter)
}

/// Where the message is Mnemose's own, only the message has died. What it names is still due, and
/// remains the sweep's to send again.
pub(crate) async fn record(
    services: &Services,
    tenant: TenantId,
    delivery: &Delivery,
    own: Option<Message>,
    cause: &str,
) -> Result<(), StoreError> {
    let (kind, subject) = own
        .map(|message| match message {
            Message::Command { id, .. } => ("command", id.to_string()),
            Message::Event { id, .. } => ("event", id.to_string()),
            Message::Incident { id, .. } => ("incident", id.to_string()),
            Message::Schedule { id, .. } => ("schedule", id.to_string()),
        })
        .unzip();
    let (Delivery { queue, id, body }, now) = (delivery, services.runtime.now());
    let insert = sql!(
        "INSERT INTO dead_letters (tenant_id, queue, message_id, subject_kind, subject_id, cause, body_digest, recorded_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO NOTHING",
        tenant,
        queue.as_str(),
        id.as_str(),
        kind,
        subject.as_deref(),
        cause,
        body.as_ref().map(|body| Digest::of(body).to_string()),
        now,
    );
    if let Some(Message::Event { .. }) = own {
        // An event about a dead event could die in its turn, without end.
        services.db.batch(vec![insert]).await?;
    } else {
        let period = now.as_millisecond() / period_length();
        let [announced, _] =
            query(&*services.db, [announce(tenant, delivery, cause, period, now), insert]).await?;
        if let Some(Announced { id }) = row::first(announced)?
            && id == event_of(tenant, period)
        {
            outbox::send(services, &*services.events, &[Message::Event { tenant_id: tenant, id }]).await;
        }
    }
    let details = json!({ "queue": queue, "messageId": id, "subjectId": subject, "cause": cause });
    services.runtime.log(Level::Warn, "message.dead", details);
    Ok(())
}

/// Each period has room for one event. A letter that finds its period's taken books the next one's,
/// which the sweep sends when that begins. So a flood is told of once a period, and no letter is
/// left without a later word.
fn announce(tenant: TenantId, delivery: &Delivery, cause: &str, period: i64, now: Timestamp) -> Statement {
    sql!(
        "INSERT INTO events (tenant_id, id, kind, summary, notifying, created_at, due_at)
         SELECT ?1, iif(taken, ?5, ?4), ?6, ?7, 1, ?8, iif(taken, ?10, ?9)
         FROM (SELECT EXISTS (SELECT 1 FROM events WHERE tenant_id = ?1 AND id = ?4) AS taken)
         WHERE NOT EXISTS (SELECT 1 FROM dead_letters WHERE tenant_id = ?1 AND queue = ?2 AND message_id = ?3)
         ON CONFLICT DO NOTHING RETURNING id",
        tenant,
        delivery.queue.as_str(),
        delivery.id.as_str(),
        event_of(tenant, period),
        event_of(tenant, period + 1),
        EventKind::MessageDead,
        format!("message {} on {} was given up, because {cause}", delivery.id, delivery.queue),
        now,
        now + STALLED_AFTER,
        (period + 1) * period_length(),
    )
}

fn period_length() -> i64 {
    ANNOUNCED_EVERY.as_secs() * 1000
}

fn event_of(tenant: TenantId, period: i64) -> EventId {
    EventId::derived_from(&format!("dead letters {tenant} {period}"))
}
