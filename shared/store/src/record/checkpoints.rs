//! Reads how far a tenant's record is sealed.

use mnemose_domain::{
    id::TenantId,
    record::{Checkpoint, PublicKey, Signer},
};
use serde::Deserialize;

use super::{Order, search::FAR};
use crate::{
    Database, Page, Paging, Refusal, Services, StoreError,
    database::{query, sql},
    row,
};

const LIST: &str = "checkpoints";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Standing {
    pub tenant: TenantId,
    pub public_key: PublicKey,
    pub receipts: u32,
    pub latest: Option<Checkpoint>,
    /// Why the sealer refuses to go on.
    pub fault: Option<String>,
}

#[derive(Deserialize)]
struct Stored {
    #[serde(deserialize_with = "row::json_column")]
    document: Checkpoint,
}

#[derive(Default, Deserialize)]
struct Totals {
    receipts: Option<u32>,
    document: Option<String>,
    fault: Option<String>,
}

pub async fn standing(services: &Services, tenant: TenantId) -> Result<Standing, StoreError> {
    let select = sql!(
        "SELECT (SELECT max(number) FROM receipts WHERE tenant_id = ?1) AS receipts,
           (SELECT document FROM checkpoints WHERE tenant_id = ?1 ORDER BY number DESC LIMIT 1) AS document,
           (SELECT fault FROM unsealed WHERE tenant_id = ?1) AS fault",
        tenant
    );
    let [rows] = query(&*services.db, [select]).await?;
    let Totals { receipts, document, fault } = row::first(rows)?.unwrap_or_default();
    Ok(Standing {
        tenant,
        public_key: Signer::of(&services.install_key()?).public_key(),
        receipts: receipts.unwrap_or(0),
        latest: document.as_deref().map(row::json).transpose()?,
        fault,
    })
}

pub async fn checkpoints(
    db: &dyn Database,
    tenant: TenantId,
    order: Order,
    paging: &Paging,
) -> Result<Page<Checkpoint>, Refusal> {
    let (low, high) = order.narrow((0, FAR), paging.position(LIST, |key| key.parse().ok())?);
    let select = format!(
        "SELECT document FROM checkpoints WHERE tenant_id = ?1 AND number > ?2 AND number < ?3
         ORDER BY number {} LIMIT {}",
        order.keyword(),
        paging.rows_to_read(),
    );
    let [rows] = query(db, [sql!(select, tenant, low, high)]).await.map_err(StoreError::from)?;
    let keyed = |Stored { document }| (document.number.to_string(), document);
    Ok(paging.cut(LIST, row::all(rows)?.into_iter().map(keyed).collect()))
}
