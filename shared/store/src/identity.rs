//! Finds out who holds a credential. Nothing is cached, so a revoked token, a changed role and a
//! suspended tenant all take effect with the next request.

use jiff::Timestamp;
use mnemose_domain::{
    id::{PrincipalId, SessionId, TenantId, TokenId},
    principal::{AccessIdentity, Actor, Credential, Principal, Role, Scope},
    system,
    tenant::Status,
    text::Email,
    token::TokenHash,
};
use serde::Deserialize;

use crate::{
    Database, Statement, StoreError,
    database::{query, sql},
    row,
};

const MEMBER: &str = "p.tenant_id, p.id, p.name, p.role, t.status
    FROM principals p JOIN tenants t ON t.id = p.tenant_id AND p.status = 'active'";

/// Someone who may not approve any more must not go on doing so through a token that they made.
const MAKER_HAS_LEFT: &str = "EXISTS (SELECT 1 FROM principals
    WHERE email = k.person AND tenant_id = k.tenant_id AND (status <> 'active' OR role = 'viewer'))";

#[derive(Deserialize)]
struct Member {
    tenant_id: TenantId,
    id: PrincipalId,
    name: String,
    role: Role,
    person: Option<Email>,
    status: Status,
}

#[derive(Deserialize)]
struct Holder {
    token_id: TokenId,
    scope: Scope,
    #[serde(flatten)]
    member: Member,
}

impl Member {
    fn acting_with(self, scope: Scope, credential: Credential) -> Principal {
        let Self { tenant_id: tenant, id, name, role, person, status } = self;
        Principal {
            tenant,
            id,
            name,
            role,
            person,
            scope,
            credential,
            tenant_is_suspended: status == Status::Suspended,
        }
    }
}

/// The holder of a token that is known, unrevoked and unexpired.
pub async fn authenticate(
    db: &dyn Database,
    token: &TokenHash,
    now: Timestamp,
) -> Result<Option<Principal>, StoreError> {
    holder(db, sql!("k.hash = ?2", now, token.as_str()), Credential::Token).await
}

/// A session lasts only as long as the token that opened it.
pub(crate) async fn by_session(
    db: &dyn Database,
    tenant: TenantId,
    id: SessionId,
    now: Timestamp,
) -> Result<Option<Principal>, StoreError> {
    let condition = "k.tenant_id = ?2 AND k.id = (SELECT token_id FROM sessions WHERE tenant_id = ?2 AND id = ?3 AND expires_at > ?1)";
    holder(db, sql!(condition, now, tenant, id), Credential::Session).await
}

/// The member with this identity in the tenant that `tenant` names by id or slug. With no name, it
/// is the system tenant, else the one that they registered, else their oldest: an order in which
/// nobody can redirect a person by adding them to another tenant.
pub async fn by_access(
    db: &dyn Database,
    identity: &AccessIdentity,
    tenant: Option<&str>,
) -> Result<Option<Principal>, StoreError> {
    let (column, value) = column_of(identity);
    let select = format!(
        "SELECT coalesce(p.email, p.person) AS person, {MEMBER} WHERE p.{column} = ?1 AND (?2 IS NULL OR ?2 IN (t.id, t.slug)) 
         ORDER BY t.id <> ?3, t.registered_by IS NOT ?1, p.created_at, p.id LIMIT 1"
    );
    let [rows] = query(db, [sql!(select, value, tenant, system::TENANT)]).await?;
    Ok(row::first::<Member>(rows)?
        .map(|member| member.acting_with(Scope::Full, Credential::Access(identity.clone()))))
}

/// An SQL condition: `actor` has another role now, or their token is revoked, or they are removed.
pub(crate) fn has_lost_authority(tenant: TenantId, actor: &Actor) -> Statement {
    sql!(
        "NOT EXISTS (SELECT 1 FROM principals WHERE tenant_id = ?1 AND id = ?2 AND role = ?3 AND status = 'active')
         OR EXISTS (SELECT 1 FROM tokens WHERE tenant_id = ?1 AND id = ?4 AND revoked_at IS NOT NULL)",
        tenant,
        actor.id,
        actor.role,
        actor.token,
    )
}

pub(crate) fn column_of(identity: &AccessIdentity) -> (&'static str, &str) {
    match identity {
        AccessIdentity::Email(email) => ("email", email.as_str()),
        AccessIdentity::ServiceToken(client_id) => ("service_token", client_id),
    }
}

/// `which` picks a token `k`. Its first parameter is the time.
async fn holder(
    db: &dyn Database,
    which: Statement,
    credential: fn(TokenId) -> Credential,
) -> Result<Option<Principal>, StoreError> {
    let sql = format!(
        "SELECT k.id AS token_id, k.scope, coalesce(p.email, iif({MAKER_HAS_LEFT}, NULL, k.person)) AS person, {MEMBER}
         JOIN tokens k ON k.tenant_id = p.tenant_id AND k.principal_id = p.id
         WHERE {} AND k.revoked_at IS NULL AND (k.expires_at IS NULL OR k.expires_at > ?1)",
        which.sql
    );
    let [rows] = query(db, [Statement { sql: sql.into(), ..which }]).await?;
    Ok(row::first::<Holder>(rows)?
        .map(|holder| holder.member.acting_with(holder.scope, credential(holder.token_id))))
}
