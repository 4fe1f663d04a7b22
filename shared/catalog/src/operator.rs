//! How alerts are answered. The doc comments here are the descriptions in the published schemas.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::SignedDuration;
use mnemose_domain::{alert::Alert, request::Request, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Catalog, Values, resource::Duration};

/// Also of an alert that no rule matches.
pub const COOL_DOWN: SignedDuration = SignedDuration::from_mins(15);
pub const CLEAR_WITHIN: SignedDuration = SignedDuration::from_mins(10);
pub(crate) const MAX_DIAGNOSIS_CHARS: usize = 2000;

/// What to look at when an alert fires, and what to propose. Its text may hold `{{ alert.labels.NAME }}`
/// and `{{ alert.annotations.NAME }}`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AlertRule {
    /// What receipts call it.
    pub name: String,
    /// A note for readers.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// The labels that an alert must have. Of several rules, the one that names the most is used.
    pub r#match: BTreeMap<String, String>,
    /// The target of each step that takes one and names none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The reads that come first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Step>,
    /// What the alert means, for the approver.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<String>,
    /// The change to propose. Without one, the model is asked, or else a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Step>,
    /// The least time between two answers to the same alert; 15 minutes if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cool_down: Option<Duration>,
    /// How long the alert may outlast a verified remedy before a person is told; 10 minutes if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clear_within: Option<Duration>,
}

/// One request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// An operation of the catalog.
    pub operation: String,
    /// The rule's if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The operation's input.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub input: Map<String, Value>,
}

/// A language model behind an OpenAI-compatible endpoint, which is asked where no rule names a remedy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Model {
    /// What the catalog calls it.
    pub name: String,
    /// A note for readers.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// The origin that is sent each alert with its evidence. Its headers carry the key.
    pub origin: String,
    /// The path of its chat completions.
    #[serde(default = "chat_completions")]
    pub path: String,
    /// The endpoint's name for the model, with which its proposals are labelled.
    pub model: String,
    /// The most calls for one incident. An answer that is not valid takes another.
    #[serde(default = "steps")]
    #[schemars(range(min = 1, max = 10))]
    pub steps: u32,
    /// The most calls in any 24 hours.
    #[serde(default = "calls_per_day")]
    #[schemars(range(min = 1, max = 1000))]
    pub calls_per_day: u32,
}

fn chat_completions() -> String {
    "/v1/chat/completions".into()
}

fn steps() -> u32 {
    3
}

fn calls_per_day() -> u32 {
    50
}

impl Catalog {
    pub fn rule(&self, name: &str) -> Option<&AlertRule> {
        self.alert_rules.iter().find(|rule| rule.name == name)
    }

    pub fn rule_for(&self, alert: &Alert) -> Option<&AlertRule> {
        let matches = |rule: &&AlertRule| {
            rule.r#match.iter().all(|(name, value)| alert.labels.get(name) == Some(value))
        };
        self.alert_rules.iter().filter(matches).min_by_key(|rule| (Reverse(rule.r#match.len()), &rule.name))
    }
}

impl AlertRule {
    /// The error names what the alert lacks.
    pub fn request(&self, step: &Step, alert: &Alert, catalog: &Catalog) -> Result<Request, String> {
        let values = values(alert);
        let takes_target =
            catalog.operation(&step.operation).is_some_and(|operation| !operation.targets.is_empty());
        let target = step.target.as_deref().or(self.target.as_deref().filter(|_| takes_target));
        Ok(Request {
            operation: step.operation.clone(),
            input: values.fields(&step.input)?,
            target: target.map(|template| values.text(&template.into())).transpose()?.flatten(),
            ..Request::default()
        })
    }

    /// A diagnosis that cannot be filled in is no reason to withhold the remedy.
    pub fn diagnose(&self, alert: &Alert) -> String {
        let own = self.diagnosis.as_deref().and_then(|template| values(alert).text(&template.into()).ok()?);
        text::cut(
            &own.unwrap_or_else(|| format!("The alert {} is firing", alert.name())),
            MAX_DIAGNOSIS_CHARS,
        )
    }
}

fn values(alert: &Alert) -> Values {
    Values::default().with("alert", json!(alert))
}
