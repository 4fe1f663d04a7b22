//! A tenant's members: people and machines, known by their Access identity or by their tokens.

use jiff::Timestamp;
use mnemose_domain::{
    act::Act,
    id::{PrincipalId, TenantId},
    principal::{AccessIdentity, Principal, Role},
    system::{self, Profile},
    text::{self, Email},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Database, Page, Paging, Refusal, Services, Statement, StoreError,
    database::{query, sql},
    identity,
    page::OLDEST_FIRST,
    proposals, row,
    transaction::Transaction,
};

/// For a search: the ids of those in tenant `?1` whose id, name or email address is `?#`.
pub(crate) const NAMED: &str = "(SELECT id FROM principals WHERE tenant_id = ?1 AND id = ?#
    UNION ALL SELECT id FROM principals WHERE tenant_id = ?1 AND name = ?#
    UNION ALL SELECT id FROM principals WHERE tenant_id = ?1 AND email = ?#)";

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Member {
    pub id: PrincipalId,
    pub name: String,
    pub role: Role,
    pub status: MemberStatus,
    pub email: Option<Email>,
    pub service_token: Option<String>,
    pub sponsor_id: Option<PrincipalId>,
    #[serde(with = "row::millisecond::required")]
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MemberStatus {
    Active,
    /// A restore brought them back, and nobody has yet confirmed that they still belong.
    Suspended,
    /// The row stays, since the record names it.
    Removed,
}

pub async fn list(db: &dyn Database, tenant: TenantId, paging: &Paging) -> Result<Page<Member>, Refusal> {
    let select = format!(
        "SELECT *, {OLDEST_FIRST} AS sort_key FROM principals WHERE tenant_id = ?1 AND status <> 'removed' AND role <> 'probe' AND id <> ?2"
    );
    paging.read(db, "members", sql!(select, tenant, system::OPERATOR)).await
}

pub async fn find(
    db: &dyn Database,
    tenant: TenantId,
    id: PrincipalId,
) -> Result<Option<Member>, StoreError> {
    let [rows] = query(db, [select(tenant, id)]).await?;
    row::first(rows)
}

/// Adds someone whom Access identifies, or brings back one who was removed or suspended.
pub async fn add(
    services: &Services,
    by: &Principal,
    identity: &AccessIdentity,
    name: Option<&str>,
    role: Role,
) -> Result<Member, Refusal> {
    let (column, value) = identity::column_of(identity);
    let mut transaction = Transaction::by(services, by);
    transaction.refuse_if(
        sql!(format!("EXISTS (SELECT 1 FROM principals WHERE tenant_id = ?1 AND {column} = ?2 AND status = 'active' AND role <> ?3)"), by.tenant, value, role),
        Refusal::Conflict(format!("{value} is already a member with another role; change the role instead")),
    );
    let select = enrol(&mut transaction, by.tenant, services.new_id(), identity, name, role)?;
    transaction.write(sql!(
        "UPDATE principals SET person = ?3 WHERE tenant_id = ?1 AND service_token = ?2",
        by.tenant,
        value,
        by.person.as_ref().map(Email::as_str),
    ));
    // Whoever is alone could otherwise never gain a second person.
    let is_first_peer =
        role == Role::Admin && services.profile()? == Profile::Prod && !has_peer(&*services.db, by).await?;
    if !is_first_peer {
        let details = json!({ "identity": identity, "name": name, "role": role });
        proposals::require_second_person(&mut transaction, by, &format!("add {value} as {role}"), details)
            .await?;
    }
    transaction.commit_reading(select).await
}

/// Gives the statement that finds the member afterwards, whose id may be an earlier one.
pub(crate) fn enrol(
    transaction: &mut Transaction,
    tenant: TenantId,
    id: PrincipalId,
    identity: &AccessIdentity,
    name: Option<&str>,
    role: Role,
) -> Result<Statement, Refusal> {
    let (column, value) = identity::column_of(identity);
    match identity {
        AccessIdentity::Email(_) if role.is_person() => {}
        AccessIdentity::ServiceToken(_) if matches!(role, Role::Agent | Role::Executor) => {
            text::SERVICE_TOKEN.check(value)?
        }
        _ => {
            return Err(Refusal::Invalid(
                "a person is an admin, operator or viewer, and a service token an agent or executor".into(),
            ));
        }
    }
    text::NAME.check(name.unwrap_or(value))?;
    transaction.write(sql!(
        format!(
            "INSERT INTO principals (tenant_id, id, {column}, name, role, created_at) VALUES (?1, ?2, ?3, coalesce(?4, ?3), ?5, ?6)
             ON CONFLICT ({column}, tenant_id) DO UPDATE SET name = coalesce(?4, name), role = ?5, status = 'active',
               created_at = CASE status WHEN 'removed' THEN ?6 ELSE created_at END"
        ),
        tenant,
        id,
        value,
        name,
        role,
        transaction.now,
    ));
    transaction
        .record(tenant, &Act::AddMember { name: name.unwrap_or(value), role, identity: Some(identity) });
    Ok(sql!(format!("SELECT * FROM principals WHERE {column} = ?2 AND tenant_id = ?1"), tenant, value))
}

pub async fn set_role(
    services: &Services,
    by: &Principal,
    id: PrincipalId,
    role: Role,
) -> Result<Member, Refusal> {
    let mut transaction = change(services, by, id, Some(role)).await?;
    // Otherwise a token that an agent holds could come to approve.
    transaction.refuse_if(
        sql!(
            "?3 = 'probe' OR EXISTS (SELECT 1 FROM principals WHERE tenant_id = ?1 AND id = ?2 AND (role IN ('admin', 'operator', 'viewer')) <> ?4)",
            by.tenant,
            id,
            role,
            role.is_person(),
        ),
        Refusal::Invalid("a person cannot become a machine, nor a machine a person".into()),
    );
    transaction.write(sql!(
        "UPDATE principals SET role = ?3 WHERE tenant_id = ?1 AND id = ?2",
        by.tenant,
        id,
        role
    ));
    keep_an_admin(&mut transaction, by.tenant);
    transaction.record(by.tenant, &Act::SetRole { member: id, role });
    transaction.commit_reading(select(by.tenant, id)).await
}

/// Their tokens are revoked too, so that none comes back if they are added again.
pub async fn remove(services: &Services, by: &Principal, id: PrincipalId) -> Result<Member, Refusal> {
    let mut transaction = change(services, by, id, None).await?;
    transaction.write(sql!(
        "UPDATE principals SET status = 'removed' WHERE tenant_id = ?1 AND id = ?2",
        by.tenant,
        id
    ));
    transaction.write(sql!(
        "UPDATE tokens SET revoked_at = ?3 WHERE tenant_id = ?1 AND principal_id = ?2 AND revoked_at IS NULL",
        by.tenant,
        id,
        transaction.now,
    ));
    keep_an_admin(&mut transaction, by.tenant);
    transaction.record(by.tenant, &Act::RemoveMember { member: id });
    transaction.commit_reading(select(by.tenant, id)).await
}

/// An SQL condition: the tenant has an admin who can still sign in.
pub(crate) fn has_an_admin(tenant: TenantId, now: Timestamp) -> Statement {
    sql!(
        "EXISTS (SELECT 1 FROM principals p WHERE tenant_id = ?1 AND role = 'admin' AND status = 'active'
                   AND (email IS NOT NULL OR EXISTS (
                     SELECT 1 FROM tokens WHERE tenant_id = ?1 AND principal_id = p.id AND scope = 'full'
                       AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > ?2))))",
        tenant,
        now,
    )
}

