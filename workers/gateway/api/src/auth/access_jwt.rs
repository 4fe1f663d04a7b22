//! Verifies the JWT with which Cloudflare Access vouches for a person or a service token.

use async_graphql::{Error, Result};
use jsonwebtoken::{Algorithm, Validation, errors::ErrorKind};
use mnemose_domain::{
    principal::AccessIdentity,
    system::{TRUSTED_AUDIENCES_KEY, TRUSTED_ISSUER_KEY},
    text::Email,
};
use mnemose_store::settings;
use serde::Deserialize;

use super::{signing_keys, unauthenticated};
use crate::call::Call;

const MAX_BYTES: usize = 16 * 1024;
/// How far the issuer's clock may be ahead of ours, in seconds.
const CLOCK_SKEW: i64 = 60;

#[derive(Deserialize)]
struct Claims {
    exp: i64,
    nbf: Option<i64>,
    email: Option<String>,
    /// A service token's client id.
    common_name: Option<String>,
}

/// `None` where no issuer is trusted, since the header then means nothing.
pub(super) async fn verify(call: &Call, jwt: &str) -> Result<Option<AccessIdentity>> {
    let Some(issuer) = call.services.config.get(TRUSTED_ISSUER_KEY).await? else { return Ok(None) };
    let issuer = issuer.trim().trim_end_matches('/');
    if jwt.len() > MAX_BYTES {
        return Err(refused(&format!("is longer than the limit of {MAX_BYTES} bytes")));
    }
    let key_id =
        jsonwebtoken::decode_header(jwt).map_err(explain)?.kid.ok_or_else(|| refused("names no key"))?;
    let key = signing_keys::find(call, issuer, &key_id)
        .await?
        .ok_or_else(|| refused("names a key that the issuer does not have"))?;

    let mut validation = Validation::new(Algorithm::RS256);
    validation.set_issuer(&[issuer]);
    validation.set_audience(&settings::list(&call.services, TRUSTED_AUDIENCES_KEY).await?);
    validation.set_required_spec_claims(&["iss", "aud", "exp"]);
    // Times are checked below, against the one clock that everything else uses.
    validation.validate_exp = false;
    let claims = jsonwebtoken::decode::<Claims>(jwt, &key, &validation).map_err(explain)?.claims;

    let now = call.services.runtime.now().as_second();
    let present = |claim: Option<String>| claim.filter(|text| !text.is_empty());
    match (present(claims.email), present(claims.common_name)) {
        _ if claims.exp <= now => Err(refused("has expired")),
        _ if claims.nbf.is_some_and(|start| start > now + CLOCK_SKEW) => Err(refused("is not valid yet")),
        (Some(email), _) => Ok(Some(AccessIdentity::Email(Email::parse(&email).map_err(unauthenticated)?))),
        (None, Some(client_id)) => Ok(Some(AccessIdentity::ServiceToken(client_id))),
        (None, None) => Err(refused("names neither a person nor a service token")),
    }
}

fn explain(error: jsonwebtoken::errors::Error) -> Error {
    refused(match error.kind() {
        ErrorKind::InvalidSignature => "has a wrong signature",
        ErrorKind::InvalidIssuer => "is from another issuer",
        ErrorKind::InvalidAudience => "is for an audience that `auth:trusted_audiences` does not hold",
        ErrorKind::InvalidAlgorithm => "is not signed with RS256",
        _ => "is malformed",
    })
}

fn refused(cause: &str) -> Error {
    unauthenticated(format!("the Access JWT {cause}"))
}
