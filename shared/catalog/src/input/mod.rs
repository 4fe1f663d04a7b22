//! The JSON Schema of an operation's input.
//!
//! These are the keywords of draft 2020-12 that describe a form. Any other is refused, where a
//! general validator would ignore it, so a misspelt bound cannot go unnoticed. Such a validator
//! would also add a megabyte to two Workers, and need more CPU time to start than the free plan
//! gives a request.

mod check;
mod pattern;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Number, Value, json};

/// A JSON Schema (draft 2020-12), with these keywords only.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct InputSchema {
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    /// Filled in for a property of the input itself that a request leaves out.
    #[serde(skip_serializing_if = "Option::is_none")]
    default: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    examples: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    r#type: Option<Types>,
    #[serde(skip_serializing_if = "Option::is_none")]
    r#enum: Option<Vec<Value>>,
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    r#const: Option<Value>,

    #[serde(skip_serializing_if = "Option::is_none")]
    minimum: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    maximum: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exclusive_minimum: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exclusive_maximum: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    min_length: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_length: Option<usize>,
    /// A regular expression without look-around or back-references. Anchor it with `^` and `$`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pattern: Option<String>,

    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Box<Self>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    min_items: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_items: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unique_items: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    properties: Option<BTreeMap<String, Self>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    required: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_properties: Option<Others>,

    #[serde(skip_serializing_if = "Option::is_none")]
    all_of: Option<Vec<Self>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    any_of: Option<Vec<Self>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    one_of: Option<Vec<Self>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not: Option<Box<Self>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "a type is object, array, string, integer, number, boolean or null, or a list of them"
)]
enum Types {
    One(Type),
    Any(Vec<Type>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Type {
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
    Null,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`additionalProperties` is true, false or a schema with known keywords")]
enum Others {
    Allowed(bool),
    Like(Box<InputSchema>),
}

type Verdict = Result<(), String>;

impl InputSchema {
    /// As a general validator must be given it to reach the same verdicts.
    pub fn to_json(&self) -> Value {
        json!(self.for_whole_input())
    }

    /// Fills in the defaults, and checks the result.
    pub(crate) fn complete(&self, input: &Map<String, Value>) -> Result<Map<String, Value>, String> {
        let defaults =
            self.properties().filter_map(|(name, schema)| Some((name.clone(), schema.default.clone()?)));
        let input = defaults.chain(input.clone()).collect();
        self.validate(&input).map(|()| input)
    }

    /// The error names a place and a rule, and never quotes a value.
    pub(crate) fn validate(&self, input: &Map<String, Value>) -> Verdict {
        self.for_whole_input().check(&input.clone().into(), "the input")
    }

    pub(crate) fn declares(&self, name: &str) -> bool {
        self.properties().any(|(known, _)| known == name)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.properties().map(|(name, _)| name.as_str())
    }

    /// Those that are required, and have no default.
    pub(crate) fn needed(&self) -> impl Iterator<Item = &str> {
        let has_default =
            |name: &str| self.properties().any(|(known, schema)| known == name && schema.default.is_some());
        self.required.iter().flatten().map(String::as_str).filter(move |name| !has_default(name))
    }

    pub(crate) fn takes_text(&self, name: &str) -> bool {
        let types = self
            .properties()
            .find(|(known, _)| *known == name)
            .and_then(|(_, schema)| schema.r#type.as_ref());
        types.is_none_or(|types| types.all().contains(&Type::String))
    }

    /// Whether it takes no other properties than those that it lists.
    pub(crate) fn is_closed(&self) -> bool {
        matches!(self.additional_properties, None | Some(Others::Allowed(false)))
    }

    /// What is wrong with the schema itself, by the keys that lead there.
    pub(crate) fn faults(&self) -> Vec<(Vec<String>, String)> {
        let mut faults = Vec::new();
        if self.r#type.as_ref().is_some_and(|types| types.all() != [Type::Object]) {
            faults.push((vec!["type".into()], "an input is an object; describe its `properties`".into()));
        }
        self.for_whole_input().find_faults(&[], &mut faults);
        faults
    }

    fn for_whole_input(&self) -> Self {
        let others = self.additional_properties.clone().or(Some(Others::Allowed(false)));
        Self { r#type: Some(Types::One(Type::Object)), additional_properties: others, ..self.clone() }
    }

    fn find_faults(&self, path: &[String], faults: &mut Vec<(Vec<String>, String)>) {
        let below = |keys: &[&str]| {
            path.iter().cloned().chain(keys.iter().map(|&key| key.into())).collect::<Vec<_>>()
        };
        if let Some(Err(cause)) = self.pattern.as_deref().map(pattern::compile) {
            faults.push((below(&["pattern"]), cause));
        } else if let Some(Err(cause)) =
            self.default.as_ref().map(|default| self.check(default, "the default"))
        {
            faults.push((below(&["default"]), cause));
        }
        let is_closed = self.additional_properties == Some(Others::Allowed(false));
        for name in self.required.iter().flatten().filter(|name| is_closed && !self.declares(name)) {
            faults.push((below(&["required"]), format!("`properties` has no {name:?}")));
        }

        for (name, schema) in self.properties() {
            schema.find_faults(&below(&["properties", name]), faults);
        }
        for (key, schema) in [
            ("items", self.items.as_deref()),
            ("not", self.not.as_deref()),
            ("additionalProperties", self.others()),
        ] {
            schema.inspect(|schema| schema.find_faults(&below(&[key]), faults));
        }
        for (key, schemas) in [("allOf", &self.all_of), ("anyOf", &self.any_of), ("oneOf", &self.one_of)] {
            for (index, schema) in schemas.iter().flatten().enumerate() {
                schema.find_faults(&below(&[key, &index.to_string()]), faults);
            }
        }
    }

    fn properties(&self) -> impl Iterator<Item = (&String, &Self)> {
        self.properties.iter().flatten()
    }

    fn others(&self) -> Option<&Self> {
        if let Some(Others::Like(schema)) = &self.additional_properties { Some(schema) } else { None }
    }
}

impl Types {
    fn all(&self) -> &[Type] {
        match self {
            Self::One(kind) => std::slice::from_ref(kind),
            Self::Any(kinds) => kinds,
        }
    }
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}
