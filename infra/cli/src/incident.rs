//! Alerts and incidents as the API gives them, and what asked for a command.

use std::collections::BTreeMap;

use jiff::Timestamp;
use miette::Result;
use mnemose_client::ClientError;
use mnemose_domain::{incident::State, lifecycle};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::api::Api;
use crate::output::error::describe;

pub const FIELDS: &str = "id alert { name sender labels annotations } state firing repeats
    openedAt lastSeenAt clearedAt closedAt until rule model diagnosis cause evidenceIds remedyId";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Incident {
    pub id: String,
    pub alert: Alert,
    pub state: State,
    pub firing: bool,
    pub repeats: usize,
    pub opened_at: Timestamp,
    pub last_seen_at: Timestamp,
    pub cleared_at: Option<Timestamp>,
    pub closed_at: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub rule: Option<String>,
    /// Set if the diagnosis is a model's.
    pub model: Option<String>,
    pub diagnosis: Option<String>,
    pub cause: Option<String>,
    pub evidence_ids: Vec<String>,
    pub remedy_id: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Alert {
    pub name: String,
    pub sender: Sender,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Sender {
    Alertmanager,
    Grafana,
    HealthCheck,
    Audit,
}

/// What asked for a command, where that was not an ordinary request.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub kind: SourceKind,
    pub schedule: Option<String>,
    pub incident_id: Option<String>,
    pub alert: Option<Alert>,
    pub rule: Option<String>,
    pub model: Option<String>,
    pub evidence_ids: Vec<String>,
    /// Asked for apart, since it comes from the reports bucket.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Finding>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum SourceKind {
    Mcp,
    Schedule,
    Evidence,
    Remedy,
}

/// A read that was made for an incident.
#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    pub state: lifecycle::State,
    pub operation: String,
    pub target: Option<String>,
    pub input: Map<String, Value>,
    pub failure: Option<String>,
    #[serde(default)]
    pub evidence: Value,
    /// Why its evidence could not be fetched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
}

impl Finding {
    pub async fn find_all(api: &mut Api, ids: &[String]) -> Result<Vec<Self>> {
        let mut findings = Vec::new();
        for id in ids {
            let query = "query($id: ID!) { command(id: $id) { id state operation target input failure } }";
            let found = api.call(query, json!({ "id": id })).await?;
            let mut finding: Self = serde_json::from_value(found).map_err(ClientError::Unexpected)?;
            if finding.state == lifecycle::State::Verified {
                let query = "query($id: ID!) { command(id: $id) { evidence { digest document } } }";
                match api.call(query, json!({ "id": id })).await {
                    Ok(mut found) => finding.evidence = found["evidence"].take(),
                    Err(error) => finding.unreadable = Some(describe(&error)),
                }
            }
            findings.push(finding);
        }
        Ok(findings)
    }
}
