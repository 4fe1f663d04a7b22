//! Reaches an install from outside, as its users do.

use std::time::Duration;

use async_trait::async_trait;
use mnemose_client::Client;
use mnemose_client::http::client_for;
use mnemose_domain::key::Key;
use mnemose_domain::token::Token;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::report::{Entry, Recorder};
use crate::verify::{self, Expected};
use crate::{Problem, Result};

#[async_trait(?Send)]
pub trait Edge {
    /// Where a hostname is reached.
    async fn origin(&self, host: &str) -> Result<Url>;

    /// Runs every check against the gateway at `origin`.
    async fn check(&self, origin: &Url, expected: &Expected, recorder: &Recorder<'_>) -> Result<Vec<Entry>>;

    /// Asks the gateway for the install key, under the pad that it was deployed with.
    async fn wrapped_key(&self, origin: &Url, probe_token: &Token) -> Result<Key>;
}

pub struct HttpEdge {
    /// Stands in for DNS on a local Cloudflare, where each hostname is a port of this machine.
    pub resolver: Option<Resolver>,
    /// How long a check may wait for Cloudflare to become consistent.
    pub patience: Duration,
}

pub struct Resolver {
    pub url: Url,
    pub token: SecretString,
}

impl Resolver {
    async fn resolve(&self, host: &str) -> Result<Url> {
        #[derive(Deserialize)]
        struct Reply {
            origin: Url,
        }
        let request = client_for(&self.url)?
            .get(format!("{}/{host}", self.url))
            .bearer_auth(self.token.expose_secret());
        let reply = async { request.send().await?.error_for_status()?.json::<Reply>().await };
        let unresolved = |error| {
            Problem::new(
                format!("cannot resolve {host}: {error}"),
                "use the variables of a running `mnemose dev`",
            )
        };
        Ok(reply.await.map_err(unresolved)?.origin)
    }
}

#[async_trait(?Send)]
impl Edge for HttpEdge {
    async fn origin(&self, host: &str) -> Result<Url> {
        match &self.resolver {
            Some(resolver) => resolver.resolve(host).await,
            None => format!("https://{host}").parse().map_err(|error| {
                Problem::new(format!("{host:?} is not a hostname: {error}"), "choose another").into()
            }),
        }
    }

    async fn check(&self, origin: &Url, expected: &Expected, recorder: &Recorder<'_>) -> Result<Vec<Entry>> {
        verify::run(Client::new(origin.clone())?, expected, self.patience, recorder).await
    }

    async fn wrapped_key(&self, origin: &Url, probe_token: &Token) -> Result<Key> {
        let client = Client::new(origin.clone())?.with_token(probe_token.clone());
        let answer: Value = client.graphql("mutation { wrapInstallKey }", json!({})).await?;
        let wrapped = answer["wrapInstallKey"].as_str().unwrap_or_default().parse();
        Ok(wrapped.map_err(|error| Problem::new(error, "install this release's gateway"))?)
    }
}
