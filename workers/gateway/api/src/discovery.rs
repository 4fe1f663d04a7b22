//! The OIDC issuer's public documents, from which a cloud learns to verify the runner's tokens.

use mnemose_domain::system::ISSUER_VARIABLE;
use mnemose_store::{Services, StoreError, issuer};
use serde_json::{Value, json};

use crate::{Request, Response, call::Call, public};

pub(crate) const CONFIGURATION_PATH: &str = "/.well-known/openid-configuration";
pub(crate) const KEYS_PATH: &str = "/.well-known/jwks.json";

pub(crate) async fn answer(
    call: &Call,
    request: &Request,
    document: impl AsyncFnOnce(&Services) -> Result<Value, StoreError>,
) -> Response {
    if let Err(refusal) = public::admit(call, request) {
        return refusal;
    }
    match document(&call.services).await {
        Ok(document) => Response::json(200, document.to_string()),
        Err(error) => Response::json(503, json!({ "error": call.conceal(&error.to_string()) }).to_string()),
    }
}

/// The issuer is the installed one, whichever host was asked.
pub(crate) async fn configuration(services: &Services) -> Result<Value, StoreError> {
    let issuer = services.runtime.variable(ISSUER_VARIABLE)?;
    Ok(json!({
        "issuer": issuer,
        "jwks_uri": format!("{issuer}{KEYS_PATH}"),
        "response_types_supported": ["id_token"],
        "subject_types_supported": ["public"],
        "id_token_signing_alg_values_supported": [issuer::ALGORITHM],
        "claims_supported": ["iss", "sub", "aud", "iat", "exp", "jti", "command", "operation"],
    }))
}

pub(crate) async fn keys(services: &Services) -> Result<Value, StoreError> {
    let keys: Value = issuer::published(services).await?.into_iter().map(|key| key.jwk).collect();
    Ok(json!({ "keys": keys }))
}
