//! The switch that stops all changes in a tenant.

use mnemose_domain::{
    principal::Principal,
    receipt::{Act, Receipt},
};

use crate::{Services, StoreError, change::insert_receipt, database::sql};

/// Throws the switch, and leaves a receipt even if it already stood that way.
pub async fn set(
    services: &Services,
    by: &Principal,
    frozen: bool,
    reason: Option<String>,
) -> Result<(), StoreError> {
    let act = if frozen { Act::Freeze { reason } } else { Act::Unfreeze { reason } };
    let receipt = Receipt::of_act(by.tenant, Some(by.id), &act, services.runtime.now());
    let update = sql!("UPDATE tenants SET frozen = ?2 WHERE id = ?1", by.tenant, frozen);
    services.db.batch(vec![update, insert_receipt(&receipt)?]).await?;
    Ok(())
}
