//! Secrets that were sealed to the executors before they came here, and that nothing here can open.
//! In place of a key's id, their rows hold the recipients, separated by spaces.

use std::collections::BTreeMap;

use mnemose_domain::{
    executor::{SECRET_ORIGIN, SealedSecret},
    id::TenantId,
    principal::Principal,
    text,
};
use serde_json::json;

use super::{FORMAT, Sealed, Secret, store};
use crate::{
    MAX_PAGE, Paging, Refusal, Services, StoreError, catalogs,
    database::{query, sql},
    executors, row,
};

const MAX_BYTES: usize = 64 * 1024;
const ARMOUR: &str = "-----BEGIN AGE ENCRYPTED FILE-----";

pub async fn set_sealed(
    services: &Services,
    by: &Principal,
    name: &str,
    sealed: String,
    recipients: &[String],
) -> Result<Secret, Refusal> {
    text::SECRET.check(name)?;
    if !sealed.starts_with(ARMOUR) || !sealed.is_ascii() || sealed.len() > MAX_BYTES {
        return Err(Refusal::Invalid(format!(
            "a sealed secret is an armoured age file of up to {MAX_BYTES} bytes"
        )));
    }
    let enrolled = executors::list(services, by.tenant, &Paging::first(MAX_PAGE)).await?.items;
    let is_enrolled = |key: &String| enrolled.iter().any(|executor| executor.public_key == *key);
    if recipients.is_empty() || recipients.len() > enrolled.len() || !recipients.iter().all(is_enrolled) {
        return Err(Refusal::Conflict(
            "a sealed secret's recipients are the keys of enrolled executors".into(),
        ));
    }
    let catalog = catalogs::load(&*services.db, by.tenant).await?.catalog;
    let secret = Sealed {
        name: name.into(),
        origin: SECRET_ORIGIN.into(),
        format: FORMAT,
        key_id: recipients.join(" "),
        sealed,
    };
    store(services, by, &catalog, secret).await
}

/// `wanted` gives a secret's name for each variable. The inner error says which one the executor, known
/// by its name and key, could not open.
pub(crate) async fn sealed_to(
    services: &Services,
    tenant: TenantId,
    (executor, key): (&str, &str),
    wanted: &BTreeMap<String, String>,
) -> Result<Result<BTreeMap<String, SealedSecret>, String>, StoreError> {
    if wanted.is_empty() {
        return Ok(Ok(BTreeMap::new()));
    }
    let select = "SELECT * FROM secrets WHERE tenant_id = ?1 AND origin = ?2 AND name IN (SELECT value FROM json_each(?3))";
    let [rows] = query(&*services.db, [sql!(select, tenant, SECRET_ORIGIN, json!(wanted))]).await?;
    let rows: Vec<Sealed> = row::all(rows)?;
    for row in &rows {
        row::require_format(format_args!("the secret {}", row.name), row.format, FORMAT)?;
    }
    let find = |(variable, name): (&String, &String)| {
        let cause = match rows.iter().find(|row| row.name == *name) {
            Some(row) if row.key_id.split(' ').any(|recipient| recipient == key) => {
                return Ok((
                    variable.clone(),
                    SealedSecret { name: name.clone(), sealed: row.sealed.clone() },
                ));
            }
            Some(_) => format!("was set before the executor {executor} enrolled"),
            None => "is not set for the executors".into(),
        };
        Err(format!("the secret {name} {cause}; run `mnemose secret set {name}`"))
    };
    Ok(wanted.iter().map(find).collect())
}
