//! Deployments as the API gives them.

use jiff::Timestamp;
use miette::Result;
use mnemose_catalog::hosting::Deployment as Record;
use mnemose_client::ClientError;
use mnemose_domain::executor::SECRET_ORIGIN;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::api::Api;

const FIELDS: &str =
    "name description domain stage since isProvisioned releases retainedUntil branch pullRequest
    instances { server standing reportedAt release differences }";
const DETAILS: &str =
    "text record possibleActions logLinks { title url } logLinksHint instances { modules { name version } }";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Stage {
    Planned,
    Live,
    Suspended,
    Decommissioned,
}

/// A record that has been approved.
#[derive(Deserialize)]
pub struct Intent {
    pub record: Record,
    pub text: String,
    pub stage: Stage,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Deployment {
    pub name: String,
    pub description: String,
    pub domain: Option<String>,
    pub stage: Stage,
    pub since: Timestamp,
    pub is_provisioned: bool,
    /// The first is the current one.
    pub releases: Vec<String>,
    pub retained_until: Option<Timestamp>,
    pub branch: Option<String>,
    pub pull_request: Option<String>,
    pub instances: Vec<Instance>,
    /// This and what follows come only from [`find`].
    #[serde(default)]
    pub text: String,
    #[serde(default)]
    pub log_links: Vec<LogLink>,
    pub log_links_hint: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Instance {
    pub server: String,
    pub standing: Standing,
    pub reported_at: Option<Timestamp>,
    pub release: Option<String>,
    pub differences: Vec<String>,
    pub modules: Option<Vec<Module>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Standing {
    NotReported,
    Stale,
    Current,
}

#[derive(Deserialize)]
pub struct Module {
    pub name: String,
    pub version: Option<String>,
}

#[derive(Deserialize)]
pub struct LogLink {
    pub title: String,
    pub url: String,
}

#[derive(Deserialize)]
pub struct Disagreement {
    pub module: String,
    pub sightings: Vec<Sighting>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sighting {
    pub version: Option<String>,
    pub deployment: String,
    pub server: String,
    pub reported_at: Timestamp,
    pub is_stale: bool,
}

#[derive(Deserialize)]
pub struct LogLine {
    pub at: Timestamp,
    pub server: String,
    pub component: String,
    pub text: String,
}

pub fn parse<T: DeserializeOwned>(answer: &Value) -> Result<T> {
    Ok(T::deserialize(answer).map_err(ClientError::Unexpected)?)
}

pub async fn intents(api: &mut Api) -> Result<Vec<Intent>> {
    parse(&api.list("deployments", "record text stage").await?.into())
}

pub async fn list(api: &mut Api) -> Result<Value> {
    Ok(api.list("deployments", FIELDS).await?.into())
}

pub async fn find(api: &mut Api, id: &str) -> Result<Value> {
    let query = format!("query($id: String!) {{ deployment(name: $id) {{ {FIELDS} {DETAILS} }} }}");
    api.call(&query, json!({ "id": id })).await
}

/// In the form of the catalog's own.
pub fn secret_uses(record: &Record) -> impl Iterator<Item = (&str, String)> {
    record.secrets.values().map(|name| (name.as_str(), SECRET_ORIGIN.into()))
}
