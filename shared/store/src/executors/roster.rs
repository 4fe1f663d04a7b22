//! Which executors there are, and whether each is online.

use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{
    act::Act,
    executor::{Answer, Enrolment},
    id::{PrincipalId, TenantId},
    principal::Principal,
    text,
};
use serde::Deserialize;

use crate::{
    Page, Paging, Refusal, Services, Statement, StoreError,
    database::{query, sql},
    row,
    transaction::Transaction,
};

/// How long an executor counts as online after it was last noted.
const PRESENCE: SignedDuration = SignedDuration::from_secs(75);
/// It is noted no more often than this, since the free plan's writes are few.
const NOTED_EVERY: SignedDuration = SignedDuration::from_secs(40);

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Executor {
    pub id: PrincipalId,
    pub name: String,
    pub public_key: String,
    pub version: String,
    pub ansible_version: String,
    #[serde(with = "row::millisecond::required")]
    pub seen_at: Timestamp,
    #[serde(deserialize_with = "row::flag")]
    pub is_online: bool,
}

#[derive(Deserialize)]
struct Key {
    public_key: String,
}

/// Those that could still call. Secrets are sealed to these, so one whose token is revoked is not among them.
pub async fn list(services: &Services, tenant: TenantId, paging: &Paging) -> Result<Page<Executor>, Refusal> {
    let select = "SELECT e.*, p.name, e.online_until > ?2 AS is_online, p.name || ' ' || p.id AS sort_key
        FROM executors e JOIN principals p ON p.tenant_id = e.tenant_id AND p.id = e.id
        WHERE e.tenant_id = ?1 AND p.status = 'active' AND p.role = 'executor'
          AND (p.service_token IS NOT NULL OR EXISTS (SELECT 1 FROM tokens k
               WHERE k.tenant_id = ?1 AND k.principal_id = p.id AND k.revoked_at IS NULL AND coalesce(k.expires_at > ?2, true)))";
    paging.read(&*services.db, "executors", sql!(select, tenant, services.runtime.now())).await
}

/// A member keeps its first key, so that whoever copies its token cannot have secrets sealed to them.
pub(super) async fn enrol(
    services: &Services,
    by: &Principal,
    enrolment: &Enrolment,
) -> Result<Answer, Refusal> {
    let Enrolment { public_key, version, ansible_version } = enrolment;
    text::PUBLIC_KEY.check(public_key)?;
    [version, ansible_version].into_iter().try_for_each(|version| text::VERSION.check(version))?;

    let mut transaction = Transaction::by(services, by);
    let now = transaction.now;
    let other_key = "EXISTS (SELECT 1 FROM executors WHERE tenant_id = ?1 AND id = ?2 AND public_key <> ?3)";
    transaction.refuse_if(
        sql!(other_key, by.tenant, by.id, public_key.as_str()),
        Refusal::Forbidden(format!(
            "{} has enrolled with another key; give it that state folder, or give this executor a token of its own",
            by.name
        )),
    );
    if key_of(services, by).await?.is_none() {
        transaction.record(by.tenant, &Act::EnrolExecutor { public_key });
    }
    transaction.write(sql!(
        "INSERT INTO executors (tenant_id, id, public_key, version, ansible_version, seen_at, online_until)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
         ON CONFLICT DO UPDATE SET version = ?4, ansible_version = ?5, seen_at = ?6, online_until = ?7",
        by.tenant,
        by.id,
        public_key.as_str(),
        version.as_str(),
        ansible_version.as_str(),
        now,
        now + PRESENCE,
    ));
    transaction.commit().await?;
    Ok(Answer::Enrolled { name: by.name.clone() })
}

pub(super) async fn key_of(services: &Services, by: &Principal) -> Result<Option<String>, StoreError> {
    let select = sql!("SELECT public_key FROM executors WHERE tenant_id = ?1 AND id = ?2", by.tenant, by.id);
    let [rows] = query(&*services.db, [select]).await?;
    Ok(row::first::<Key>(rows)?.map(|key| key.public_key))
}

pub(super) fn note_presence(by: &Principal, now: Timestamp) -> Statement {
    sql!(
        "UPDATE executors SET seen_at = ?3, online_until = ?4 WHERE tenant_id = ?1 AND id = ?2 AND online_until <= ?5",
        by.tenant,
        by.id,
        now,
        now + PRESENCE,
        now + PRESENCE - NOTED_EVERY,
    )
}

pub(super) async fn leave(services: &Services, by: &Principal) -> Result<Answer, StoreError> {
    let update = "UPDATE executors SET seen_at = ?3, online_until = ?3 WHERE tenant_id = ?1 AND id = ?2";
    services.db.batch(vec![sql!(update, by.tenant, by.id, services.runtime.now())]).await?;
    Ok(Answer::Nothing)
}
