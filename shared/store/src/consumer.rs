//! Handles queue messages one by one, so that a bad one never holds up its batch.

use mnemose_domain::{
    digest::Digest,
    id::{EventId, TenantId},
    message::{Arrival, MalformedMessage, Message},
    principal::Role,
    request::Request,
    system,
    token::TokenHash,
};
use serde_json::json;

use crate::{
    Level, Refusal, Services, StoreError, commands,
    database::sql,
    events::{self, Announcement, EventKind},
    identity, runner,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Consumer {
    Commands,
    Events,
    DeadLetters,
}

#[derive(Debug, Clone)]
pub struct Delivery {
    pub queue: String,
    /// The queue's id for the message, which is the same each time that it is delivered.
    pub id: String,
    /// `None` if the message is neither text nor JSON.
    pub body: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Disposition {
    Acknowledge,
    Retry,
}

/// Why delivering a message again would not help.
#[derive(Debug, thiserror::Error)]
enum Death {
    #[error(transparent)]
    Malformed(MalformedMessage),
    #[error("it was sent to the wrong queue")]
    WrongQueue,
    #[error("it names nothing that exists")]
    UnknownSubject,
    #[error("its consumer failed on every delivery")]
    RetriesExhausted,
    #[error("its token is unknown, expired or revoked")]
    Unauthenticated,
    #[error(
        "its token is not an agent's; a queue keeps what is sent to it, so it is no place for a person's"
    )]
    NotAnAgent(TenantId),
    #[error("its request was refused: {1}")]
    Refused(TenantId, Refusal),
}

impl Consumer {
    /// The runner's consumer for `queue`. It takes the whole name to tell: `mnemose-commands-dlq-x`
    /// is a dead-letter queue in the environment `x`, and the commands queue in `dlq-x`.
    pub fn in_runner(queue: &str, commands_queue: &str) -> Self {
        if queue == commands_queue { Self::Commands } else { Self::DeadLetters }
    }

    pub async fn consume(self, services: &Services, delivery: &Delivery) -> Disposition {
        match self.handle(services, delivery).await {
            Ok(()) => Disposition::Acknowledge,
            Err(error) => {
                let details =
                    json!({ "queue": delivery.queue, "messageId": delivery.id, "error": error.to_string() });
                services.runtime.log(Level::Error, "message.failed", details);
                Disposition::Retry
            }
        }
    }

    async fn handle(self, services: &Services, delivery: &Delivery) -> Result<(), StoreError> {
        use {Arrival::*, Message::*};

        let arrival = delivery.body.as_deref().ok_or(MalformedMessage::NotJson).and_then(Arrival::decode);
        let own = if let Ok(Own(message)) = arrival { Some(message) } else { None };
        let death = match (self, arrival) {
            (Self::Commands, Ok(Own(Command { tenant_id, id }))) => {
                match commands::stored::load(&*services.db, tenant_id, id).await? {
                    Some(command) => return runner::run(services, command).await,
                    None => Some(Death::UnknownSubject),
                }
            }
            (Self::Events, Ok(Own(Event { tenant_id, id }))) => {
                (!events::deliver(services, tenant_id, id).await?).then_some(Death::UnknownSubject)
            }
            // A producer's request exists nowhere else, so it is tried again from the dead letters.
            (Self::Commands | Self::DeadLetters, Ok(Produced { token, request })) => {
                accept(services, &token, request).await?
            }
            (Self::Commands | Self::Events, Ok(_)) => Some(Death::WrongQueue),
            (Self::DeadLetters, Ok(_)) => Some(Death::RetriesExhausted),
            (_, Err(malformed)) => Some(Death::Malformed(malformed)),
        };
        match death {
            Some(death) => record(services, delivery, own, &death).await,
            None => Ok(()),
        }
    }
}

/// Makes a producer's request just as the API would.
async fn accept(
    services: &Services,
    token: &TokenHash,
    request: Request,
) -> Result<Option<Death>, StoreError> {
    Ok(match identity::authenticate(&*services.db, token, services.runtime.now()).await? {
        None => Some(Death::Unauthenticated),
        Some(by) if by.role != Role::Agent => Some(Death::NotAnAgent(by.tenant)),
        Some(by) => match commands::request(services, &by, request).await {
            Ok(_) => None,
            Err(Refusal::Store(error)) => return Err(error),
            Err(refusal) => Some(Death::Refused(by.tenant, refusal)),
        },
    })
}

/// Where the message is Mnemose's own, only the message has died. What it names is still due, and
/// remains the sweep's to send again.
async fn record(
    services: &Services,
    delivery: &Delivery,
    own: Option<Message>,
    death: &Death,
) -> Result<(), StoreError> {
    let (tenant, subject) = match (own, death) {
        (Some(Message::Command { tenant_id, id }), _) => (tenant_id, Some(id.to_string())),
        (Some(Message::Event { tenant_id, id }), _) => (tenant_id, Some(id.to_string())),
        (None, Death::NotAnAgent(tenant) | Death::Refused(tenant, _)) => (*tenant, None),
        (None, _) => (system::TENANT, None),
    };
    let (Delivery { queue, id, body }, now) = (delivery, services.runtime.now());
    let mut batch = vec![sql!(
        "INSERT INTO dead_letters (tenant_id, queue, message_id, subject_id, cause, body_digest, recorded_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO NOTHING",
        tenant,
        queue.as_str(),
        id.as_str(),
        subject.as_deref(),
        death.to_string(),
        body.as_ref().map(|body| Digest::of(body).to_string()),
        now,
    )];
    // An event about a dead event could die in its turn, without end.
    let announcement = (!matches!(own, Some(Message::Event { .. }))).then(|| Announcement {
        tenant,
        id: EventId::derived_from(&format!("{queue} {id}")),
        kind: EventKind::MessageDead,
        command: None,
        summary: Some(format!("message {id} on {queue} was given up, because {death}")),
    });
    batch.extend(announcement.as_ref().map(|announcement| announcement.insert(now)));
    services.db.batch(batch).await?;
    Announcement::send(services, announcement.as_slice()).await;

    let details =
        json!({ "queue": queue, "messageId": id, "subjectId": subject, "cause": death.to_string() });
    services.runtime.log(Level::Warn, "message.dead", details);
    Ok(())
}
