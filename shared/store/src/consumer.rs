//! Handles queue messages one by one, so that a bad one never holds up its batch.

use mnemose_domain::{
    id::TenantId,
    message::{Arrival, MalformedMessage, Message},
    principal::Role,
    request::Request,
    system,
    token::TokenHash,
};
use serde_json::json;

use crate::{
    Level, Refusal, Services, StoreError, commands, dead_letters, events, identity, incidents, runner,
    triggers,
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
            (Self::Commands, Ok(Own(Incident { tenant_id, id }))) => {
                (!incidents::advance(services, tenant_id, id).await?).then_some(Death::UnknownSubject)
            }
            (Self::Commands, Ok(Own(Schedule { tenant_id, id }))) => {
                return triggers::fire(services, tenant_id, id).await;
            }
            (Self::Events, Ok(Own(Event { tenant_id, id }))) => {
                (!events::deliver(services, tenant_id, id).await?).then_some(Death::UnknownSubject)
            }
            (Self::Commands, Ok(Produced { token, request })) => accept(services, &token, request).await?,
            // A producer's request exists nowhere else, so it is tried again from the dead letters.
            (Self::DeadLetters, Ok(Produced { token, request })) => {
                match accept(services, &token, request).await {
                    Err(StoreError::Unreadable(_)) => Some(Death::RetriesExhausted),
                    outcome => outcome?,
                }
            }
            (Self::Commands | Self::Events, Ok(_)) => Some(Death::WrongQueue),
            (Self::DeadLetters, Ok(_)) => Some(Death::RetriesExhausted),
            (_, Err(malformed)) => Some(Death::Malformed(malformed)),
        };
        match death {
            Some(death) => {
                dead_letters::record(services, death.tenant(own), delivery, own, &death.to_string()).await
            }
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

impl Death {
    /// Whose dead letter it is. Anyone who can send to a queue can name a tenant, so what cannot be
    /// traced to one is the system's.
    fn tenant(&self, own: Option<Message>) -> TenantId {
        match (self, own) {
            (Self::NotAnAgent(tenant) | Self::Refused(tenant, _), _) => *tenant,
            (Self::RetriesExhausted, Some(message)) => message.tenant(),
            _ => system::TENANT,
        }
    }
}