fn keep_an_admin(transaction: &mut Transaction, tenant: TenantId) {
    let condition = has_an_admin(tenant, transaction.now);
    transaction.refuse_if(
        Statement { sql: format!("NOT {}", condition.sql).into(), ..condition },
        Refusal::Conflict("this is the last admin who can sign in; add another first".into()),
    );
}

/// Starts a change that leaves an existing member with the role `to`, or with none.
async fn change<'a>(
    services: &'a Services,
    by: &Principal,
    id: PrincipalId,
    to: Option<Role>,
) -> Result<Transaction<'a>, Refusal> {
    if by.tenant == system::TENANT && [system::ROOT, system::PROBE].contains(&id) {
        let cause = "this member is the installer's, and the system tenant's admin of last resort; revoke its token instead";
        return Err(Refusal::Conflict(cause.into()));
    }
    let member = find(&*services.db, by.tenant, id)
        .await?
        .filter(|member| member.status != MemberStatus::Removed && id != system::OPERATOR);
    let member = member.ok_or_else(|| Refusal::NotFound(format!("there is no member {id}")))?;
    let mut transaction = Transaction::by(services, by);
    transaction.refuse_if(
        sql!(
            "NOT EXISTS (SELECT 1 FROM principals WHERE tenant_id = ?1 AND id = ?2 AND role = ?3 AND status <> 'removed')",
            by.tenant,
            id,
            member.role,
        ),
        Refusal::Conflict("the member has just been changed; look again".into()),
    );
    if loosens(&member, to) {
        let summary =
            to.map_or(format!("remove {}", member.name), |role| format!("make {} {role}", member.name));
        let details = json!({ "member": id, "from": member.role, "to": to });
        proposals::require_second_person(&mut transaction, by, &summary, details).await?;
    }
    Ok(transaction)
}

/// Losing an admin who could be the second person is as much a loosening as a promotion.
fn loosens(member: &Member, to: Option<Role>) -> bool {
    match (member.role, to) {
        (from, Some(to)) if from == to => false,
        (Role::Admin, _) => member.email.is_some() && member.status == MemberStatus::Active,
        (_, None | Some(Role::Viewer)) => false,
        _ => true,
    }
}

/// Whether some other person could countersign for `by`.
async fn has_peer(db: &dyn Database, by: &Principal) -> Result<bool, StoreError> {
    let select = sql!(
        "SELECT 1 FROM principals WHERE tenant_id = ?1 AND role = 'admin' AND status = 'active' AND email <> coalesce(?2, '')",
        by.tenant,
        by.person.as_ref().map(Email::as_str),
    );
    let [peers] = query(db, [select]).await?;
    Ok(!peers.is_empty())
}

fn select(tenant: TenantId, id: PrincipalId) -> Statement {
    sql!("SELECT * FROM principals WHERE tenant_id = ?1 AND id = ?2", tenant, id)
}
