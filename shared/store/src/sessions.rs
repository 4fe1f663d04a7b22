//! Browser sessions. The `sessions` namespace may be a minute out of date, so it only points to a
//! row of the database, and the row decides.

use jiff::SignedDuration;
use mnemose_domain::{
    digest::Digest,
    id::{SessionId, TenantId},
    key::Key,
    principal::{Credential, Principal},
};
use serde::{Deserialize, Serialize};

use crate::{
    Refusal, Services, StoreError,
    database::{query, sql},
    identity, row,
    transaction::Transaction,
};

pub const LIFETIME: SignedDuration = SignedDuration::from_hours(12);

/// Each costs a write to KV, of which the free plan has 1,000 a day for all tenants.
pub const MAX_PER_DAY: u32 = 50;

const DAY: SignedDuration = SignedDuration::from_hours(24);
const FORMAT: u32 = 1;

/// It never changes, so it may be remembered.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pointer {
    format: u32,
    tenant_id: TenantId,
    id: SessionId,
}

/// Gives the secret for the browser's cookie. Only its digest is stored.
pub async fn open(services: &Services, by: &Principal) -> Result<Key, Refusal> {
    let id = insert(services, by, None).await?;
    Ok(point_to(services, by.tenant, id).await?)
}

/// Prepares a session, and gives the code with which one browser can claim it.
pub async fn offer(services: &Services, by: &Principal) -> Result<Key, Refusal> {
    let code = new_secret(services)?;
    insert(services, by, Some(&code)).await?;
    Ok(code)
}

/// Gives the cookie's secret and whom it stands for, unless the code is unknown, used or too old.
pub async fn claim(services: &Services, code: &Key) -> Result<Option<(Key, Principal)>, StoreError> {
    #[derive(Deserialize)]
    struct Claimed {
        tenant_id: TenantId,
        id: SessionId,
    }

    let now = services.runtime.now();
    let update = sql!(
        "UPDATE sessions SET code = NULL, expires_at = ?3 WHERE code = ?1 AND expires_at > ?2 RETURNING tenant_id, id",
        name(code),
        now,
        now + LIFETIME,
    );
    let [rows] = query(&*services.db, [update]).await?;
    let Some(Claimed { tenant_id, id }) = row::first(rows)? else { return Ok(None) };
    let Some(principal) = identity::by_session(&*services.db, tenant_id, id, now).await? else {
        return Ok(None);
    };
    Ok(Some((point_to(services, tenant_id, id).await?, principal)))
}

pub async fn authenticate(services: &Services, pointer: Pointer) -> Result<Option<Principal>, StoreError> {
    identity::by_session(&*services.db, pointer.tenant_id, pointer.id, services.runtime.now()).await
}

/// The pointer is left to expire, since KV's writes are scarce and it now leads nowhere.
pub async fn close(services: &Services, secret: &Key) -> Result<(), StoreError> {
    if let Some(Pointer { tenant_id, id, .. }) = follow(services, secret).await? {
        let end = sql!("UPDATE sessions SET expires_at = 0 WHERE tenant_id = ?1 AND id = ?2", tenant_id, id);
        services.db.batch(vec![end]).await?;
    }
    Ok(())
}

/// Rows are kept for a day, so that they can be counted.
async fn insert(services: &Services, by: &Principal, code: Option<&Key>) -> Result<SessionId, Refusal> {
    // A session that could open another would never end.
    let Credential::Token(token) = by.credential else {
        return Err(Refusal::Conflict("you are signed in already".into()));
    };
    let (mut transaction, id) = (Transaction::by(services, by), services.new_id());
    let now = transaction.now;
    transaction.write(sql!(
        "DELETE FROM sessions WHERE tenant_id = ?1 AND created_at <= ?2",
        by.tenant,
        now - DAY
    ));
    transaction.refuse_if(
        sql!(
            "(SELECT count(*) FROM sessions s JOIN tokens k ON k.tenant_id = s.tenant_id AND k.id = s.token_id
              WHERE s.tenant_id = ?1 AND k.principal_id = ?2 AND s.code IS NULL) >= ?3",
            by.tenant,
            by.id,
            MAX_PER_DAY,
        ),
        Refusal::Conflict(format!("you have reached the limit of {MAX_PER_DAY} sign-ins in 24 hours")),
    );
    // One code at a time, so that none can be hoarded against that limit.
    transaction.write(sql!(
        "DELETE FROM sessions WHERE tenant_id = ?1 AND code IS NOT NULL AND ?3
           AND token_id IN (SELECT id FROM tokens WHERE tenant_id = ?1 AND principal_id = ?2)",
        by.tenant,
        by.id,
        code.is_some(),
    ));
    transaction.write(sql!(
        "INSERT INTO sessions (tenant_id, id, token_id, code, created_at, expires_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        by.tenant,
        id,
        token,
        code.map(name),
        now,
        now + LIFETIME,
    ));
    transaction.commit().await?;
    Ok(id)
}

async fn point_to(services: &Services, tenant_id: TenantId, id: SessionId) -> Result<Key, StoreError> {
    let secret = new_secret(services)?;
    let pointer = serde_json::json!(Pointer { format: FORMAT, tenant_id, id }).to_string();
    services.sessions.put(&name(&secret), &pointer, Some(LIFETIME)).await?;
    Ok(secret)
}

fn new_secret(services: &Services) -> Result<Key, StoreError> {
    Ok(Key::from_entropy(services.runtime.entropy()?))
}

pub async fn follow(services: &Services, secret: &Key) -> Result<Option<Pointer>, StoreError> {
    let text = services.sessions.get(&name(secret)).await?;
    Ok(text
        .and_then(|text| serde_json::from_str::<Pointer>(&text).ok())
        .filter(|pointer| pointer.format == FORMAT))
}

fn name(secret: &Key) -> String {
    format!("session:{}", Digest::of(secret.expose()))
}
