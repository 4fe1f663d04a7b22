//! Browser sessions. The `sessions` namespace may be a minute out of date, so it only points to a
//! row of the database, and the row decides.

use jiff::SignedDuration;
use mnemose_domain::{
    digest::Digest,
    id::{SessionId, TenantId},
    key::Key,
    principal::Principal,
};
use serde::{Deserialize, Serialize};

use crate::{Refusal, Services, StoreError, database::sql, identity, transaction::Transaction};

pub const LIFETIME: SignedDuration = SignedDuration::from_hours(12);

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pointer {
    format: u32,
    tenant_id: TenantId,
    id: SessionId,
}

/// Gives the secret for the browser's cookie. Only its digest is stored.
pub async fn open(services: &Services, by: &Principal) -> Result<Key, Refusal> {
    let token = by.token().ok_or_else(|| Refusal::Invalid("Access has signed you in already".into()))?;
    let pointer = Pointer { format: FORMAT, tenant_id: by.tenant, id: services.new_id() };
    let mut transaction = Transaction::by(services, by);
    let now = transaction.now;
    transaction.write(sql!("DELETE FROM sessions WHERE tenant_id = ?1 AND expires_at <= ?2", by.tenant, now));
    transaction.write(sql!(
        "INSERT INTO sessions (tenant_id, id, token_id, expires_at) VALUES (?1, ?2, ?3, ?4)",
        by.tenant,
        pointer.id,
        token,
        now + LIFETIME,
    ));
    transaction.commit().await?;

    let secret = Key::from_entropy(services.runtime.entropy().map_err(StoreError::from)?);
    let pointer = serde_json::json!(pointer).to_string();
    services.sessions.put(&name(&secret), &pointer, Some(LIFETIME)).await.map_err(StoreError::from)?;
    Ok(secret)
}

pub async fn authenticate(services: &Services, secret: &Key) -> Result<Option<Principal>, StoreError> {
    let Some(pointer) = follow(services, secret).await? else { return Ok(None) };
    identity::by_session(&*services.db, pointer.tenant_id, pointer.id, services.runtime.now()).await
}

/// The pointer is left to expire, since KV's writes are scarce and it now leads nowhere.
pub async fn close(services: &Services, secret: &Key) -> Result<(), StoreError> {
    if let Some(Pointer { tenant_id, id, .. }) = follow(services, secret).await? {
        services
            .db
            .batch(vec![sql!("DELETE FROM sessions WHERE tenant_id = ?1 AND id = ?2", tenant_id, id)])
            .await?;
    }
    Ok(())
}

async fn follow(services: &Services, secret: &Key) -> Result<Option<Pointer>, StoreError> {
    let text = services.sessions.get(&name(secret)).await?;
    Ok(text
        .and_then(|text| serde_json::from_str::<Pointer>(&text).ok())
        .filter(|pointer| pointer.format == FORMAT))
}

fn name(secret: &Key) -> String {
    format!("session:{}", Digest::of(secret.expose()))
}
