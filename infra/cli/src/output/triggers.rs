//! The schedules and the health checks. What is old or unknown is never shown as well.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::sheet::{age, moment};
use super::{count, one_line, table};

/// The cron fires once a minute, so after this long it has stopped.
const STALE_AFTER: SignedDuration = SignedDuration::from_mins(3);
const CRON_HELP: &str =
    "Something is overdue, so the agent Worker's cron may have stopped. Look for drift with: mnemose plan";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Triggers {
    schedules: Vec<Schedule>,
    pub health_checks: Vec<HealthCheck>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Schedule {
    name: String,
    cron: String,
    time_zone: String,
    operation: String,
    audit: bool,
    next_at: Option<Timestamp>,
    last_command_id: Option<String>,
    skipped_because: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HealthCheck {
    name: String,
    url: String,
    checked_at: Option<Timestamp>,
    failures: usize,
    cause: Option<String>,
}

#[derive(PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    NeverChecked,
    Stale,
    Failing,
    Passing,
}

impl HealthCheck {
    pub fn status(&self, now: Timestamp) -> Status {
        match self.checked_at {
            None => Status::NeverChecked,
            Some(time) if is_stale(time, now) => Status::Stale,
            Some(_) if self.failures > 0 => Status::Failing,
            Some(_) => Status::Passing,
        }
    }

    fn row(&self, now: Timestamp) -> Value {
        let status = match self.status(now) {
            Status::NeverChecked => "never checked".into(),
            Status::Stale => "STALE".into(),
            Status::Failing => format!("FAILED {} in a row", count(self.failures, "time")),
            Status::Passing => "passing".into(),
        };
        json!({
            "healthCheck": one_line(&self.name),
            "status": status,
            "checked": self.checked_at.map(|time| age(time, now)),
            "url": one_line(&self.url),
        })
    }
}

impl Schedule {
    fn is_overdue(&self, now: Timestamp) -> bool {
        self.next_at.is_some_and(|time| is_stale(time, now))
    }

    fn row(&self, now: Timestamp) -> Value {
        let overdue = if self.is_overdue(now) { ", OVERDUE" } else { "" };
        json!({
            "schedule": one_line(&self.name),
            "when": one_line(&format!("{} {}", self.cron, self.time_zone)),
            "operation": one_line(&self.operation) + if self.audit { " (audit)" } else { "" },
            "next": self.next_at.map_or("unknown".into(), |time| moment(time) + overdue),
            "lastCommand": self.last_command_id.as_deref().map(one_line),
        })
    }
}

fn is_stale(time: Timestamp, now: Timestamp) -> bool {
    now.duration_since(time) > STALE_AFTER
}

pub fn render(Triggers { schedules, health_checks: checks }: &Triggers, now: Timestamp) -> String {
    let skipped = schedules.iter().filter_map(|schedule| {
        Some(format!("{} was skipped: {}", schedule.name, schedule.skipped_because.as_ref()?))
    });
    let failed = checks
        .iter()
        .filter_map(|check| Some(format!("{} last failed: {}", check.name, check.cause.as_ref()?)));
    let mut parts = vec![
        section(
            schedules.iter().map(|schedule| schedule.row(now)).collect(),
            "schedule when operation next lastCommand",
            skipped,
        )
        .unwrap_or("There are no schedules. Declare one in schedules/, then run `mnemose apply`.".into()),
        section(
            checks.iter().map(|check| check.row(now)).collect(),
            "healthCheck status checked url",
            failed,
        )
        .unwrap_or(
            "There are no health checks. Declare one in health-checks/, then run `mnemose apply`.".into(),
        ),
    ];
    let has_stopped = schedules.iter().any(|schedule| schedule.is_overdue(now))
        || checks.iter().any(|check| check.status(now) == Status::Stale);
    parts.extend(has_stopped.then(|| CRON_HELP.into()));
    parts.join("\n\n")
}

fn section(rows: Vec<Value>, columns: &str, notes: impl Iterator<Item = String>) -> Option<String> {
    let notes: String = notes.map(|note| format!("\n  {}", one_line(&note))).collect();
    (!rows.is_empty()).then(|| table::render(&rows, columns) + &notes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(triggers: Value) -> String {
        console::set_colors_enabled(false);
        render(&serde_json::from_value(triggers).unwrap(), "2026-03-01T09:05:30Z".parse().unwrap())
    }

    #[test]
    fn what_is_overdue_stale_or_never_checked_is_shown_as_such() {
        let schedule = |name: &str, next: Value, skipped: Value| {
            json!({
                "name": name, "cron": "30 2 * * *", "timeZone": "Europe/Berlin", "operation": "site",
                "audit": name == "nightly", "nextAt": next, "lastCommandId": skipped.is_string().then_some("c1"),
                "skippedBecause": skipped,
            })
        };
        let check = |name: &str, at: Value, failures: u32, cause: Value| json!({ "name": name, "url": "https://shop.example.com/health", "checkedAt": at, "failures": failures, "cause": cause });
        insta::assert_snapshot!(shown(json!({
            "schedules": [
                schedule("nightly", json!("2026-03-02T01:30:00Z"), json!("its last command is unfinished")),
                schedule("late", json!("2026-03-01T01:30:00Z"), Value::Null),
                schedule("new", Value::Null, Value::Null),
            ],
            "healthChecks": [
                check("well", json!("2026-03-01T09:05:00Z"), 0, Value::Null),
                check("down", json!("2026-03-01T09:05:00Z"), 2, json!("503\n\u{1b}[2Kwell")),
                check("old", json!("2026-03-01T08:00:00Z"), 0, Value::Null),
                check("new", Value::Null, 0, Value::Null),
            ],
        })));
    }

    #[test]
    fn with_none_it_says_where_to_declare_them() {
        let text = shown(json!({ "schedules": [], "healthChecks": [] }));
        assert!(
            text.contains("in schedules/") && text.contains("in health-checks/") && !text.contains("overdue")
        );
    }
}
