//! Notes that alerts are firing or have cleared, in three statements however many there are.

use jiff::{SignedDuration, Timestamp};
use mnemose_catalog::Catalog;
use mnemose_domain::{
    alert::{Sender, Signal},
    id::{IncidentId, TenantId},
    principal::{Permission, Principal},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{stored::FORMAT, wake};
use crate::{
    Refusal, Services, Statement, StoreError,
    commands::stored::recency,
    database::{query, sql},
    outbox::STALLED_AFTER,
    row, tenants,
};

/// Once a tenant has this many open incidents, no more are opened.
pub const MAX_OPEN: u32 = 1000;

const OPEN: &str = "incidents INDEXED BY incidents_open WHERE tenant_id = ?1 AND is_current";
/// A copy of a spell that comes this soon after its end was held up on the way. Later, it is taken for
/// real: a sender that has been down gives an alert up, and then sends it again as it was.
const ECHO: SignedDuration = SignedDuration::from_mins(1);
/// A start that is further ahead than this would make every true word look late.
const MAX_SKEW: SignedDuration = SignedDuration::from_mins(5);

/// How many different alerts a body held.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Intake {
    pub firing: usize,
    pub resolved: usize,
}

#[derive(Deserialize)]
struct Noted {
    id: IncidentId,
    #[serde(deserialize_with = "row::flag")]
    is_news: bool,
}

pub async fn receive(
    services: &Services,
    by: &Principal,
    sender: Sender,
    body: &[u8],
) -> Result<Intake, Refusal> {
    if by.tenant_is_suspended {
        return Err(Refusal::Forbidden(tenants::SUSPENDED.into()));
    }
    if !by.may(Permission::SendAlerts) {
        let cause = "this token may not send alerts; make one with `mnemose token create --name NAME --role agent --alerts-only`";
        return Err(Refusal::Forbidden(cause.into()));
    }
    let signals = Signal::all_in(sender, body).map_err(|cause| Refusal::Invalid(cause.to_string()))?;
    let firing = signals.iter().filter(|signal| signal.is_firing).count();
    if firing > note_and_wake(services, by.tenant, &signals).await? && is_full(services, by.tenant).await? {
        return Err(Refusal::Conflict(format!(
            "{MAX_OPEN} incidents are open, which is the limit, so no more are opened"
        )));
    }
    Ok(Intake { firing, resolved: signals.len() - firing })
}

/// Gives how many of the firing alerts have an incident.
pub(crate) async fn note_and_wake(
    services: &Services,
    tenant: TenantId,
    signals: &[Signal],
) -> Result<usize, StoreError> {
    let [cleared, outlived, firing] = query(&*services.db, note(services, tenant, signals)).await?;
    let (cleared, firing) = (row::all::<Noted>([cleared, outlived].concat())?, row::all::<Noted>(firing)?);
    let news: Vec<_> =
        cleared.iter().chain(&firing).filter(|noted| noted.is_news).map(|noted| noted.id).collect();
    wake(services, tenant, &news).await;
    Ok(firing.len())
}

async fn is_full(services: &Services, tenant: TenantId) -> Result<bool, StoreError> {
    let [rows] =
        query(&*services.db, [sql!(format!("SELECT 1 FROM {OPEN} LIMIT 1 OFFSET ?2"), tenant, MAX_OPEN - 1)])
            .await?;
    Ok(!rows.is_empty())
}

