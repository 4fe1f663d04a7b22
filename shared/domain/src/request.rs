//! What a principal asks for, before the catalog has been consulted.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    source::Source,
    text::{self, InvalidText},
};

pub const MAX_INPUT_BYTES: usize = 16 * 1024;
pub const MAX_INPUT_DEPTH: usize = 16;
/// Beyond this, JSON's numbers lose digits in most parsers and in the canonical form of a receipt.
pub const MAX_EXACT_INTEGER: u64 = (1 << 53) - 1;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Request {
    pub operation: String,
    #[serde(default)]
    pub input: Map<String, Value>,
    pub target: Option<String>,
    pub reason: Option<String>,
    /// Makes a repeat of this request, by the same principal, give the same command.
    pub idempotency_key: Option<String>,
    /// Stops after the preview.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes it a dry run whose findings are kept as each server's drift.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub audit: bool,
    /// Only Mnemose itself sets this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidRequest {
    #[error(transparent)]
    Text(#[from] InvalidText),
    /// An unset shell variable must not make unrelated requests into one.
    #[error("the idempotency key is empty; give a unique one, or none")]
    EmptyKey,
    #[error("the input is larger than the limit of {MAX_INPUT_BYTES} bytes")]
    TooLarge,
    #[error("the input is nested deeper than the limit of {MAX_INPUT_DEPTH} levels")]
    TooDeep,
    #[error(
        "the input holds a number beyond ±{MAX_EXACT_INTEGER}, which JSON cannot keep exact; send it as a string"
    )]
    Inexact,
}

impl Request {
    /// Checks all that does not depend on the operation.
    pub fn check(&self) -> Result<(), InvalidRequest> {
        text::OPERATION.check(&self.operation)?;
        self.target.as_deref().map(|target| text::TARGET.check(target)).transpose()?;
        self.reason.as_deref().map(|reason| text::REASON.check(reason)).transpose()?;
        match self.idempotency_key.as_deref() {
            Some("") => return Err(InvalidRequest::EmptyKey),
            Some(key) => text::IDEMPOTENCY_KEY.check(key)?,
            None => {}
        }
        let input = Value::Object(self.input.clone());
        check_input(&input, MAX_INPUT_DEPTH)?;
        if input.to_string().len() > MAX_INPUT_BYTES { Err(InvalidRequest::TooLarge) } else { Ok(()) }
    }
}

pub fn is_exact(number: &serde_json::Number) -> bool {
    number.as_f64().is_some_and(|number| number.abs() <= MAX_EXACT_INTEGER as f64)
}

fn check_input(value: &Value, levels: usize) -> Result<(), InvalidRequest> {
    let below = || levels.checked_sub(1).ok_or(InvalidRequest::TooDeep);
    match value {
        Value::Number(number) if !is_exact(number) => Err(InvalidRequest::Inexact),
        Value::String(text) if text.contains('\0') => Err(InvalidText::Nul { field: "input" }.into()),
        Value::Array(items) => items.iter().try_for_each(|item| check_input(item, below()?)),
        Value::Object(fields) => fields.values().try_for_each(|field| check_input(field, below()?)),
        _ => Ok(()),
    }
}
