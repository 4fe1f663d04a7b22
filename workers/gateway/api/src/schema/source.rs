//! What made a request, and the alert behind it.

use async_graphql::{Enum, ID, SimpleObject};
use mnemose_domain::{alert, source};
use serde_json::{Value, json};

/// What made a request.
#[derive(SimpleObject)]
pub(super) struct Source {
    /// Which of the other fields are set follows from this.
    kind: SourceKind,
    /// The schedule's name.
    schedule: Option<String>,
    /// The incident that it is evidence or a remedy for.
    incident_id: Option<ID>,
    /// The alert that a remedy answers. The command's `reason` is the diagnosis.
    alert: Option<Alert>,
    /// The rule that matched the alert.
    rule: Option<String>,
    /// The model that chose the remedy and wrote the diagnosis. What it read may have misled it.
    model: Option<String>,
    /// The reads that a remedy rests on. There are at most 5.
    evidence_ids: Vec<ID>,
}

/// What can make a request.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
enum SourceKind {
    /// An MCP client, and so a machine, whoever's token it held.
    Mcp,
    /// A schedule.
    Schedule,
    /// The operator, to look into an alert.
    Evidence,
    /// The operator, to mend what an alert is about.
    Remedy,
}

impl From<source::Source> for Source {
    fn from(source: source::Source) -> Self {
        let incident_id = source.incident().map(Into::into);
        let bare = |kind| Self {
            kind,
            schedule: None,
            incident_id,
            alert: None,
            rule: None,
            model: None,
            evidence_ids: Vec::new(),
        };
        match source {
            source::Source::Mcp => bare(SourceKind::Mcp),
            source::Source::Schedule { name } => Self { schedule: Some(name), ..bare(SourceKind::Schedule) },
            source::Source::Evidence { .. } => bare(SourceKind::Evidence),
            source::Source::Remedy(grounding) => Self {
                alert: Some(grounding.alert.into()),
                rule: grounding.rule,
                model: grounding.model,
                evidence_ids: grounding.evidence.into_iter().map(Into::into).collect(),
                ..bare(SourceKind::Remedy)
            },
        }
    }
}

/// An alert as it first came. All of its text is its sender's.
#[derive(SimpleObject)]
pub(super) struct Alert {
    /// Its label `alertname`.
    name: String,
    /// Where it came from.
    sender: AlertSender,
    /// What tells it from other alerts.
    labels: Value,
    /// What its sender says about it.
    annotations: Value,
}

impl From<alert::Alert> for Alert {
    fn from(alert: alert::Alert) -> Self {
        Self {
            name: alert.name(),
            sender: alert.sender.into(),
            labels: json!(alert.labels),
            annotations: json!(alert.annotations),
        }
    }
}

/// Where an alert can come from.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "mnemose_domain::alert::Sender")]
enum AlertSender {
    /// `/webhooks/alertmanager`.
    Alertmanager,
    /// `/webhooks/grafana`.
    Grafana,
    /// A declared health check.
    HealthCheck,
    /// A scheduled drift audit.
    Audit,
}
