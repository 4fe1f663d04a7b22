//! Schedules and health checks, each beside what last came of it.

use async_graphql::{Context, ID, Object, Result, SimpleObject};
use mnemose_store::triggers::{self, Health};

use super::date_time::DateTime;
use crate::call::act;

#[derive(Default)]
pub(crate) struct TriggerQuery;

#[Object]
impl TriggerQuery {
    /// The declared schedules. There are at most 100.
    async fn schedules(&self, context: &Context<'_>) -> Result<Vec<Schedule>> {
        act(context, async |services, by| {
            let schedules =
                triggers::turns(&*services.db, by.tenant).await?.into_iter().map(|(schedule, turns)| {
                    Schedule {
                        name: schedule.name,
                        cron: schedule.cron,
                        time_zone: schedule.time_zone,
                        operation: schedule.operation,
                        audit: schedule.audit,
                        next_at: turns.next_at.map(DateTime),
                        last_command_id: turns.command_id.map(Into::into),
                        skipped_because: turns.skipped_because,
                    }
                });
            Ok(schedules.collect::<Vec<_>>())
        })
        .await
    }

    /// The declared health checks. There are at most 20.
    async fn health_checks(&self, context: &Context<'_>) -> Result<Vec<HealthCheck>> {
        act(context, async |services, by| {
            let checks = triggers::health(&*services.db, by.tenant).await?.into_iter().map(
                |Health { name, url, latest }| HealthCheck {
                    name,
                    url,
                    checked_at: latest.as_ref().map(|probe| DateTime(probe.at)),
                    failures: latest.as_ref().map_or(0, |probe| probe.failures),
                    cause: latest.and_then(|probe| probe.cause),
                },
            );
            Ok(checks.collect::<Vec<_>>())
        })
        .await
    }
}

/// Requests an operation at set times.
#[derive(SimpleObject)]
struct Schedule {
    /// Its name.
    name: String,
    /// The minute, hour, day, month and weekday.
    cron: String,
    /// That of those times.
    time_zone: String,
    /// What it requests.
    operation: String,
    /// Whether it only audits for drift.
    audit: bool,
    /// Its next turn.
    next_at: Option<DateTime>,
    /// The command that it last requested.
    last_command_id: Option<ID>,
    /// Why its latest turn requested nothing.
    skipped_because: Option<String>,
}

/// A GET that is sent every minute.
#[derive(SimpleObject)]
struct HealthCheck {
    /// Its name.
    name: String,
    /// What it asks for.
    url: String,
    /// When it last did; null if it never has.
    checked_at: Option<DateTime>,
    /// How many have failed in a row.
    failures: u32,
    /// Why the latest failed.
    cause: Option<String>,
}
