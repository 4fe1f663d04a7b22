//! Takes in what a deployment's server says that it runs. The server holds the only key that can sign
//! for it, so the control plane keeps no secret for this, and opens nothing toward the server.

use mnemose_domain::{id::TenantId, sighting::Signed};
use serde::Deserialize;
use serde_json::json;

use crate::{
    Refusal, Services, StoreError,
    database::{query, sql},
    row,
};

const THIS: &str = "tenant_id = ?1 AND deployment = ?2 AND server = ?3";

#[derive(Deserialize)]
struct Reporter {
    public_key: String,
}

/// A report is no decision, so it has no receipt.
pub async fn receive(
    services: &Services,
    (tenant, deployment, server): (TenantId, &str, &str),
    signed: &Signed<'_>,
) -> Result<(), Refusal> {
    let select = sql!(format!("SELECT public_key FROM sightings WHERE {THIS}"), tenant, deployment, server);
    let [rows] = query(&*services.db, [select]).await.map_err(StoreError::from)?;
    // One answer for both, so that nobody learns which deployments there are.
    if !row::first(rows)?.is_some_and(|Reporter { public_key }| signed.is_by(&public_key)) {
        return Err(Refusal::Forbidden(
            "it is not signed with the key that this server was provisioned with".into(),
        ));
    }
    let now = services.runtime.now();
    let (signed_at, report) = signed.open(now).map_err(Refusal::Invalid)?;
    let update = format!(
        "UPDATE sightings SET signed_at = ?4, received_at = ?5, sighting = ?6, logs = ?7
         WHERE {THIS} AND coalesce(signed_at < ?4, 1) RETURNING server"
    );
    let update =
        sql!(update, tenant, deployment, server, signed_at, now, json!(report.sighting), json!(report.logs));
    let [updated] = query(&*services.db, [update]).await.map_err(StoreError::from)?;
    if updated.is_empty() {
        Err(Refusal::Conflict("a report that is as new has been taken already".into()))
    } else {
        Ok(())
    }
}
