//! The calls to Tailscale's API.

use std::cell::RefCell;

use http::{Method, StatusCode, header};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    access::{Access, Credential},
    key::{self, Key},
};
use crate::{
    Failure, Request, Response, Result, Wire,
    wire::{self, Repeat},
};

/// In any other type the policy file loses its comments.
const HUJSON: &str = "application/hujson";
const EDIT_TRIES: usize = 5;

pub struct Client<'a> {
    pub wire: &'a dyn Wire,
    pub access: &'a Access,
    /// An OAuth client's access token.
    pub token: &'a RefCell<Option<String>>,
    pub tailnet: String,
}

impl Client<'_> {
    pub async fn policy(&self) -> Result<String> {
        Ok(self.versioned_policy().await?.0)
    }

    /// Writes only over the version that `edit` was given.
    pub async fn edit_policy(&self, edit: impl Fn(&str) -> Result<String>) -> Result<()> {
        for _ in 0..EDIT_TRIES {
            let (text, version) = self.versioned_policy().await?;
            let edited = edit(&text)?;
            if edited == text {
                return Ok(());
            }
            let request = self.request(Method::POST, &["acl"]).header(header::IF_MATCH, version);
            let request = request.header(header::CONTENT_TYPE, HUJSON).header(header::ACCEPT, HUJSON);
            let reply = self.send(request.body(edited.into()), Repeat::Harmless).await?;
            if reply.status() != StatusCode::PRECONDITION_FAILED {
                return self.accept(reply, "change the policy file", "policy_file").map(drop);
            }
        }
        Err(Failure::new("the tailnet's policy file keeps changing", "try again when nobody is editing it"))
    }

    async fn versioned_policy(&self) -> Result<(String, http::HeaderValue)> {
        let request = self.request(Method::GET, &["acl"]).header(header::ACCEPT, HUJSON);
        let reply = self.send(request.body(vec![]), Repeat::Harmless).await?;
        let reply = self.accept(reply, "read the policy file", "policy_file")?;
        let version = reply.headers().get(header::ETAG).cloned().ok_or_else(unexpected)?;
        Ok((String::from_utf8(reply.into_body()).map_err(|_| unexpected())?, version))
    }

    /// Those that can still be used, whoever made them.
    pub async fn keys(&self) -> Result<Vec<Key>> {
        #[derive(Deserialize)]
        struct Listing {
            keys: Option<Vec<Key>>,
        }
        let request = http::Request::get(self.url(&["tailnet", &self.tailnet, "keys"]) + "?all=true");
        let reply = self.send(request.body(vec![]), Repeat::Harmless).await?;
        let listing: Listing = parse(&self.accept(reply, "list keys", "auth_keys")?)?;
        let mut keys = vec![];
        for key in listing.keys.into_iter().flatten() {
            // Tailscale's own client counts on nothing but the id in a listing.
            keys.extend(if key.created.is_some() { Some(key) } else { self.key(&key.id).await? });
        }
        keys.retain(|key| !key.invalid);
        Ok(keys)
    }

    pub async fn key(&self, id: &str) -> Result<Option<Key>> {
        let reply =
            self.send(self.request(Method::GET, &["keys", id]).body(vec![]), Repeat::Harmless).await?;
        if reply.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        parse(&self.accept(reply, "read a key", "auth_keys")?)
    }

    /// Gives the secret, which Tailscale never tells again.
    pub async fn create_key(&self, tag: &str, body: &Value) -> Result<String> {
        #[derive(Deserialize)]
        struct Created {
            id: String,
            key: String,
        }
        let request = self.request(Method::POST, &["keys"]).header(header::CONTENT_TYPE, "application/json");
        let reply = self.send(request.body(body.to_string().into()), Repeat::Never).await?;
        let may_be_the_tag = reply.status() == StatusCode::BAD_REQUEST;
        let reply = self.accept(reply, "create a key", "auth_keys").map_err(|mut failure| {
            if may_be_the_tag && matches!(self.access.credential, Credential::Client { .. }) {
                failure.remedy =
                    format!("use an OAuth client whose only tag is {tag}, or an admin's API key");
            }
            failure
        })?;
        let Created { id, key } = parse(&reply)?;
        if key::id_in(&key) != Some(id.as_str()) {
            self.revoke_key(&id).await?;
            return Err(unexpected());
        }
        Ok(key)
    }

    pub async fn revoke_key(&self, id: &str) -> Result<()> {
        let reply =
            self.send(self.request(Method::DELETE, &["keys", id]).body(vec![]), Repeat::Harmless).await?;
        if reply.status() == StatusCode::NOT_FOUND {
            return Ok(());
        }
        self.accept(reply, "revoke a key", "auth_keys").map(drop)
    }

    fn url(&self, path: &[&str]) -> String {
        let mut url = self.access.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(["api", "v2"]).extend(path);
        }
        url.into()
    }

    fn request(&self, method: Method, path: &[&str]) -> http::request::Builder {
        http::Request::builder()
            .method(method)
            .uri(self.url(&[&["tailnet", self.tailnet.as_str()], path].concat()))
    }

    async fn send(&self, request: http::Result<Request>, repeat: Repeat) -> Result<Response> {
        let request = request.map_err(|_| self.malformed())?;
        let had_token = self.token.borrow().is_some();
        let reply = self.send_signed(request.clone(), repeat).await?;
        // A token lasts an hour, and a plan may wait longer than that for a yes.
        if had_token && reply.status() == StatusCode::UNAUTHORIZED {
            self.token.take();
            return self.send_signed(request, repeat).await;
        }
        Ok(reply)
    }

    async fn send_signed(&self, mut request: Request, repeat: Repeat) -> Result<Response> {
        let bearer = format!("Bearer {}", self.bearer().await?);
        let mut bearer = http::HeaderValue::try_from(bearer).map_err(|_| self.malformed())?;
        bearer.set_sensitive(true);
        request.headers_mut().insert(header::AUTHORIZATION, bearer);
        wire::call(self.wire, "Tailscale", request, repeat).await
    }

    async fn bearer(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Issued {
            access_token: String,
        }
        let Credential::Client { id, secret } = &self.access.credential else {
            return Ok(self.access.secret().into());
        };
        if let Some(token) = self.token.borrow().clone() {
            return Ok(token);
        }
        let form = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([
                ("grant_type", "client_credentials"),
                ("client_id", id),
                ("client_secret", secret),
            ])
            .finish();
        let request = http::Request::post(self.url(&["oauth", "token"]))
            .header(header::CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(form.into())
            .map_err(|_| self.malformed())?;
        let reply = wire::call(self.wire, "Tailscale", request, Repeat::Harmless).await?;
        let issued: Issued = parse(&self.accept(reply, "sign in", "policy_file")?)?;
        self.token.replace(Some(issued.access_token.clone()));
        Ok(issued.access_token)
    }

    fn accept(&self, reply: Response, action: &str, scope: &str) -> Result<Response> {
        let (status, source) = (reply.status(), self.access.source);
        let remedy = match status.as_u16() {
            200..300 => return Ok(reply),
            401 => format!("check that the credential in {source} is whole, and neither expired nor revoked"),
            403 => format!("the credential in {source} must be an admin's, or have the scope `{scope}`"),
            404 => format!("check that the credential in {source} is for the tailnet {:?}", self.tailnet),
            400 => "correct that in Tailscale's admin console, then try again".into(),
            _ => "try again later".into(),
        };
        let body: Value = parse(&reply).unwrap_or_default();
        let message =
            body["message"].as_str().unwrap_or("no reason given").replace(self.access.secret(), "…");
        let message = message.replace(char::is_control, " ");
        Err(Failure::new(format!("Tailscale refused to {action} ({status}): {message:.300}"), remedy))
    }

    fn malformed(&self) -> Failure {
        let remedy = format!("check {} and TAILSCALE_BASE_URL for stray characters", self.access.source);
        Failure::new("no request to Tailscale can be made from these settings", remedy)
    }
}

/// The parser's own error is dropped, since it may quote a secret.
fn parse<T: DeserializeOwned>(reply: &Response) -> Result<T> {
    serde_json::from_slice(reply.body()).map_err(|_| unexpected())
}

fn unexpected() -> Failure {
    Failure::new("Tailscale's reply is not as its API describes", "check TAILSCALE_BASE_URL and any proxy")
}
