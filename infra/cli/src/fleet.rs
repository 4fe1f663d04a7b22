//! Servers and executors, as the API gives them.

use jiff::Timestamp;
use miette::Result;
use mnemose_client::ClientError;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::Api;

#[derive(Serialize, Deserialize)]
pub struct Server {
    pub name: String,
    pub fleet: String,
    pub environment: String,
    pub groups: Vec<String>,
    pub vars: Value,
    pub readings: Vec<Reading>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reading {
    pub operation: String,
    pub status: Status,
    pub observed_at: Timestamp,
    pub command_id: String,
    pub data: Value,
    pub cause: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    Read,
    InSync,
    Drifted,
    Unknown,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Executor {
    pub id: String,
    pub name: String,
    pub online: bool,
    pub last_seen_at: Timestamp,
    pub version: String,
    pub ansible_version: String,
    pub public_key: String,
}

pub async fn servers(api: &mut Api) -> Result<Vec<Server>> {
    let fields =
        "name fleet environment groups vars readings { operation status observedAt commandId data cause }";
    Ok(serde_json::from_value(api.list("servers", fields).await?.into()).map_err(ClientError::Unexpected)?)
}

pub async fn executors(api: &mut Api) -> Result<Vec<Executor>> {
    let fields = "id name online lastSeenAt version ansibleVersion publicKey";
    Ok(serde_json::from_value(api.list("executors", fields).await?.into())
        .map_err(ClientError::Unexpected)?)
}
