//! Who the caller is, and browser sessions.

use async_graphql::{Context, Enum, ID, Object, Result, SimpleObject, resolver_utils::EnumType};
use mnemose_domain::principal::{Caller, Principal};
use mnemose_store::{members, sessions, tenants};

use super::{members::Member, tenants::Tenant, tokens::TokenScope};
use crate::{
    call::{Call, act, resolve},
    error::{Code, refused},
};

#[derive(Default)]
pub(crate) struct IdentityQuery;

#[Object]
impl IdentityQuery {
    /// Whom this request's credential stands for.
    async fn viewer(&self, context: &Context<'_>) -> Result<Viewer> {
        resolve(context, async |call| Viewer::of(call, &call.caller).await).await
    }
}

#[derive(Default)]
pub(crate) struct IdentityMutation;

#[Object]
impl IdentityMutation {
    /// Opens a browser session for the bearer token that this request carries, and sets its cookie.
    /// It lasts 12 hours, and ends sooner if that token does. Always gives true.
    async fn sign_in(&self, context: &Context<'_>) -> Result<bool> {
        resolve(context, async |call| {
            call.cookie.set(&sessions::open(&call.services, call.principal()?).await.map_err(refused)?);
            Ok(true)
        })
        .await
    }

    /// Gives a code with which one browser can sign in as this request's bearer token, within 12
    /// hours. It replaces the member's earlier code.
    async fn create_sign_in_code(&self, context: &Context<'_>) -> Result<String> {
        act(context, async |services, by| Ok(sessions::offer(services, by).await?.expose())).await
    }

    /// Opens the session that a code stands for, and sets its cookie. It needs no other credential.
    async fn redeem_sign_in_code(
        &self,
        context: &Context<'_>,
        #[graphql(secret, desc = "What `createSignInCode` gave.")] code: String,
    ) -> Result<Viewer> {
        let spent = || Code::Unauthenticated.error("this sign-in link is unknown, used or too old");
        let code = code.parse().map_err(|_| spent())?;
        resolve(context, async |call| {
            let (secret, principal) = sessions::claim(&call.services, &code).await?.ok_or_else(spent)?;
            call.cookie.set(&secret);
            Viewer::of(call, &Caller::Member(principal)).await
        })
        .await
    }

    /// Ends the browser session at once, and tells whether the request had one.
    async fn sign_out(&self, context: &Context<'_>) -> Result<bool> {
        resolve(context, async |call| {
            let Some(secret) = call.cookie.secret() else { return Ok(false) };
            sessions::close(&call.services, secret).await?;
            call.cookie.clear();
            Ok(true)
        })
        .await
    }
}

/// The caller.
#[derive(SimpleObject)]
struct Viewer {
    /// The address that Cloudflare Access verified for this request; null for any other credential.
    email: Option<String>,
    /// The caller's membership; null for a person who belongs to no tenant.
    member: Option<Member>,
    /// The tenant in which this request acts; null for a person who belongs to none.
    tenant: Option<Tenant>,
    /// How much of the member's role this credential may use.
    scope: Option<TokenScope>,
    /// The token behind this request or its session; null for Access.
    token_id: Option<ID>,
    /// What this credential may do, so that a client can offer only that.
    permissions: Vec<Permission>,
}

impl Viewer {
    async fn of(call: &Call, caller: &Caller) -> Result<Self> {
        let (db, principal) = (&*call.services.db, caller.principal());
        let (member, tenant) = match principal {
            Some(by) => {
                let tenant = by.tenant.to_string();
                futures::try_join!(members::find(db, by.tenant, by.id), tenants::find(db, &tenant))?
            }
            None => (None, None),
        };
        let permissions = Permission::items().iter().map(|item| item.value);
        Ok(Self {
            email: caller.verified_email().map(ToString::to_string),
            member: member.map(Into::into),
            tenant: tenant.map(Into::into),
            scope: principal.map(|by| by.scope.into()),
            token_id: principal.and_then(Principal::token).map(Into::into),
            permissions: permissions.filter(|&permission| caller.may(permission.into())).collect(),
        })
    }
}

/// Something that a credential may do.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "mnemose_domain::principal::Permission")]
enum Permission {
    /// Read what anyone can.
    Public,
    /// Ask who they are, and revoke the token that they are using.
    Identify,
    /// See their own tokens, or as an admin the tenant's.
    ListTokens,
    /// See the installation's health and release.
    Attend,
    /// Use the installer's checks.
    Probe,
    /// See commands.
    ReadCommands,
    /// Request commands, and cancel their own.
    RequestCommands,
    /// Post to the webhooks that take alerts.
    SendAlerts,
    /// Enrol as an executor, and take jobs.
    Execute,
    /// Approve, reject, cancel and resolve commands, and file receipts.
    Approve,
    /// See the catalog, the record, flags, artifacts and cloud projects.
    ReadSettings,
    /// See members and proposals.
    ActAsPerson,
    /// Make tokens for themselves, and open browser sessions.
    IssueTokens,
    /// Manage the tenant.
    Administer,
    /// See the system tenant and the install report.
    ReadSystem,
    /// Manage tenants, the marketplace and the installation's settings.
    AdministerSystem,
}
