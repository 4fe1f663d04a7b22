//! Incidents: taking alerts in, answering them, and finding them.
//!
//! Intake only notes what was seen. The runner then makes one decision for each message, committed with
//! its receipt and its commands on the condition that the incident's version is unchanged. Whatever
//! changes the version also sends a message and sets `due_at`, so a dropped decision is made again.

mod answer;
mod consult;
mod decision;
mod intake;
mod stored;

use jiff::Timestamp;
use mnemose_domain::{
    act::Act,
    id::{IncidentId, TenantId},
    incident::Incident,
    message::Message,
    principal::Principal,
    text,
};

pub(crate) use self::{
    answer::advance,
    intake::{clear_orphans, note, note_and_wake},
};
pub use self::{
    intake::{Intake, MAX_OPEN, receive},
    stored::{find, list},
};
use crate::{
    Refusal, Services, Statement,
    database::sql,
    outbox::{self, STALLED_AFTER},
    transaction::Transaction,
};

pub(crate) const CLEARED: &str = "its alert has cleared";

/// Takes a person's word that the alert has cleared. If it fires again, that is a new incident.
pub async fn clear(
    services: &Services,
    by: &Principal,
    id: IncidentId,
    reason: Option<&str>,
) -> Result<Incident, Refusal> {
    text::REASON.check(reason.unwrap_or_default())?;
    if find(&*services.db, by.tenant, id).await?.cleared_at.is_none() {
        let mut transaction = Transaction::by(services, by);
        let now = transaction.now;
        transaction.refuse_if(has_cleared(by.tenant, id), Refusal::Conflict(CLEARED.into()));
        transaction.write(sql!(
            "UPDATE incidents SET cleared_at = ?3 WHERE tenant_id = ?1 AND id = ?2",
            by.tenant,
            id,
            now
        ));
        transaction.write(stir(by.tenant, id, now));
        transaction.record(by.tenant, &Act::ClearIncident { incident: id, reason });
        transaction.commit().await?;
        wake(services, by.tenant, &[id]).await;
    }
    find(&*services.db, by.tenant, id).await
}

/// An SQL condition.
pub(crate) fn has_cleared(tenant: TenantId, id: IncidentId) -> Statement {
    sql!(
        "EXISTS (SELECT 1 FROM incidents WHERE tenant_id = ?1 AND id = ?2 AND cleared_at IS NOT NULL)",
        tenant,
        id
    )
}

/// Notes that there is something new to decide on.
pub(crate) fn stir(tenant: TenantId, id: IncidentId, now: Timestamp) -> Statement {
    sql!(
        "UPDATE incidents SET version = version + 1, due_at = ?3, resends = 0 WHERE tenant_id = ?1 AND id = ?2 AND closed_at IS NULL",
        tenant,
        id,
        now + STALLED_AFTER,
    )
}

pub(crate) async fn wake(services: &Services, tenant_id: TenantId, ids: &[IncidentId]) {
    let messages: Vec<_> = ids.iter().map(|&id| Message::Incident { tenant_id, id }).collect();
    outbox::send(services, &*services.commands, &messages).await;
}
