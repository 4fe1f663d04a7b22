//! The webhooks that are told of whatever needs a person. The catalog declares them.

use async_graphql::{Context, Object, Result, SimpleObject};
use mnemose_store::notifications;

use crate::call::resolve;

#[derive(Default)]
pub(crate) struct NotificationQuery;

#[Object]
impl NotificationQuery {
    /// The secret with which a receiver checks this tenant's notifications, as Standard Webhooks writes one.
    async fn notification_key(&self, context: &Context<'_>) -> Result<String> {
        resolve(context, async |call| {
            Ok(notifications::key(&call.services, call.principal()?.tenant)?.expose())
        })
        .await
    }
}

#[derive(Default)]
pub(crate) struct NotificationMutation;

#[Object]
impl NotificationMutation {
    /// Posts a test to each of the catalog's notifications, once, and tells how each fared.
    async fn test_notifications(&self, context: &Context<'_>) -> Result<Vec<NotificationTest>> {
        resolve(context, async |call| {
            let outcomes = notifications::test(&call.services, call.principal()?).await?;
            Ok(outcomes.into_iter().map(Into::into).collect())
        })
        .await
    }
}

/// How a test post fared.
#[derive(SimpleObject)]
struct NotificationTest {
    /// The notification's name in the catalog.
    name: String,
    /// Whether the receiver answered with a status from 200 to 299.
    delivered: bool,
    /// Why not; null if it did.
    failure: Option<String>,
}

impl From<notifications::Outcome> for NotificationTest {
    fn from(notifications::Outcome { name, failure }: notifications::Outcome) -> Self {
        Self { name, delivered: failure.is_none(), failure }
    }
}
