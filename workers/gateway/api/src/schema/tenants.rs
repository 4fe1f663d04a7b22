//! Tenants.

use async_graphql::{Context, Enum, ID, InputObject, Object, Result, SimpleObject};
use mnemose_domain::text::Email;
use mnemose_store::tenants::{self, Update};

use super::{
    connection::{connection, paging},
    date_time::DateTime,
    members::Member,
    tokens::IssuedToken,
};
use crate::{
    call::{act, resolve},
    error::{bad_input, refused},
};

#[derive(Default)]
pub(crate) struct TenantQuery;

#[Object]
impl TenantQuery {
    /// Every tenant, by slug. For system admins.
    async fn tenants(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<TenantConnection> {
        let paging = paging(first, after)?;
        resolve(context, async |call| {
            Ok(tenants::list(&*call.services.db, &paging).await.map_err(refused)?.into())
        })
        .await
    }

    /// The tenants of a person whom Access has verified, by slug. The header `Mnemose-Tenant` picks
    /// the one in which a request acts.
    async fn my_tenants(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<TenantConnection> {
        let paging = paging(first, after)?;
        resolve(context, async |call| {
            Ok(tenants::of_person(&*call.services.db, call.verified_email()?, &paging)
                .await
                .map_err(refused)?
                .into())
        })
        .await
    }
}

#[derive(Default)]
pub(crate) struct TenantMutation;

#[Object]
impl TenantMutation {
    /// Makes a tenant, with the `cloudflare` artifact and no members. Repeating it gives the same
    /// tenant. For system admins.
    async fn create_tenant(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The new tenant.")] input: CreateTenantInput,
    ) -> Result<Tenant> {
        let CreateTenantInput { slug, name, tier } = input;
        resolve(context, async |call| {
            let name = name.as_deref().unwrap_or(&slug);
            Ok(tenants::create(&call.services, call.principal()?, &slug, name, tier.into())
                .await
                .map_err(refused)?
                .into())
        })
        .await
    }

    /// Makes a tenant whose admin is the caller, a person whom Access has verified. Repeating it
    /// gives the same tenant. It needs the system tenant's flag `self-registration`.
    async fn register_self(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The tenant's name.")] name: String,
    ) -> Result<Tenant> {
        resolve(context, async |call| {
            Ok(tenants::register(&call.services, call.verified_email()?, &name)
                .await
                .map_err(refused)?
                .into())
        })
        .await
    }

    /// Renames, suspends or reactivates a tenant, or changes its tier. For system admins.
    async fn update_tenant(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The tenant's slug or id.")] tenant: String,
        #[graphql(desc = "What to change.")] input: UpdateTenantInput,
    ) -> Result<Tenant> {
        let update = Update {
            name: input.name.as_deref(),
            tier: input.tier.map(Into::into),
            status: input.status.map(Into::into),
        };
        act(context, async |services, by| tenants::update(services, by, &tenant, &update).await).await
    }

    /// Makes a person the admin of a tenant that has no admin who can sign in. For system admins.
    async fn appoint_tenant_admin(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The tenant's slug or id.")] tenant: String,
        #[graphql(desc = "The address by which Access knows the person.")] email: String,
    ) -> Result<Member> {
        let email = Email::parse(&email).map_err(bad_input)?;
        act(context, async |services, by| tenants::appoint_person(services, by, &tenant, email).await).await
    }

    /// As `appointTenantAdmin`, for an admin who signs in with a token.
    async fn issue_tenant_admin_token(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The tenant's slug or id.")] tenant: String,
        #[graphql(desc = "What to call the admin.")] name: String,
    ) -> Result<IssuedToken> {
        act(context, async |services, by| tenants::appoint_with_token(services, by, &tenant, &name).await)
            .await
    }

    /// Freezes or unfreezes the caller's tenant, and gives the switch as it now stands. Reads still
    /// run in a frozen tenant.
    async fn set_frozen(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Whether commands that change things are to be stopped.")] frozen: bool,
        #[graphql(desc = "Why, for the record. Up to 2,000 characters.")] reason: Option<String>,
    ) -> Result<bool> {
        resolve(context, async |call| {
            tenants::set_frozen(&call.services, call.principal()?, frozen, reason.as_deref())
                .await
                .map_err(refused)?;
            Ok(frozen)
        })
        .await
    }
}

/// A tenant to make.
#[derive(InputObject)]
struct CreateTenantInput {
    /// Its unique short name: up to 64 lower-case letters, digits, dots, dashes and underscores.
    slug: String,
    /// The name that people know it by; the slug if left out.
    name: Option<String>,
    /// Its tier.
    #[graphql(default_with = "TenantTier::Free")]
    tier: TenantTier,
}

/// Changes to a tenant. What is left out stays as it is.
#[derive(InputObject)]
struct UpdateTenantInput {
    /// A new name.
    name: Option<String>,
    /// A new tier.
    tier: Option<TenantTier>,
    /// A new status.
    status: Option<TenantStatus>,
}

/// An organisation, with its own members and commands.
#[derive(SimpleObject)]
pub(super) struct Tenant {
    /// The tenant's UUID.
    id: ID,
    /// Its unique short name.
    slug: String,
    /// The name that people know it by.
    name: String,
    /// Whether it can act.
    status: TenantStatus,
    /// Its tier.
    tier: TenantTier,
    /// Whether commands that change things are stopped.
    frozen: bool,
    /// When it was made.
    created_at: DateTime,
}

connection!(TenantConnection of Tenant);

impl From<tenants::Tenant> for Tenant {
    fn from(tenant: tenants::Tenant) -> Self {
        Self {
            id: tenant.id.into(),
            slug: tenant.slug,
            name: tenant.name,
            status: tenant.status.into(),
            tier: tenant.tier.into(),
            frozen: tenant.frozen,
            created_at: DateTime(tenant.created_at),
        }
    }
}

/// Whether a tenant can act.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "mnemose_domain::tenant::Status")]
enum TenantStatus {
    /// It can.
    Active,
    /// Its members can do nothing, and its waiting commands are refused.
    Suspended,
}

/// A label that the installation's owner gives a tenant. Mnemose sets no limits by it.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "mnemose_domain::tenant::Tier")]
enum TenantTier {
    /// The lowest, and that of a tenant which registered itself.
    Free,
    /// The middle one.
    Team,
    /// The highest, and that of the system tenant.
    Enterprise,
}
