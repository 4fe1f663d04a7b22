//! Where Tailscale's API is, and the credentials for it, from the variables that its own tools read.

use url::Url;

use crate::{Failure, Result, wire::is_private};

pub type Variables = dyn Fn(&str) -> Option<String>;

/// The name in Tailscale's Terraform provider, then the one in its GitOps tool.
type Names = [&'static str; 2];

const API_KEY: Names = ["TAILSCALE_API_KEY", "TS_API_KEY"];
const CLIENT_ID: Names = ["TAILSCALE_OAUTH_CLIENT_ID", "TS_OAUTH_ID"];
const CLIENT_SECRET: Names = ["TAILSCALE_OAUTH_CLIENT_SECRET", "TS_OAUTH_SECRET"];
const TAILNET: Names = ["TAILSCALE_TAILNET", "TS_TAILNET"];
const BASE_URL: &str = "TAILSCALE_BASE_URL";

pub enum Credential {
    ApiKey(String),
    Client { id: String, secret: String },
}

pub struct Access {
    pub base: Url,
    pub credential: Credential,
    /// The variable that holds the secret.
    pub source: &'static str,
}

impl Access {
    pub fn find(variables: &Variables) -> Result<Self> {
        let found = [API_KEY, CLIENT_ID, CLIENT_SECRET].map(|names| first(variables, &names));
        let (source, credential) = match found {
            [Some((source, key)), None, None] => (source, Credential::ApiKey(key)),
            [None, Some((_, id)), Some((source, secret))] => (source, Credential::Client { id, secret }),
            found => {
                let set: Vec<_> = found.iter().flatten().map(|&(name, _)| name).collect();
                let cause = match set.join(" and ").as_str() {
                    "" => {
                        let names = [API_KEY, CLIENT_ID, CLIENT_SECRET].concat().join(", ");
                        format!("there are no Tailscale credentials in {names}")
                    }
                    set => format!("Tailscale takes an API key or a whole OAuth client, but found {set}"),
                };
                let remedy =
                    format!("set either {}, or {} and {}", API_KEY[0], CLIENT_ID[0], CLIENT_SECRET[0]);
                return Err(Failure::new(cause, remedy));
            }
        };
        Ok(Self { base: base(variables)?, credential, source })
    }

    pub fn secret(&self) -> &str {
        let (Credential::ApiKey(secret) | Credential::Client { secret, .. }) = &self.credential;
        secret
    }
}

pub fn tailnet(variables: &Variables) -> Option<String> {
    first(variables, &TAILNET).map(|(_, name)| name)
}

fn base(variables: &Variables) -> Result<Url> {
    let given = first(variables, &[BASE_URL]).map(|(_, url)| url);
    let url = Url::parse(given.as_deref().unwrap_or("https://api.tailscale.com")).ok();
    url.filter(is_private)
        .ok_or_else(|| Failure::new(format!("{BASE_URL} is not an https URL"), "correct it, or unset it"))
}

fn first(variables: &Variables, names: &[&'static str]) -> Option<(&'static str, String)> {
    let values = names.iter().filter_map(|&name| Some((name, variables(name)?)));
    values.map(|(name, value)| (name, value.trim().to_owned())).find(|(_, value)| !value.is_empty())
}
