//! Keeps schedules. The sweep sends a message for each that is due. A turn's command and the time of the
//! next turn are one batch, so a turn is taken once.

use jiff::{SignedDuration, Timestamp};
use mnemose_catalog::{Catalog, triggers::Schedule};
use mnemose_domain::{
    act::Act,
    id::{CommandId, ScheduleId, TenantId},
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Database, Refusal, Services, Statement, StoreError, catalogs,
    commands::own::Requests,
    database::{query, sql},
    hosting, row, tenants,
    transaction::Transaction,
};

/// What was meant for the night must not run at noon after an outage.
const MAX_DELAY: SignedDuration = SignedDuration::from_mins(30);

const SELECT: &str = "SELECT name, next_at, command_id, skipped_because,
        EXISTS (SELECT 1 FROM commands WHERE tenant_id = ?1 AND id = s.command_id AND finished_at IS NULL) AS is_busy,
        (SELECT status <> 'ACTIVE' FROM tenants WHERE id = ?1) AS is_suspended
    FROM schedules s WHERE tenant_id = ?1";

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Turns {
    name: String,
    #[serde(with = "row::millisecond::optional")]
    pub next_at: Option<Timestamp>,
    /// The latest.
    pub command_id: Option<CommandId>,
    /// Set if the latest turn made no command.
    pub skipped_because: Option<String>,
    #[serde(deserialize_with = "row::flag")]
    is_busy: bool,
    #[serde(deserialize_with = "row::flag")]
    is_suspended: bool,
}

/// By name.
pub async fn turns(db: &dyn Database, tenant: TenantId) -> Result<Vec<(Schedule, Turns)>, StoreError> {
    let catalog = catalogs::load(db, tenant).await?.catalog;
    let [rows] = query(db, [sql!(format!("{SELECT} ORDER BY name"), tenant)]).await?;
    Ok(row::all::<Turns>(rows)?
        .into_iter()
        .filter_map(|turns| Some((catalog.schedule(&turns.name)?.clone(), turns)))
        .collect())
}

pub(crate) async fn fire(services: &Services, tenant: TenantId, id: ScheduleId) -> Result<(), StoreError> {
    let [rows] = query(&*services.db, [sql!(format!("{SELECT} AND id = ?2"), tenant, id)]).await?;
    let applied = catalogs::load(&*services.db, tenant).await?;
    let mut transaction = Transaction::new(services);
    let now = transaction.now;
    let Some((turns, due_at, schedule)) = row::first::<Turns>(rows)?.and_then(|turns| {
        let (due_at, schedule) =
            (turns.next_at.filter(|time| *time <= now)?, applied.catalog.schedule(&turns.name)?);
        Some((turns, due_at, schedule))
    }) else {
        return Ok(());
    };

    let taken = "NOT EXISTS (SELECT 1 FROM schedules WHERE tenant_id = ?1 AND id = ?2 AND next_at = ?3)";
    transaction.refuse_if(sql!(taken, tenant, id, due_at), Refusal::Conflict("the turn is taken".into()));
    let mut requests = Requests::new(services, tenant, &applied.catalog)?;
    // After an outage, the latest turn may be recent though the first that was missed is not.
    let is_recent = schedule.next_after(now - MAX_DELAY).is_some_and(|time| time <= now);
    let outcome = match turns {
        Turns { is_suspended: true, .. } => Err(tenants::SUSPENDED.into()),
        Turns { is_busy: true, .. } => Err("its last command has not finished".into()),
        _ if !is_recent => Err(format!("it was due at {due_at}, too long ago")),
        _ => {
            let request = schedule.request();
            let situation = hosting::situation(services, tenant, &request).await?;
            requests.add_in(&situation, &mut transaction, request, None)
        }
    };
    // Once for each cause, or a command that waits a day for approval could fill the record.
    if let Some(cause) = outcome.as_ref().err().filter(|cause| turns.skipped_because.as_ref() != Some(cause))
    {
        transaction.record(tenant, &Act::SkipSchedule { name: &schedule.name, cause });
    }
    transaction.write(sql!(
        "UPDATE schedules SET next_at = ?3, due_at = ?3, resends = 0, command_id = coalesce(?4, command_id), skipped_because = ?5
         WHERE tenant_id = ?1 AND id = ?2",
        tenant,
        id,
        schedule.next_after(now),
        outcome.clone().ok(),
        outcome.err(),
    ));
    if transaction.commit_unless_refused().await? {
        requests.send().await;
    }
    Ok(())
}

/// A schedule whose times are unchanged keeps its next turn, even if that is due.
pub(super) fn follow(tenant: TenantId, catalog: &Catalog, now: Timestamp) -> [Statement; 2] {
    let rows = catalog.schedules.iter().map(|schedule| {
        let Schedule { name, cron, time_zone, .. } = schedule;
        let next_at = schedule.next_after(now).map(Timestamp::as_millisecond);
        json!([ScheduleId::derived_from(name), name, format!("{cron} {time_zone}"), next_at])
    });
    let rows = Value::from_iter(rows);
    [
        sql!("DELETE FROM schedules WHERE tenant_id = ?1 AND id NOT IN (SELECT value ->> 0 FROM json_each(?2))", tenant, rows.clone()),
        sql!(
            "INSERT INTO schedules (tenant_id, id, name, timing, next_at, due_at)
             SELECT ?1, value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 3 FROM json_each(?2) WHERE true
             ON CONFLICT DO UPDATE SET timing = excluded.timing, next_at = excluded.next_at, due_at = excluded.due_at, resends = 0
             WHERE timing <> excluded.timing",
            tenant,
            rows,
        ),
    ]
}
