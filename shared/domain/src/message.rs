//! Queue messages. Mnemose's own only name a row and wake a consumer, which then acts on what the
//! database says, so they may be lost, repeated or overtaken. A producer's holds a request, which
//! passes the same gate as any other.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    id::{CommandId, EventId, IncidentId, ScheduleId, TenantId},
    request::Request,
    token::{Token, TokenHash},
};

const FORMAT: u64 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Message {
    Command { tenant_id: TenantId, id: CommandId },
    Event { tenant_id: TenantId, id: EventId },
    Incident { tenant_id: TenantId, id: IncidentId },
    Schedule { tenant_id: TenantId, id: ScheduleId },
}

/// Whatever can arrive on a queue.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Arrival {
    Own(Message),
    Produced { token: TokenHash, request: Request },
}

/// These never quote the message, which may hold a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum MalformedMessage {
    #[error("it is not JSON text")]
    NotJson,
    #[error("its format is not {FORMAT}")]
    UnknownFormat,
    #[error("it lacks a valid kind, tenantId or id")]
    WrongShape,
    #[error("it lacks a well-formed token")]
    NoToken,
    #[error("it lacks an idempotencyKey")]
    NoKey,
    #[error("it lacks an operation, or has a field that is unknown or of the wrong type")]
    WrongRequest,
}

impl Message {
    pub fn tenant(self) -> TenantId {
        let (Self::Command { tenant_id, .. }
        | Self::Event { tenant_id, .. }
        | Self::Incident { tenant_id, .. }
        | Self::Schedule { tenant_id, .. }) = self;
        tenant_id
    }

    pub fn encode(self) -> String {
        let mut message = json!(self);
        message["format"] = FORMAT.into();
        message.to_string()
    }
}

impl Arrival {
    pub fn decode(text: &str) -> Result<Self, MalformedMessage> {
        let message: Value = serde_json::from_str(text).map_err(|_| MalformedMessage::NotJson)?;
        if message["format"] != FORMAT {
            return Err(MalformedMessage::UnknownFormat);
        }
        match message {
            Value::Object(mut fields) if message["kind"] == "request" => {
                let [token, ..] = ["token", "format", "kind"].map(|name| fields.remove(name));
                let token = token.and_then(|token| token.as_str()?.parse::<Token>().ok());
                let token = token.ok_or(MalformedMessage::NoToken)?.hash();
                let request = Request::deserialize(fields).ok().filter(|request| request.source.is_none());
                let request = request.ok_or(MalformedMessage::WrongRequest)?;
                // A queue delivers at least once.
                request.idempotency_key.as_ref().ok_or(MalformedMessage::NoKey)?;
                Ok(Self::Produced { token, request })
            }
            _ => Message::deserialize(message).map(Self::Own).map_err(|_| MalformedMessage::WrongShape),
        }
    }
}
