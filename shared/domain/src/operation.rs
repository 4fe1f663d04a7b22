//! The catalog. An operation that is not declared here cannot be represented, let alone run.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::text;

const PING: &str = "system.ping";

/// A declared operation with its checked input.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Operation {
    /// Crosses both queues and the reports bucket, and changes nothing.
    Ping(Ping),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ping {
    #[serde(skip_serializing_if = "Option::is_none")]
    nonce: Option<String>,
}

/// What the lifecycle needs to know about an operation.
#[derive(Debug, Clone, Copy)]
pub struct Declaration {
    /// It changes nothing, so it needs no approval.
    pub read_only: bool,
    /// It may run again after an attempt whose outcome is unknown.
    pub idempotent: bool,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidOperation {
    #[error("the catalog declares no operation {0:?}; it has {PING}")]
    Undeclared(String),
    #[error("the input of {operation} is not valid: {cause}")]
    Input { operation: &'static str, cause: String },
}

impl Operation {
    pub fn parse(name: &str, input: Value) -> Result<Self, InvalidOperation> {
        match name {
            PING => Ping::parse(input)
                .map(Self::Ping)
                .map_err(|cause| InvalidOperation::Input { operation: PING, cause }),
            _ => Err(InvalidOperation::Undeclared(name.to_owned())),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Ping(_) => PING,
        }
    }

    pub fn input(&self) -> Value {
        match self {
            Self::Ping(ping) => json!(ping),
        }
    }

    pub fn declaration(&self) -> Declaration {
        match self {
            Self::Ping(_) => Declaration { read_only: true, idempotent: true },
        }
    }
}

impl Ping {
    fn parse(input: Value) -> Result<Self, String> {
        // serde would also take an array for a struct.
        if !input.is_object() {
            return Err("it must be a JSON object".into());
        }
        let ping = Self::deserialize(input).map_err(|error| error.to_string())?;
        if let Some(nonce) = &ping.nonce {
            text::NONCE.check(nonce).map_err(|error| error.to_string())?;
        }
        Ok(ping)
    }
}
