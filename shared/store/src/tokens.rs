//! API tokens. A token is shown once, stored as a hash, and belongs to one principal.

use jiff::Timestamp;
use mnemose_domain::{
    act::Act,
    id::{PrincipalId, TenantId, TokenId},
    principal::{Permission, Principal, Role, Scope},
    system,
    text::{self, Email},
    token::Token,
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    Database, Page, Paging, Refusal, Services, Statement, StoreError, database::sql, page::OLDEST_FIRST,
    proposals, row, transaction::Transaction,
};

/// What is known of a token, which is everything but its text.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct TokenRecord {
    pub id: TokenId,
    pub name: String,
    pub scope: Scope,
    pub principal_id: PrincipalId,
    pub principal_name: String,
    pub role: Role,
    #[serde(with = "row::millisecond::required")]
    pub created_at: Timestamp,
    #[serde(with = "row::millisecond::optional")]
    pub expires_at: Option<Timestamp>,
    #[serde(with = "row::millisecond::optional")]
    pub revoked_at: Option<Timestamp>,
}

pub struct Issued {
    pub token: Token,
    pub record: TokenRecord,
}

pub struct NewToken<'a> {
    pub name: &'a str,
    pub holder: Holder,
    pub scope: Scope,
    pub expires_at: Option<Timestamp>,
}

/// Whom a new token acts as. There is no way to name another person.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Caller,
    /// A new member, whose sponsor is the caller.
    NewMember(Role),
    /// An existing agent or executor.
    Machine(PrincipalId),
}

/// The tokens with their holders' names and roles.
const RECORDS: &str = "(SELECT k.*, p.name AS principal_name, p.role FROM tokens k
    JOIN principals p ON p.tenant_id = k.tenant_id AND p.id = k.principal_id)";

/// An admin sees all of the tenant's tokens, and anyone else their own.
pub async fn list(
    db: &dyn Database,
    reader: &Principal,
    paging: &Paging,
) -> Result<Page<TokenRecord>, Refusal> {
    let all = format!(
        "SELECT *, {OLDEST_FIRST} AS sort_key FROM {RECORDS} WHERE tenant_id = ?1 AND role <> 'probe'"
    );
    let select = match reader.role {
        Role::Admin => sql!(all, reader.tenant),
        _ => sql!(all + " AND principal_id = ?2", reader.tenant, reader.id),
    };
    paging.read(db, "tokens", select).await
}

pub async fn issue(services: &Services, by: &Principal, new: &NewToken<'_>) -> Result<Issued, Refusal> {
    if new.holder != Holder::Caller && !by.may(Permission::Administer) {
        return Err(Refusal::Forbidden("only an admin may make a token for someone else".into()));
    }
    let mut transaction = Transaction::by(services, by);
    if let Holder::NewMember(role) = new.holder {
        text::NAME.check(new.name)?;
        let details = json!({ "name": new.name, "role": role });
        let summary = format!("add {} as {role}, with a token", new.name);
        proposals::require_second_person(&mut transaction, by, &summary, details).await?;
    }
    issue_in(services, transaction, by.tenant, by, new).await
}

