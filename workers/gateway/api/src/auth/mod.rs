//! Finds out who sent a request: by bearer token, else by session cookie, else by Access JWT.

mod access_jwt;
pub(crate) mod cookie;
mod session;
mod signing_keys;

use async_graphql::{Error, Result};
use mnemose_domain::{
    principal::{AccessIdentity, Caller, Principal},
    text,
    token::Token,
};
use mnemose_store::{identity, tenants};

use crate::{
    Request,
    call::Call,
    error::{Code, bad_input},
};

/// Must come with a session cookie. No other site's page can set it, since CORS never allows cookies.
pub(crate) const CSRF_HEADER: &str = "mnemose-csrf";
/// Picks a tenant, by slug or id, for an Access identity that belongs to several.
pub(crate) const TENANT_HEADER: &str = "mnemose-tenant";
const JWT_HEADER: &str = "cf-access-jwt-assertion";

pub(crate) async fn identify(call: &Call, request: &Request) -> Result<Caller> {
    if let Some(authorization) = request.header("authorization") {
        return in_named_tenant(call, request, by_token(call, authorization).await?).await;
    }
    // A session that has ended counts as none, so that the sign-in page still loads.
    if let Some(secret) = call.cookie.secret() {
        require_own_page(request)?;
        if request.header(CSRF_HEADER).is_none() {
            return Err(
                Code::Forbidden.error("a request with a session cookie needs the header `Mnemose-CSRF`")
            );
        }
        if let Some(principal) = session::holder(&call.services, secret).await? {
            return in_named_tenant(call, request, principal).await;
        }
    }
    match request.header(JWT_HEADER) {
        Some(jwt) => by_access(call, request, jwt).await,
        None => Ok(Caller::Anonymous),
    }
}

/// A token that does not work is refused even where none is needed, so that its holder finds out.
async fn by_token(call: &Call, authorization: &str) -> Result<Principal> {
    let token = mnemose_http::bearer_token(authorization)
        .ok_or_else(|| unauthenticated("the Authorization header must be `Bearer` and a token"))?;
    let token = token.parse::<Token>().map_err(unauthenticated)?;
    let holder =
        identity::authenticate(&*call.services.db, &token.hash(), call.services.runtime.now()).await?;
    holder.ok_or_else(|| unauthenticated("the token is unknown, expired or revoked"))
}

/// A token belongs to one tenant, so a change that is meant for another must not land in it.
async fn in_named_tenant(call: &Call, request: &Request, principal: Principal) -> Result<Caller> {
    if let Some(name) = request.header(TENANT_HEADER) {
        text::SLUG.check(name).map_err(bad_input)?;
        if tenants::find(&*call.services.db, name).await?.is_none_or(|tenant| tenant.id != principal.tenant) {
            return Err(Code::Forbidden.error(format!("this token does not belong to the tenant {name}")));
        }
    }
    Ok(Caller::Member(principal))
}

async fn by_access(call: &Call, request: &Request, jwt: &str) -> Result<Caller> {
    require_own_page(request)?;
    let Some(identity) = access_jwt::verify(call, jwt).await? else { return Ok(Caller::Anonymous) };
    let tenant = request.header(TENANT_HEADER);
    tenant.map(|name| text::SLUG.check(name)).transpose().map_err(bad_input)?;
    match (identity::by_access(&*call.services.db, &identity, tenant).await?, identity, tenant) {
        (Some(principal), ..) => Ok(Caller::Member(principal)),
        (None, _, Some(tenant)) => {
            Err(Code::Forbidden.error(format!("you are not a member of the tenant {tenant}")))
        }
        (None, AccessIdentity::Email(email), None) => Ok(Caller::Visitor(email)),
        (None, AccessIdentity::ServiceToken(_), None) => {
            Err(Code::Forbidden.error("this service token is not a member of any tenant"))
        }
    }
}

/// A browser adds its cookies to a request whichever page makes it, and Access turns its own cookie
/// into a JWT. So neither counts when the browser says that the page is another's.
fn require_own_page(request: &Request) -> Result<()> {
    let is_foreign = request.header("origin").is_some_and(|origin| origin != request.own_origin())
        || matches!(request.header("sec-fetch-site"), Some("cross-site" | "same-site"));
    if is_foreign {
        Err(Code::Forbidden.error("a page on another site must use a bearer token"))
    } else {
        Ok(())
    }
}

fn unauthenticated(cause: impl std::fmt::Display) -> Error {
    Code::Unauthenticated.error(cause)
}
