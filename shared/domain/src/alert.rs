//! Alerts, and the webhook bodies that carry them. All of their text may be hostile.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{digest::Digest, text};

pub const MAX_BODY_BYTES: usize = 1024 * 1024;
/// Of different alerts in one body.
pub const MAX_ALERTS: usize = 1000;
/// Of an alert's labels, and again of its annotations.
const MAX_FIELDS_BYTES: usize = 4 * 1024;
const MAX_ANNOTATION_CHARS: usize = 500;
const MAX_NAME_CHARS: usize = 100;

pub type Fields = BTreeMap<String, String>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alert {
    pub sender: Sender,
    pub labels: Fields,
    pub annotations: Fields,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sender {
    Alertmanager,
    Grafana,
    HealthCheck,
    Audit,
}

/// A word that an alert is firing, or has cleared.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signal {
    /// The same for the same labels from the same kind of sender.
    pub fingerprint: Digest,
    pub alert: Alert,
    pub is_firing: bool,
    /// When this spell of it began, by the sender's clock. It tells a late word from a new one.
    pub starts_at: Option<Timestamp>,
    pub copies: u32,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MalformedAlerts {
    #[error(
        "the body is larger than the limit of {MAX_BODY_BYTES} bytes; set `max_alerts`, or group by more labels"
    )]
    TooLarge,
    #[error("the body holds more than the limit of {MAX_ALERTS} different alerts; group by more labels")]
    TooMany,
    #[error("the body is not an alerting webhook's JSON: {0}")]
    Shape(String),
    #[error("an alert has no labels, so it cannot be told from another")]
    Unlabelled,
}

/// Grafana's body is Alertmanager's with more fields.
#[derive(Deserialize)]
struct Body {
    alerts: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    status: Status,
    labels: Fields,
    annotations: Option<Fields>,
    starts_at: Option<Timestamp>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Status {
    Firing,
    Resolved,
}

impl Alert {
    pub fn name(&self) -> String {
        text::cut(self.labels.get("alertname").map_or("unnamed", String::as_str), MAX_NAME_CHARS)
    }
}

impl Signal {
    /// Too much text is no reason to lose an alert. An annotation is cut, but a label is left out whole,
    /// since a part of one could name something else.
    pub fn new(sender: Sender, labels: Fields, annotations: Fields, is_firing: bool) -> Self {
        let fingerprint = Digest::of_json(&json!([sender, labels]));
        let annotations =
            annotations.into_iter().map(|(name, value)| (name, text::cut(&value, MAX_ANNOTATION_CHARS)));
        let alert = Alert { sender, labels: bounded(labels.into_iter()), annotations: bounded(annotations) };
        Self { fingerprint, alert, is_firing, starts_at: None, copies: 1 }
    }

    /// One for each different alert in the body. Its latest spell counts, and a spell's end is final.
    pub fn all_in(sender: Sender, body: &[u8]) -> Result<Vec<Self>, MalformedAlerts> {
        if body.len() > MAX_BODY_BYTES {
            return Err(MalformedAlerts::TooLarge);
        }
        let Body { alerts } = serde_json::from_slice(body)
            .map_err(|cause| MalformedAlerts::Shape(text::cut(&cause.to_string(), MAX_ANNOTATION_CHARS)))?;
        let mut latest = BTreeMap::<Fields, (u32, Entry)>::new();
        for entry in alerts {
            let order = |entry: &Entry| (entry.starts_at, entry.status == Status::Resolved);
            match latest.get_mut(&entry.labels) {
                _ if entry.labels.is_empty() => return Err(MalformedAlerts::Unlabelled),
                Some((copies, kept)) => {
                    *copies += 1;
                    if order(&entry) > order(kept) {
                        *kept = entry;
                    }
                }
                None => drop(latest.insert(entry.labels.clone(), (1, entry))),
            }
            if latest.len() > MAX_ALERTS {
                return Err(MalformedAlerts::TooMany);
            }
        }
        let signal = |(copies, Entry { status, labels, annotations, starts_at })| Self {
            starts_at,
            copies,
            ..Self::new(sender, labels, annotations.unwrap_or_default(), status == Status::Firing)
        };
        Ok(latest.into_values().map(signal).collect())
    }
}

/// The shortest that fit.
fn bounded(fields: impl Iterator<Item = (String, String)>) -> Fields {
    let size = |(name, value): &(String, String)| name.len() + value.len();
    let mut fields: Vec<_> =
        fields.filter(|(name, value)| !name.contains('\0') && !value.contains('\0')).collect();
    fields.sort_by_key(size);
    let mut total = 0;
    let fits = |field: &_| {
        total += size(field);
        total <= MAX_FIELDS_BYTES
    };
    fields.into_iter().take_while(fits).collect()
}
