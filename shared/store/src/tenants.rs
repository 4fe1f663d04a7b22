//! Tenants. One is made in a single batch with its `cloudflare` artifact, and making it again gives
//! the same one.

use jiff::Timestamp;
use mnemose_domain::{
    act::Act,
    id::{TenantId, Uuid},
    principal::{AccessIdentity, Principal, Role, Scope},
    system,
    tenant::{Status, Tier},
    text::{self, Email},
};
use serde::Deserialize;

use crate::{
    Database, Page, Paging, Refusal, Services, Statement, StoreError, artifacts,
    database::{query, sql},
    members::{self, Member},
    row,
    tokens::{self, Holder, Issued, NewToken},
    transaction::Transaction,
};

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Tenant {
    pub id: TenantId,
    pub slug: String,
    pub name: String,
    pub status: Status,
    pub tier: Tier,
    #[serde(deserialize_with = "row::flag")]
    pub frozen: bool,
    #[serde(with = "row::millisecond::required")]
    pub created_at: Timestamp,
}

pub struct Update<'a> {
    pub name: Option<&'a str>,
    pub tier: Option<Tier>,
    pub status: Option<Status>,
}

pub async fn list(db: &dyn Database, paging: &Paging) -> Result<Page<Tenant>, Refusal> {
    paging.read(db, "tenants", sql!("SELECT *, slug AS sort_key FROM tenants")).await
}

/// The tenants that a person belongs to.
pub async fn of_person(db: &dyn Database, email: &Email, paging: &Paging) -> Result<Page<Tenant>, Refusal> {
    let select = "SELECT *, slug AS sort_key FROM tenants WHERE id IN (SELECT tenant_id FROM principals WHERE email = ?1 AND status = 'active')";
    paging.read(db, "tenants", sql!(select, email.as_str())).await
}

/// Finds a tenant by its id or its slug.
pub async fn find(db: &dyn Database, name: &str) -> Result<Option<Tenant>, StoreError> {
    first(db, sql!("SELECT * FROM tenants WHERE id = ?1 OR slug = ?1", name)).await
}

pub async fn create(
    services: &Services,
    by: &Principal,
    slug: &str,
    name: &str,
    tier: Tier,
) -> Result<Tenant, Refusal> {
    text::SLUG.check(slug)?;
    if slug.parse::<Uuid>().is_ok() {
        return Err(Refusal::Invalid("a slug must not look like a tenant's id".into()));
    }
    let mut transaction = Transaction::by(services, by);
    transaction.refuse_if(
        sql!("EXISTS (SELECT 1 FROM tenants WHERE slug = ?1)", slug),
        Refusal::Conflict(format!("another tenant has the slug {slug}")),
    );
    let id = found(&mut transaction, services.new_id(), slug, name, tier, None)?;
    match transaction.commit_reading(select(id)).await {
        Err(taken @ Refusal::Conflict(_)) => find(&*services.db, slug)
            .await?
            .filter(|tenant| tenant.name == name && tenant.tier == tier)
            .ok_or(taken),
        outcome => outcome,
    }
}

/// Gives a person a tenant of their own, once.
pub async fn register(services: &Services, email: &Email, name: &str) -> Result<Tenant, Refusal> {
    let mut transaction = Transaction::new(services);
    transaction.refuse_if(
        sql!(
            "NOT EXISTS (SELECT 1 FROM feature_flags WHERE tenant_id = ?1 AND key = ?2 AND enabled)",
            system::TENANT,
            system::SELF_REGISTRATION
        ),
        Refusal::Forbidden(format!(
            "self-registration is off; a system admin can turn on the flag `{}`",
            system::SELF_REGISTRATION
        )),
    );
    transaction.refuse_if(
        sql!("EXISTS (SELECT 1 FROM tenants WHERE registered_by = ?1)", email.as_str()),
        Refusal::Conflict("you have registered a tenant already, and are not its member now".into()),
    );
    let id: TenantId = services.new_id();
    found(&mut transaction, id, &format!("tenant-{id}"), name, Tier::Free, Some(email))?;
    members::enrol(
        &mut transaction,
        id,
        services.new_id(),
        &AccessIdentity::Email(email.clone()),
        None,
        Role::Admin,
    )?;
    match transaction.commit_reading(select(id)).await {
        Err(registered @ Refusal::Conflict(_)) => {
            let theirs = sql!(
                "SELECT * FROM tenants t WHERE registered_by = ?1
                   AND EXISTS (SELECT 1 FROM principals WHERE email = ?1 AND tenant_id = t.id AND status = 'active')",
                email.as_str(),
            );
            first(&*services.db, theirs).await?.ok_or(registered)
        }
        outcome => outcome,
    }
}

