//! Exchanges a token for Google's, and that for a service account's.

use serde_json::{Value, json};

use super::{Exchange, bearer, refusal};
use crate::WebReply;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
/// More than an attempt's three time limits.
const LIFETIME: &str = "900s";

pub(super) async fn sign_in(
    exchange: &Exchange<'_>,
    token: &str,
    identity_provider: &str,
    service_account: Option<&str>,
) -> Result<String, String> {
    let fields = [
        ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
        ("audience", &format!("//iam.googleapis.com/{identity_provider}")),
        ("scope", SCOPE),
        ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
        ("subject_token_type", "urn:ietf:params:oauth:token-type:jwt"),
        ("subject_token", token),
    ];
    let reply = exchange.post_form("https://sts.googleapis.com/v1/token".into(), &fields).await?;
    let federated = token_in(&reply, "access_token", token)?;
    let Some(account) = service_account else { return Ok(federated) };

    let url = format!(
        "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/{account}:generateAccessToken"
    );
    let headers = vec![bearer(&federated), ("content-type".into(), "application/json".into())];
    let reply =
        exchange.post(url, headers, json!({ "scope": [SCOPE], "lifetime": LIFETIME }).to_string()).await?;
    token_in(&reply, "accessToken", &federated)
}

fn token_in(reply: &WebReply, field: &str, sent: &str) -> Result<String, String> {
    let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let message = answer["error_description"].as_str().or(answer["error"]["message"].as_str());
    answer[field].as_str().map(Into::into).ok_or_else(|| refusal(reply, message, sent))
}