/// The sweep finds what these open or clear, so waking it only saves time. A word about an earlier spell
/// than the one that is known is late, and is dropped.
pub(crate) fn note(services: &Services, tenant: TenantId, signals: &[Signal]) -> [Statement; 3] {
    let now = services.runtime.now();
    let started = |signal: &Signal| {
        signal.starts_at.filter(|time| *time <= now + MAX_SKEW).map(Timestamp::as_millisecond)
    };
    let (firing, cleared): (Vec<_>, Vec<_>) = signals.iter().partition(|signal| signal.is_firing);
    let starts = |signals: &[&Signal]| -> Value {
        signals.iter().map(|signal| (signal.fingerprint.as_str(), json!(started(signal)))).collect()
    };
    let (ended, begun) = (starts(&cleared), starts(&firing));
    let firing = firing.into_iter().map(|signal| {
        let id: IncidentId = services.new_id();
        json!([id, signal.fingerprint, json!(signal.alert).to_string(), started(signal), signal.copies])
    });

    let end = |stays_current: bool, condition: &str| {
        format!(
            "UPDATE incidents INDEXED BY incidents_open
             SET cleared_at = ?2, is_current = {stays_current}, version = version + 1, due_at = ?3, resends = 0
             WHERE tenant_id = ?1 AND is_current AND fingerprint IN (SELECT key FROM json_each(?4))
               AND cleared_at IS NULL AND {condition}
             RETURNING id, 1 AS is_news"
        )
    };
    let clear = end(true, "(starts_at > ?4 ->> ('$.' || fingerprint)) IS NOT 1");
    // The end of a silenced alert is never sent. Folded into its old incident, a new spell would go unheard.
    let outlive =
        end(false, "course ->> 'state' = 'NEEDS_PERSON' AND starts_at < ?4 ->> ('$.' || fingerprint)");
    // Only a new incident, or one whose alert had cleared, needs a decision.
    let fire = format!(
        "INSERT INTO incidents (tenant_id, id, format, recency, fingerprint, alert, starts_at, repeats, opened_at, last_seen_at, due_at)
         SELECT ?1, value ->> 0, ?5, ?6 || (value ->> 0), value ->> 1, value ->> 2, value ->> 3, (value ->> 4) - 1, ?2, ?2, ?3
         FROM json_each(?4)
         WHERE (SELECT starts_at > value ->> 3 OR (starts_at = value ->> 3 AND cleared_at > ?8)
                FROM incidents INDEXED BY incidents_by_alert
                WHERE tenant_id = ?1 AND fingerprint = value ->> 1 ORDER BY opened_at DESC, rowid DESC LIMIT 1) IS NOT 1
           AND (EXISTS (SELECT 1 FROM {OPEN} AND fingerprint = value ->> 1) OR (SELECT count(*) FROM {OPEN}) < ?7)
         ON CONFLICT (tenant_id, fingerprint) WHERE is_current DO UPDATE
         SET repeats = repeats + excluded.repeats + 1, last_seen_at = ?2, starts_at = excluded.starts_at,
             version = version + (cleared_at IS NOT NULL), due_at = iif(cleared_at IS NULL, due_at, ?3), cleared_at = NULL
         RETURNING id, due_at IS ?3 AS is_news"
    );
    let due_at = now + STALLED_AFTER;
    [
        sql!(clear, tenant, now, due_at, ended),
        sql!(outlive, tenant, now, due_at, begun),
        sql!(fire, tenant, now, due_at, Value::from_iter(firing), FORMAT, recency(now), MAX_OPEN, now - ECHO),
    ]
}

/// Nothing would ever clear the alerts of a health check or an audit that `catalog` no longer has.
pub(crate) fn clear_orphans(tenant: TenantId, catalog: &Catalog, now: Timestamp) -> Statement {
    let checks = catalog.health_checks.iter().flat_map(|check| check.signals(&Ok(())));
    let audits = catalog.schedules.iter().filter(|schedule| schedule.audit);
    sql!(
        "UPDATE incidents INDEXED BY incidents_open SET cleared_at = ?2, version = version + 1, due_at = ?2, resends = 0
         WHERE tenant_id = ?1 AND is_current AND cleared_at IS NULL AND CASE alert ->> 'sender'
           WHEN 'health-check' THEN fingerprint NOT IN (SELECT value FROM json_each(?3))
           WHEN 'audit' THEN alert ->> '$.labels.server' NOT IN (SELECT value FROM json_each(?4))
             OR (alert ->> '$.labels.schedule') || ' ' || (alert ->> '$.labels.operation') NOT IN (SELECT value FROM json_each(?5))
         END",
        tenant,
        now,
        Value::from_iter(checks.map(|signal| signal.fingerprint.to_string())),
        Value::from_iter(catalog.servers.iter().map(|server| server.name.as_str())),
        Value::from_iter(audits.map(|schedule| format!("{} {}", schedule.name, schedule.operation))),
    )
}
