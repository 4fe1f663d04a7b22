//! The operations that every tenant has.

use mnemose_domain::{system, terms::Risk};
use serde_json::json;

use crate::{InputSchema, hosting};

/// The environment of every feature flag, for policies.
pub const FLAG_ENVIRONMENT: &str = "mnemose";

pub const BUILTINS: [Builtin; 2] = [Builtin::SetFlag, Builtin::Ping];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    Ping,
    SetFlag,
}

/// Whether no declared operation may have this name.
pub fn is_reserved(name: &str) -> bool {
    Builtin::named(name).is_some() || hosting::Action::named(name).is_some() || name.starts_with("system.")
}

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        BUILTINS.into_iter().find(|builtin| builtin.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ping => system::PING,
            Self::SetFlag => "flag.set",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Ping => "Crosses both queues and the reports bucket, and changes nothing.",
            Self::SetFlag => "Turns one of the tenant's feature flags on or off.",
        }
    }

    pub fn risk(self) -> Risk {
        match self {
            Self::Ping => Risk::Read,
            Self::SetFlag => Risk::Mutating,
        }
    }

    pub fn input(self) -> InputSchema {
        let schema = match self {
            Self::Ping => json!({ "properties": { "nonce": { "type": "string", "maxLength": 128 } } }),
            Self::SetFlag => json!({
                "required": ["key", "enabled"],
                "properties": {
                    "key": { "type": "string", "maxLength": 64, "pattern": "^[a-z0-9][a-z0-9._-]*$" },
                    "enabled": { "type": "boolean" },
                },
            }),
        };
        // The default schema admits no input at all.
        serde_json::from_value(schema).unwrap_or_default()
    }
}
