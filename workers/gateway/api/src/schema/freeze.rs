//! The freeze switch.

use async_graphql::{Context, Object, Result};
use mnemose_domain::text;
use mnemose_store::freeze;

use crate::{call::resolve, error::bad_input};

#[derive(Default)]
pub(crate) struct FreezeMutation;

#[Object]
impl FreezeMutation {
    /// Freezes or unfreezes the caller's tenant, and gives the switch as it now stands. Reads still
    /// run in a frozen tenant.
    async fn set_frozen(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Whether changes are to be stopped.")] frozen: bool,
        #[graphql(desc = "Why, for the record. Up to 2,000 characters.")] reason: Option<String>,
    ) -> Result<bool> {
        text::REASON.check(reason.as_deref().unwrap_or_default()).map_err(bad_input)?;
        resolve(context, async |call| {
            freeze::set(&call.services, call.principal()?, frozen, reason).await?;
            Ok(frozen)
        })
        .await
    }
}
