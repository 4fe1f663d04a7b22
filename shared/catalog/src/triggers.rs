//! What the cron does unasked. The doc comments here are the descriptions in the published schemas.

use std::collections::BTreeMap;

use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule, Seconds, Year},
};
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use mnemose_domain::{
    alert::{Sender, Signal},
    request::Request,
    source::Source,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Catalog,
    http::{Call, Expect},
};

/// Requests an operation at set times. It passes the gate like any other request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Schedule {
    /// What receipts call it.
    pub name: String,
    /// A note for readers, and the reason of its requests.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// The minute, hour, day, month and weekday, such as `"30 2 * * *"`.
    pub cron: String,
    /// Such as `Europe/Berlin`.
    #[serde(default = "utc")]
    pub time_zone: String,
    /// An operation of the catalog.
    pub operation: String,
    /// The operation's target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The operation's input.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub input: Map<String, Value>,
    /// Only runs its playbook in check mode, and raises the alert `Drift` for each server that would change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub audit: bool,
}

/// A GET that is sent every minute, and raises the alert `HealthCheckFailed`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HealthCheck {
    /// The alert's label `check`.
    pub name: String,
    /// A note for readers.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// The origin to ask.
    pub origin: String,
    /// Such as `/health`.
    pub path: String,
    /// What the reply must be; any 2xx if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Expect>,
    /// How many must fail in a row before the alert fires.
    #[serde(default = "failures")]
    #[schemars(range(min = 1, max = 60))]
    pub failures: u32,
    /// More labels for the alert.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unhealthy {
    #[error("{0}")]
    Failed(String),
    #[error("it could not be sent: {0}")]
    Unsent(String),
}

fn utc() -> String {
    "UTC".into()
}

fn failures() -> u32 {
    2
}

impl Catalog {
    pub fn schedule(&self, name: &str) -> Option<&Schedule> {
        self.schedules.iter().find(|schedule| schedule.name == name)
    }
}

impl Schedule {
    /// On the first day that it has any, and counted no further than `limit`.
    pub(crate) fn turns_a_day(&self, limit: usize) -> usize {
        let Some(first) = self.next_after(Timestamp::UNIX_EPOCH) else { return 0 };
        let turns = std::iter::successors(Some(first), |time| self.next_after(*time));
        turns
            .take_while(|time| time.duration_since(first) < SignedDuration::from_hours(24))
            .take(limit)
            .count()
    }

    /// A time that the clocks skip comes just after the gap, and one that they repeat comes once.
    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let local = time.to_zoned_datetime(self.zone().ok()?);
        Some(self.pattern().ok()?.find_next_occurrence(&local, false).ok()?.timestamp())
    }

    pub fn request(&self) -> Request {
        let reason = if self.description.is_empty() { "It is scheduled" } else { &self.description };
        Request {
            operation: self.operation.clone(),
            input: self.input.clone(),
            target: self.target.clone(),
            reason: Some(reason.into()),
            dry_run: self.audit,
            audit: self.audit,
            source: Some(Source::Schedule { name: self.name.clone() }),
            idempotency_key: None,
        }
    }

    pub(crate) fn pattern(&self) -> Result<Cron, String> {
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .fixed_time_rule(FixedTimeRule::NoWildcard);
        parser
            .build()
            .parse(&self.cron)
            .map_err(|cause| format!("it is five fields, such as \"30 2 * * *\": {cause}"))
    }

    pub(crate) fn zone(&self) -> Result<TimeZone, &'static str> {
        let zone = TimeZone::get(&self.time_zone).ok().filter(|zone| !zone.is_unknown());
        zone.ok_or("a time zone is named as in the IANA database, such as Europe/Berlin")
    }
}

impl HealthCheck {
    pub fn call(&self) -> Call {
        Call { expect: self.expect.clone(), ..Call::get(&self.path) }
    }

    /// A check that was not sent says nothing of the service, and so must not set off its remedy.
    pub fn signals(&self, verdict: &Result<(), Unhealthy>) -> Vec<Signal> {
        let signal = |name: &str, cause: Option<&String>| {
            let mut labels = self.labels.clone();
            labels.extend([("alertname".into(), name.into()), ("check".into(), self.name.clone())]);
            let annotations = cause.map(|cause| ("summary".into(), cause.clone())).into_iter().collect();
            Signal::new(Sender::HealthCheck, labels, annotations, cause.is_some())
        };
        match verdict {
            Ok(()) => vec![signal("HealthCheckFailed", None), signal("HealthCheckUnsent", None)],
            Err(Unhealthy::Failed(cause)) => {
                vec![signal("HealthCheckFailed", Some(cause)), signal("HealthCheckUnsent", None)]
            }
            Err(Unhealthy::Unsent(cause)) => vec![signal("HealthCheckUnsent", Some(cause))],
        }
    }
}
