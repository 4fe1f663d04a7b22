//! Tells a tenant's webhooks of whatever needs a person.
//!
//! This runs only after the event's cause is committed, and in the gateway, so it can never hold up
//! a command. A receiver's failure is no failure of the message: the event stays in the outbox.

mod backlog;
mod post;

use mnemose_domain::{
    id::{EventId, TenantId},
    notice::{Notice, Topic},
    principal::Principal,
    webhook::WebhookKey,
};
use serde_json::json;

pub use self::{backlog::TRIED_FOR, post::Outcome};
use crate::{Level, Services, StoreError, catalogs, commands::stored, events::EventKind};

pub fn key(services: &Services, tenant: TenantId) -> Result<WebhookKey, StoreError> {
    Ok(WebhookKey::of_tenant(&services.install_key()?, tenant))
}

/// Posts to each notification now, and never again.
pub async fn test(services: &Services, by: &Principal) -> Result<Vec<Outcome>, StoreError> {
    let catalog = catalogs::load(&*services.db, by.tenant).await?.catalog;
    let notice = Notice { tenant: by.tenant, topic: Topic::Test(&by.name), at: services.runtime.now() };
    post::to_each(services, &catalog, services.new_id(), &notice).await
}

/// Takes at most six statements and five requests, by which `wrangler/gateway.json` sizes its batches.
pub(crate) async fn notify(services: &Services, tenant: TenantId, id: EventId) -> Result<(), StoreError> {
    let Some(event) = backlog::lease(services, tenant, id).await? else { return Ok(()) };
    let mut catalog = catalogs::load(&*services.db, tenant).await?.catalog;
    catalog.notifications.retain(|notification| event.is_owed_to(&notification.name));

    let command = match event.command_id.filter(|_| !catalog.notifications.is_empty()) {
        Some(command) => stored::load(&*services.db, tenant, command).await?,
        None => None,
    };
    let summary = event.summary.as_deref();
    let topic = match event.kind {
        EventKind::CountersignatureNeeded => summary.map(Topic::Countersignature),
        EventKind::MessageDead => summary.map(Topic::DeadLetter),
        EventKind::IncidentNeedsPerson => summary.map(|summary| Topic::Incident(id.cast(), summary)),
        kind => command.as_ref().and_then(|command| kind.topic(command)),
    };

    let mut untold = Vec::new();
    if let Some(topic) = topic.filter(|topic| topic.needs_a_person(services.runtime.now())) {
        let notice = Notice { tenant, topic, at: event.created_at };
        for Outcome { name, failure } in post::to_each(services, &catalog, id, &notice).await? {
            let details =
                json!({ "tenantId": tenant, "eventId": id, "notification": name, "cause": failure });
            if failure.is_some() {
                services.runtime.log(Level::Warn, "notification.failed", details);
                untold.push(name);
            } else {
                services.runtime.log(Level::Info, "notification.sent", details);
            }
        }
    }
    backlog::settle(services, &event, &untold).await
}