pub async fn update(
    services: &Services,
    by: &Principal,
    tenant: &str,
    update: &Update<'_>,
) -> Result<Tenant, Refusal> {
    let Update { name, tier, status } = *update;
    name.map(|name| text::NAME.check(name)).transpose()?;
    let id = resolve(services, tenant).await?;
    if id == system::TENANT && status == Some(Status::Suspended) {
        return Err(Refusal::Conflict(
            "the system tenant cannot be suspended, since nobody could undo that".into(),
        ));
    }
    let mut transaction = Transaction::by(services, by);
    transaction.write(sql!(
        "UPDATE tenants SET name = coalesce(?2, name), tier = coalesce(?3, tier), status = coalesce(?4, status) WHERE id = ?1",
        id,
        name,
        tier,
        status,
    ));
    transaction.record(id, &Act::UpdateTenant { name, tier, status });
    transaction.commit_reading(select(id)).await
}

pub(crate) const SUSPENDED: &str = "the tenant is suspended";
pub(crate) const FROZEN: &str = "the tenant is frozen; `mnemose unfreeze` allows changes again";

/// An SQL condition.
pub(crate) fn is_frozen(tenant: TenantId) -> Statement {
    sql!("(SELECT frozen FROM tenants WHERE id = ?1)", tenant)
}

/// An SQL condition.
pub(crate) fn is_suspended(tenant: TenantId) -> Statement {
    sql!("(SELECT status FROM tenants WHERE id = ?1) <> 'ACTIVE'", tenant)
}

/// Stops or allows all changes in the caller's tenant.
pub async fn set_frozen(
    services: &Services,
    by: &Principal,
    frozen: bool,
    reason: Option<&str>,
) -> Result<(), Refusal> {
    text::REASON.check(reason.unwrap_or_default())?;
    let mut transaction = Transaction::by(services, by);
    transaction.write(sql!("UPDATE tenants SET frozen = ?2 WHERE id = ?1", by.tenant, frozen));
    transaction.record(by.tenant, &if frozen { Act::Freeze { reason } } else { Act::Unfreeze { reason } });
    transaction.commit().await
}

/// Makes a person the admin of a tenant that has none.
pub async fn appoint_person(
    services: &Services,
    by: &Principal,
    tenant: &str,
    email: Email,
) -> Result<Member, Refusal> {
    let (mut transaction, id) = appointment(services, by, tenant).await?;
    let select = members::enrol(
        &mut transaction,
        id,
        services.new_id(),
        &AccessIdentity::Email(email),
        None,
        Role::Admin,
    )?;
    transaction.commit_reading(select).await
}

/// Makes an admin, with a token, in a tenant that has none.
pub async fn appoint_with_token(
    services: &Services,
    by: &Principal,
    tenant: &str,
    name: &str,
) -> Result<Issued, Refusal> {
    let (transaction, id) = appointment(services, by, tenant).await?;
    let new = NewToken { name, holder: Holder::NewMember(Role::Admin), scope: Scope::Full, expires_at: None };
    tokens::issue_in(services, transaction, id, by, &new).await
}

/// A system admin can start a tenant off. To rescue one whose admins cannot really sign in, they must
/// suspend it first, which nobody in it can overlook.
async fn appointment<'a>(
    services: &'a Services,
    by: &Principal,
    tenant: &str,
) -> Result<(Transaction<'a>, TenantId), Refusal> {
    let id = resolve(services, tenant).await?;
    let mut transaction = Transaction::by(services, by);
    let refusal =
        Refusal::Conflict("the tenant has an admin, and only they may add others; if they are locked out, suspend the tenant first".into());
    let has_an_admin = members::has_an_admin(id, transaction.now);
    let sql = format!("{} AND NOT {}", has_an_admin.sql, is_suspended(id).sql);
    transaction.refuse_if(Statement { sql: sql.into(), ..has_an_admin }, refusal);
    Ok((transaction, id))
}

fn found(
    transaction: &mut Transaction,
    id: TenantId,
    slug: &str,
    name: &str,
    tier: Tier,
    registered_by: Option<&Email>,
) -> Result<TenantId, Refusal> {
    text::NAME.check(name)?;
    transaction.write(sql!(
        "INSERT INTO tenants (id, slug, name, status, tier, registered_by, created_at) VALUES (?1, ?2, ?3, 'ACTIVE', ?4, ?5, ?6)",
        id,
        slug,
        name,
        tier,
        registered_by.map(Email::as_str),
        transaction.now,
    ));
    transaction.write(artifacts::install_cloudflare(id, transaction.now));
    transaction.record(id, &Act::CreateTenant { slug, name, tier });
    Ok(id)
}

async fn resolve(services: &Services, name: &str) -> Result<TenantId, Refusal> {
    text::SLUG.check(name)?;
    let tenant = find(&*services.db, name).await?;
    tenant.map(|tenant| tenant.id).ok_or_else(|| Refusal::NotFound(format!("there is no tenant {name}")))
}

async fn first(db: &dyn Database, select: Statement) -> Result<Option<Tenant>, StoreError> {
    let [rows] = query(db, [select]).await?;
    row::first(rows)
}

fn select(id: TenantId) -> Statement {
    sql!("SELECT * FROM tenants WHERE id = ?1", id)
}
