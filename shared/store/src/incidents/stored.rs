//! An incident as a row.

use jiff::Timestamp;
use mnemose_domain::{
    alert::Alert,
    id::{IncidentId, TenantId},
    incident::{Course, Incident, State},
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    Database, Page, Paging, Refusal, Statement, StoreError,
    database::{query, sql},
    row::{self, Millis},
};

pub(super) const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct Row {
    tenant_id: TenantId,
    id: IncidentId,
    format: u32,
    version: u32,
    alert: String,
    repeats: u32,
    opened_at: Millis,
    last_seen_at: Millis,
    cleared_at: Option<Millis>,
    closed_at: Option<Millis>,
    course: String,
}

pub async fn find(db: &dyn Database, tenant: TenantId, id: IncidentId) -> Result<Incident, Refusal> {
    load(db, tenant, id).await?.ok_or_else(|| Refusal::NotFound(format!("there is no incident {id}")))
}

/// Newest first.
pub async fn list(
    db: &dyn Database,
    tenant: TenantId,
    open: Option<bool>,
    paging: &Paging,
) -> Result<Page<Incident>, Refusal> {
    let (index, condition) = match open {
        Some(true) => ("INDEXED BY incidents_open", "AND is_current"),
        Some(false) => ("", "AND closed_at IS NOT NULL"),
        None => ("", ""),
    };
    let select =
        format!("SELECT *, recency AS sort_key FROM incidents {index} WHERE tenant_id = ?1 {condition}");
    let Page { items, end_cursor, has_more } =
        paging.read::<Row>(db, "incidents", sql!(select, tenant)).await?;
    Ok(Page {
        items: items.into_iter().map(Incident::try_from).collect::<Result<_, _>>()?,
        end_cursor,
        has_more,
    })
}

pub(super) async fn load(
    db: &dyn Database,
    tenant: TenantId,
    id: IncidentId,
) -> Result<Option<Incident>, StoreError> {
    let [rows] =
        query(db, [sql!("SELECT * FROM incidents WHERE tenant_id = ?1 AND id = ?2", tenant, id)]).await?;
    row::first::<Row>(rows)?.map(Incident::try_from).transpose()
}

/// Selects the `answered_at` of the latest incident of the same alert that was taken up.
pub(super) fn select_last_answer(incident: &Incident) -> Statement {
    sql!(
        "SELECT course ->> 'answeredAt' AS answered_at FROM incidents INDEXED BY incidents_by_alert
         WHERE tenant_id = ?1 AND fingerprint = (SELECT fingerprint FROM incidents WHERE tenant_id = ?1 AND id = ?2)
           AND course ->> 'answeredAt' IS NOT NULL
         ORDER BY opened_at DESC LIMIT 1",
        incident.tenant,
        incident.id,
    )
}

/// An SQL condition.
pub(super) fn has_changed(incident: &Incident) -> Statement {
    let condition = "EXISTS (SELECT 1 FROM incidents WHERE tenant_id = ?1 AND id = ?2 AND version <> ?3)";
    sql!(condition, incident.tenant, incident.id, incident.version)
}

pub(super) fn update(incident: &Incident, due_at: Option<Timestamp>, now: Timestamp) -> Statement {
    sql!(
        "UPDATE incidents SET course = ?3, closed_at = ?4, is_current = is_current AND ?4 IS NULL, due_at = ?5, version = version + 1, resends = 0
         WHERE tenant_id = ?1 AND id = ?2",
        incident.tenant,
        incident.id,
        json!(incident.course),
        (incident.course.state == State::Closed).then_some(now),
        due_at,
    )
}

/// Decides nothing, and so leaves the version alone.
pub(super) fn postpone(incident: &Incident, due_at: Option<Timestamp>) -> Statement {
    sql!(
        "UPDATE incidents SET due_at = ?4, resends = 0 WHERE tenant_id = ?1 AND id = ?2 AND version = ?3 AND due_at IS NOT ?4",
        incident.tenant,
        incident.id,
        incident.version,
        due_at,
    )
}

impl TryFrom<Row> for Incident {
    type Error = StoreError;

    fn try_from(row: Row) -> Result<Self, StoreError> {
        row::require_format(format_args!("incident {}", row.id), row.format, FORMAT)?;
        Ok(Self {
            tenant: row.tenant_id,
            id: row.id,
            version: row.version,
            alert: row::json::<Alert>(&row.alert)?,
            repeats: row.repeats,
            opened_at: row.opened_at.0,
            last_seen_at: row.last_seen_at.0,
            cleared_at: row.cleared_at.map(|Millis(time)| time),
            closed_at: row.closed_at.map(|Millis(time)| time),
            course: row::json::<Course>(&row.course)?,
        })
    }
}
