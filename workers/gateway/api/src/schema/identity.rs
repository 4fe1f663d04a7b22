//! Who the caller is, and browser sessions.

use async_graphql::{Context, ID, Object, Result, SimpleObject};
use mnemose_store::{members, sessions, tenants};

use super::{members::Member, tenants::Tenant, tokens::TokenScope};
use crate::{call::resolve, error::refused};

#[derive(Default)]
pub(crate) struct IdentityQuery;

#[Object]
impl IdentityQuery {
    /// Whom this request's credential stands for.
    async fn viewer(&self, context: &Context<'_>) -> Result<Viewer> {
        resolve(context, async |call| {
            let email = call.caller.verified_email().map(ToString::to_string);
            let Some(principal) = call.caller.principal() else {
                return Ok(Viewer { email, member: None, tenant: None, scope: None, token_id: None });
            };
            let db = &*call.services.db;
            let tenant_id = principal.tenant.to_string();
            let (member, tenant) = futures::try_join!(
                members::find(db, principal.tenant, principal.id),
                tenants::find(db, &tenant_id)
            )?;
            Ok(Viewer {
                email,
                member: member.map(Into::into),
                tenant: tenant.map(Into::into),
                scope: Some(principal.scope.into()),
                token_id: principal.token().map(Into::into),
            })
        })
        .await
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
}
