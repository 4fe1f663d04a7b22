//! A call's arguments. Each error names the argument, and says what it must be.

use mnemose_store::Refusal;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

pub(super) struct Arguments<'a> {
    given: Map<String, Value>,
    schema: &'a Value,
}

/// The schema of a tool that takes these arguments and no others.
pub(super) fn schema(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

impl<'a> Arguments<'a> {
    /// An argument that the tool does not know is refused, or a misspelt `dryRun` would ask for a real one.
    pub fn new(given: Map<String, Value>, schema: &'a Value) -> Result<Self, Refusal> {
        let properties = &schema["properties"];
        let Some(stray) = given.keys().find(|name| properties.get(name).is_none()) else {
            return Ok(Self { given, schema });
        };
        let known: Vec<_> =
            properties.as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
        Err(Refusal::Invalid(if properties["input"]["properties"].get(stray).is_some() {
            format!("`{stray}` belongs inside the object `input`")
        } else {
            format!("there is no argument `{stray}`; this tool takes {}", known.join(", "))
        }))
    }

    /// Null counts as left out, since some models must fill in every argument.
    pub fn optional<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Refusal> {
        let value = self.given.get(name).cloned().unwrap_or_default();
        serde_json::from_value(value).map_err(|_| self.fault(name, "is not valid"))
    }

    pub fn required<T: DeserializeOwned>(&self, name: &str) -> Result<T, Refusal> {
        self.optional(name)?.ok_or_else(|| self.fault(name, "is missing"))
    }

    /// Text that must say something.
    pub fn prose(&self, name: &str) -> Result<String, Refusal> {
        let text: String = self.required(name)?;
        if text.trim().is_empty() { Err(self.fault(name, "is blank")) } else { Ok(text) }
    }

    /// From 1 to `most`.
    pub fn count(&self, name: &str, default: u8, most: u8) -> Result<u8, Refusal> {
        let count = self.optional(name)?.unwrap_or(default);
        if (1..=most).contains(&count) { Ok(count) } else { Err(self.fault(name, "is out of range")) }
    }

    fn fault(&self, name: &str, what: &str) -> Refusal {
        Refusal::Invalid(format!("`{name}` {what}; its schema is {}", self.schema["properties"][name]))
    }
}
