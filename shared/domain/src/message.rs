//! Queue messages. One only names a row and wakes a consumer, which then acts on what the database
//! says. So a message may be lost, repeated or overtaken.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::id::{CommandId, EventId, TenantId};

const FORMAT: u64 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Message {
    Command { tenant_id: TenantId, id: CommandId },
    Event { tenant_id: TenantId, id: EventId },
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
}

impl Message {
    pub fn encode(self) -> String {
        let mut message = json!(self);
        message["format"] = FORMAT.into();
        message.to_string()
    }

    pub fn decode(text: &str) -> Result<Self, MalformedMessage> {
        let message: Value = serde_json::from_str(text).map_err(|_| MalformedMessage::NotJson)?;
        if message["format"] != FORMAT {
            return Err(MalformedMessage::UnknownFormat);
        }
        Self::deserialize(message).map_err(|_| MalformedMessage::WrongShape)
    }
}
