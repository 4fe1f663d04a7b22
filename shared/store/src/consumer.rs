//! Handles queue messages one by one, so that a bad one never holds up its batch.

use mnemose_domain::{
    digest::Digest,
    message::{MalformedMessage, Message},
    system,
};
use serde_json::json;

use crate::{Level, Services, StoreError, commands, database::sql, events, runner};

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
    /// `None` if the message is not text.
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
        let message = delivery.body.as_deref().ok_or(MalformedMessage::NotJson).and_then(Message::decode);
        let death = match (self, message) {
            (Self::Commands, Ok(Message::Command { tenant_id, id })) => {
                match commands::load(&*services.db, tenant_id, id).await? {
                    Some(command) => return runner::run(services, command).await,
                    None => Death::UnknownSubject,
                }
            }
            (Self::Events, Ok(Message::Event { tenant_id, id })) => {
                if events::deliver(services, tenant_id, id).await? {
                    return Ok(());
                }
                Death::UnknownSubject
            }
            (Self::Commands | Self::Events, Ok(_)) => Death::WrongQueue,
            (Self::DeadLetters, Ok(_)) => Death::RetriesExhausted,
            (_, Err(malformed)) => Death::Malformed(malformed),
        };
        record(services, delivery, message.ok(), &death).await
    }
}

/// Only the message has died. What it names is still due, and remains the sweep's to send again.
async fn record(
    services: &Services,
    delivery: &Delivery,
    message: Option<Message>,
    death: &Death,
) -> Result<(), StoreError> {
    let (tenant, subject) = match message {
        Some(Message::Command { tenant_id, id }) => (tenant_id, Some(id.to_string())),
        Some(Message::Event { tenant_id, id }) => (tenant_id, Some(id.to_string())),
        None => (system::TENANT, None),
    };
    let insert = sql!(
        "INSERT INTO dead_letters (tenant_id, queue, message_id, subject_id, cause, body_digest, recorded_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO NOTHING",
        tenant,
        delivery.queue.as_str(),
        delivery.id.as_str(),
        subject.as_deref(),
        death.to_string(),
        delivery.body.as_ref().map(|body| Digest::of(body).to_string()),
        services.runtime.now(),
    );
    services.db.batch(vec![insert]).await?;
    let details = json!({
        "queue": delivery.queue,
        "messageId": delivery.id,
        "subjectId": subject,
        "cause": death.to_string(),
    });
    services.runtime.log(Level::Warn, "message.dead", details);
    Ok(())
}