pub(crate) async fn issue_in(
    services: &Services,
    mut transaction: Transaction<'_>,
    tenant: TenantId,
    by: &Principal,
    new: &NewToken<'_>,
) -> Result<Issued, Refusal> {
    let NewToken { name, holder, scope, expires_at } = *new;
    text::NAME.check(name)?;
    if expires_at.is_some_and(|time| time <= transaction.now) {
        return Err(Refusal::Invalid("the token would already have expired".into()));
    }
    let member = match holder {
        Holder::Caller => by.id,
        Holder::NewMember(role) => sponsor(&mut transaction, tenant, services.new_id(), by, name, role)?,
        Holder::Machine(id) => require_machine(&mut transaction, tenant, id),
    };

    // One's own new token never outlasts the token that made it, and a login falls with it.
    let maker = by.token().filter(|_| holder == Holder::Caller);
    let (id, token) =
        (services.new_id(), Token::from_entropy(services.runtime.entropy().map_err(StoreError::from)?));
    transaction.write(sql!(
        "INSERT INTO tokens (tenant_id, id, hash, principal_id, name, scope, created_at, parent_id, person, expires_at)
         SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?11, min(time)
         FROM (SELECT ?9 AS time UNION ALL SELECT expires_at FROM tokens WHERE tenant_id = ?1 AND id = ?10)",
        tenant,
        id,
        token.hash().as_str(),
        member,
        name,
        scope,
        transaction.now,
        maker.filter(|_| scope == Scope::Request),
        expires_at,
        maker,
        by.person.as_ref().map(Email::as_str),
    ));
    transaction.record(tenant, &Act::IssueToken { token: id, member, name, scope });
    Ok(Issued { token, record: transaction.commit_reading(select(tenant, id)).await? })
}

/// An admin may revoke any of the tenant's tokens, a person any of their own, and anyone the one that
/// they are using.
pub async fn revoke(services: &Services, by: &Principal, id: TokenId) -> Result<TokenRecord, Refusal> {
    let is_in_use = by.token() == Some(id);
    if by.scope != Scope::Full && by.role.is_person() && !is_in_use {
        return Err(Refusal::FullTokenNeeded);
    }
    let mut transaction = Transaction::even_if_suspended(services, by);
    transaction.refuse_if(
        sql!(
            format!("NOT EXISTS (SELECT 1 FROM {RECORDS} WHERE tenant_id = ?1 AND id = ?2 AND role <> 'probe' AND (?3 OR principal_id = ?4))"),
            by.tenant,
            id,
            by.role == Role::Admin || is_in_use,
            Some(by.id).filter(|_| by.role.is_person()),
        ),
        Refusal::NotFound(format!("there is no token {id} that you may revoke")),
    );
    transaction.write(sql!(
        "UPDATE tokens SET revoked_at = ?3 WHERE tenant_id = ?1 AND ?2 IN (id, parent_id) AND revoked_at IS NULL",
        by.tenant,
        id,
        transaction.now,
    ));
    transaction.record(by.tenant, &Act::RevokeToken { token: id });
    transaction.commit_reading(select(by.tenant, id)).await
}

/// The sponsor has seen the new member's token, so where people are counted the two are one.
fn sponsor(
    transaction: &mut Transaction,
    tenant: TenantId,
    id: PrincipalId,
    by: &Principal,
    name: &str,
    role: Role,
) -> Result<PrincipalId, Refusal> {
    if role == Role::Probe {
        return Err(Refusal::Invalid("the probe role is the installer's own".into()));
    }
    transaction.write(sql!(
        "INSERT INTO principals (tenant_id, id, name, role, sponsor_id, created_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        tenant,
        id,
        name,
        role,
        by.id,
        transaction.now,
    ));
    transaction.record(tenant, &Act::AddMember { name, role, identity: None });
    Ok(id)
}

fn require_machine(transaction: &mut Transaction, tenant: TenantId, id: PrincipalId) -> PrincipalId {
    let lacks = |what: &str| {
        sql!(
            format!("NOT EXISTS (SELECT 1 FROM principals WHERE tenant_id = ?1 AND id = ?2 AND {what})"),
            tenant,
            id
        )
    };
    transaction.refuse_if(
        lacks(&format!("status = 'active' AND id <> '{}'", system::OPERATOR)),
        Refusal::NotFound(format!("there is no active member {id}")),
    );
    transaction.refuse_if(
        lacks("role IN ('agent', 'executor')"),
        Refusal::Forbidden("nobody may make a token that acts as another person; they make their own".into()),
    );
    id
}

fn select(tenant: TenantId, id: TokenId) -> Statement {
    sql!(format!("SELECT * FROM {RECORDS} WHERE tenant_id = ?1 AND id = ?2"), tenant, id)
}
