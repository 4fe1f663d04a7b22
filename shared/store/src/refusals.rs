//! Receipts for what was tried and turned down.

use mnemose_domain::{act::Act, principal::Principal, receipt::Receipt};

use crate::{Services, StoreError, change::insert_receipt};

pub async fn record(services: &Services, by: &Principal, refusal: &Act<'_>) -> Result<(), StoreError> {
    let receipt = Receipt::of_act(by.tenant, Some(by.actor()), refusal, services.runtime.now());
    Ok(services.db.batch(vec![insert_receipt(&receipt)]).await.map(drop)?)
}
