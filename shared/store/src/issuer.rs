//! The keys of the OIDC issuer.
//!
//! The next key is always published beside the one that signs. So a cloud that has cached them already
//! knows the new key when a rotation brings it into use.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{act::Act, key::Key, principal::Principal, system};
use p256::ecdsa::SigningKey;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Refusal, ServiceError, Services, Statement, StoreError,
    database::{query, sql},
    row,
    transaction::Transaction,
};

pub const ALGORITHM: &str = "ES256";
/// A token is exchanged as soon as it is signed, so this outlasts every use of the key.
const RETIREMENT: SignedDuration = SignedDuration::from_mins(15);
const MAX_PUBLISHED: u32 = 10;
/// The keys that the install key `?2` can sign with.
const OURS: &str = "tenant_id = ?1 AND install_key = ?2";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Signing,
    Next,
    Retired,
}

#[derive(Debug, Clone)]
pub struct PublishedKey {
    pub id: String,
    pub standing: Standing,
    pub jwk: Value,
    pub created_at: Timestamp,
}

#[derive(Deserialize)]
struct Stored {
    salt: String,
    #[serde(deserialize_with = "row::json_column")]
    public: Value,
    voucher: String,
    #[serde(with = "row::millisecond::required")]
    created_at: Timestamp,
    published_until: Option<row::Millis>,
}

/// Oldest first.
pub async fn published(services: &Services) -> Result<Vec<PublishedKey>, StoreError> {
    let mut turns = [Standing::Signing, Standing::Next].into_iter();
    let publish = |key: Stored| PublishedKey {
        id: key.id(),
        standing: key.published_until.is_none().then(|| turns.next()).flatten().unwrap_or(Standing::Retired),
        jwk: key.public,
        created_at: key.created_at,
    };
    Ok(load(services).await?.into_iter().map(publish).collect())
}

/// With its id.
pub(crate) async fn signing_key(services: &Services) -> Result<(String, SigningKey), StoreError> {
    let key = load(services).await?.into_iter().find(|key| key.published_until.is_none());
    let key = key.ok_or_else(|| row::unreadable("the issuer has no key that signs"))?;
    Ok((key.id(), derive(&services.install_key()?, &key.salt)?))
}

/// Brings the next key into use. With `withdraw`, no key that has been published so far stays so.
pub async fn rotate(services: &Services, by: &Principal, withdraw: bool) -> Result<(), Refusal> {
    if !withdraw {
        load(services).await?;
    }
    let key = services.install_key()?;
    let mut transaction = Transaction::by(services, by);
    let (tenant, now) = (system::TENANT, transaction.now);
    transaction.write(sql!(
        "DELETE FROM issuer_keys WHERE tenant_id = ?1 AND (?2 OR published_until <= ?3)",
        tenant,
        withdraw,
        now
    ));
    transaction.refuse_if(
        sql!(
            format!("(SELECT count(*) FROM issuer_keys WHERE {OURS}) >= ?3"),
            tenant,
            key.id(),
            MAX_PUBLISHED
        ),
        Refusal::Conflict(format!(
            "{MAX_PUBLISHED} keys are published, which is the limit; wait {RETIREMENT:#}"
        )),
    );
    transaction.write(sql!(
        format!(
            "UPDATE issuer_keys SET published_until = ?3 WHERE {OURS}
             AND number = (SELECT min(number) FROM issuer_keys WHERE {OURS} AND published_until IS NULL)"
        ),
        tenant,
        key.id(),
        now + RETIREMENT
    ));
    for _ in 0..=u8::from(withdraw) {
        transaction.write(add_if_lacking(services, &key)?);
    }
    transaction.record(by.tenant, &Act::RotateIssuerKey { withdrawn: withdraw });
    transaction.commit().await
}

/// Makes the first two when they are first needed, as they are again after a restore.
async fn load(services: &Services) -> Result<Vec<Stored>, StoreError> {
    let key = services.install_key()?;
    let select = || {
        let select = format!(
            "SELECT * FROM issuer_keys WHERE {OURS} AND coalesce(published_until > ?3, 1) ORDER BY number"
        );
        sql!(select, system::TENANT, key.id(), services.runtime.now())
    };
    let [mut rows] = query(&*services.db, [select()]).await?;
    if rows.is_empty() {
        let add = || add_if_lacking(services, &key);
        [_, _, rows] = query(&*services.db, [add()?, add()?, select()]).await?;
    }
    let mut keys: Vec<Stored> = row::all(rows)?;
    keys.retain(|stored| stored.voucher == vouch(&key, &stored.salt, &stored.public));
    Ok(keys)
}

fn vouch(key: &Key, salt: &str, public: &Value) -> String {
    hex::encode(key.derive(&format!("mnemose issuer voucher 1 {}", json!([salt, public]))))
}

fn add_if_lacking(services: &Services, key: &Key) -> Result<Statement, StoreError> {
    let salt = hex::encode(services.runtime.entropy()?);
    let point = derive(key, &salt)?.verifying_key().to_sec1_point(false);
    let [x, y] = [point.x(), point.y()]
        .map(|part| part.map(|bytes| URL_SAFE_NO_PAD.encode(bytes)).unwrap_or_default());
    let public = json!({ "kty": "EC", "crv": "P-256", "alg": ALGORITHM, "use": "sig", "kid": x.get(..16), "x": x, "y": y });
    Ok(sql!(
        format!(
            "INSERT INTO issuer_keys (tenant_id, install_key, salt, public, created_at, voucher, number)
             SELECT ?1, ?2, ?3, ?4, ?5, ?6, (SELECT coalesce(max(number), 0) + 1 FROM issuer_keys WHERE {OURS})
             WHERE (SELECT count(*) FROM issuer_keys WHERE {OURS} AND published_until IS NULL) < 2"
        ),
        system::TENANT,
        key.id(),
        salt.as_str(),
        public.clone(),
        services.runtime.now(),
        vouch(key, &salt, &public)
    ))
}

fn derive(key: &Key, salt: &str) -> Result<SigningKey, ServiceError> {
    SigningKey::from_slice(&key.derive(&format!("mnemose issuer 1 {salt}")))
        .map_err(|error| ServiceError::new("making a signing key", error))
}

impl Stored {
    fn id(&self) -> String {
        self.public["kid"].as_str().unwrap_or_default().into()
    }
}
