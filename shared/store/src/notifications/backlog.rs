//! The events that receivers have yet to get.
//!
//! If the sweep sent each of them again and again, one receiver that is down would use up a day's
//! queue operations. So for each receiver one event stays due, and tries it with the sweep's
//! back-off. The others wait with no due time. When the due one is done it wakes the newest of them,
//! which wakes the next, until one fails and stays due in its turn.

use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{
    id::{CommandId, EventId, TenantId},
    message::Message,
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    Level, Services, StoreError,
    database::{query, sql},
    events::EventKind,
    outbox::{self, STALLED_AFTER},
    row,
};

/// An event that is older than this is not tried again.
pub const TRIED_FOR: SignedDuration = SignedDuration::from_hours(24);
/// Well above a post's time limit.
const LEASE: SignedDuration = SignedDuration::from_secs(30);

#[derive(Deserialize)]
pub(super) struct Leased {
    tenant_id: TenantId,
    id: EventId,
    pub kind: EventKind,
    pub command_id: Option<CommandId>,
    pub summary: Option<String>,
    #[serde(with = "row::millisecond::required")]
    pub created_at: Timestamp,
    /// `None` before the first try.
    #[serde(deserialize_with = "row::json_column")]
    untold: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Woken {
    id: EventId,
}

impl Leased {
    pub fn is_owed_to(&self, notification: &str) -> bool {
        self.untold.as_ref().is_none_or(|names| names.iter().any(|name| name == notification))
    }
}

/// Gives the event unless another consumer is posting it. If this one dies, it is due when the
/// lease ends.
pub(super) async fn lease(
    services: &Services,
    tenant: TenantId,
    id: EventId,
) -> Result<Option<Leased>, StoreError> {
    let now = services.runtime.now();
    let update = sql!(
        "UPDATE events SET leased_until = ?4, due_at = max(coalesce(due_at, 0), ?4)
         WHERE tenant_id = ?1 AND id = ?2 AND notifying AND coalesce(leased_until, 0) <= ?3
         RETURNING tenant_id, id, kind, command_id, summary, created_at, coalesce(untold, 'null') AS untold",
        tenant,
        id,
        now,
        now + LEASE,
    );
    let [rows] = query(&*services.db, [update]).await?;
    row::first(rows)
}

/// Ends a try, which failed for the notifications in `untold`.
pub(super) async fn settle(services: &Services, event: &Leased, untold: &[String]) -> Result<(), StoreError> {
    let (tenant_id, now) = (event.tenant_id, services.runtime.now());
    let is_young = event.created_at > now - TRIED_FOR;
    let mut batch = vec![sql!(
        format!(
            "UPDATE events SET leased_until = NULL, untold = ?3, notifying = ?3 IS NOT NULL,
               due_at = iif(?4 AND {}, due_at, NULL)
             WHERE tenant_id = ?1 AND id = ?2",
            has_a_name_that_no_other_tries("?3")
        ),
        tenant_id,
        event.id,
        (!untold.is_empty()).then(|| json!(untold)),
        is_young,
    )];
    // Others can be waiting only behind an event that has failed before.
    if event.untold.is_some() {
        batch.push(sql!(
            format!(
                "UPDATE events SET due_at = ?4, resends = 0 WHERE rowid = (
                   SELECT rowid FROM events waiting
                   WHERE tenant_id = ?1 AND untold IS NOT NULL AND due_at IS NULL AND created_at > ?3 AND {}
                   ORDER BY created_at DESC LIMIT 1)
                 RETURNING id",
                has_a_name_that_no_other_tries("waiting.untold")
            ),
            tenant_id,
            None::<EventId>,
            now - TRIED_FOR,
            now + STALLED_AFTER,
        ));
    }
    let woken = services.db.batch(batch).await?.pop().unwrap_or_default();
    if let Some(Woken { id }) = row::first(woken)? {
        outbox::send(services, &*services.events, &[Message::Event { tenant_id, id }]).await;
    }
    if !is_young && !untold.is_empty() {
        let details = json!({ "tenantId": tenant_id, "eventId": event.id, "notifications": untold });
        services.runtime.log(Level::Error, "notification.abandoned", details);
    }
    Ok(())
}

/// An SQL condition on `names`, a JSON array. The first two parameters are the tenant and an event
/// that does not count.
fn has_a_name_that_no_other_tries(names: &str) -> String {
    format!(
        "EXISTS (SELECT 1 FROM json_each({names}) owed WHERE NOT EXISTS (
           SELECT 1 FROM events other, json_each(other.untold) tried
           WHERE other.tenant_id = ?1 AND other.untold IS NOT NULL AND other.due_at IS NOT NULL AND other.id IS NOT ?2
             AND tried.value = owed.value))"
    )
}
