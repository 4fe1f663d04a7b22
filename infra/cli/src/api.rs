//! Which install a client command talks to, and as whom.

use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, Result, WrapErr, miette};
use mnemose_client::{Client, ClientError};
use mnemose_domain::token::Token;
use mnemose_installer::Error;
use mnemose_installer::settings::Variables;
use serde_json::{Value, json};
use url::Url;

use crate::commands::dev::DataDir;
use crate::login::Login;
use crate::prompt;

#[derive(clap::Args, Default)]
pub struct ClientArguments {
    /// A file with the API's address and a token, such as dev.json [default: MNEMOSE_URL and
    /// MNEMOSE_TOKEN, else the `mnemose dev` that runs in this folder, else the saved login]
    #[arg(long, value_name = "FILE", global = true)]
    login: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
}

pub struct Api {
    pub origin: Url,
    pub client: Client,
    /// The user named only the address, and its saved login may since have been revoked, as by a restore.
    token_is_a_guess: bool,
}

impl ClientArguments {
    /// A token from a file is only ever sent to that file's address.
    pub fn connect(&self) -> Result<Api> {
        if let Some(path) = &self.login {
            let login = Login::load(path)?;
            return Api::new(&login.api_url, &login.token);
        }
        let variables = variables()?;
        match (variables.address_for("MNEMOSE_URL", "MNEMOSE_TOKEN")?, variables.get("MNEMOSE_TOKEN")) {
            (Some(url), Some(token)) => Api::new(url, token),
            (Some(url), None) => match Login::saved()?.filter(|saved| {
                address(url).is_ok_and(|url| url.origin().ascii_serialization() == saved.api_url)
            }) {
                Some(saved) => Ok(Api { token_is_a_guess: true, ..Api::new(url, &saved.token)? }),
                None if prompt::is_attended() => Api::prompted(url),
                None => Err(miette!(
                    help = "set it to a token of that install, or run `mnemose login`",
                    "MNEMOSE_TOKEN is not set"
                )),
            },
            (None, token) => {
                let dev = DataDir::running_login().map(|path| Login::load(&path)).transpose()?;
                let is_local =
                    dev.as_ref().is_some_and(|dev| address(&dev.api_url).is_ok_and(|url| is_loopback(&url)));
                let help = "run `mnemose login URL`, set MNEMOSE_URL and MNEMOSE_TOKEN, or start `mnemose dev` in this folder";
                let login = dev.map_or_else(Login::saved, |dev| Ok(Some(dev)))?;
                let login = login.ok_or_else(|| miette!(help = help, "there is no install to talk to"))?;
                // Whoever can edit a file must not be able to send the token off this machine.
                if token.is_some() && !is_local {
                    return Err(miette!(
                        help = format!("if {} is right, set MNEMOSE_URL to it", login.api_url),
                        "MNEMOSE_TOKEN is set, but MNEMOSE_URL is not, and no file may decide where it is sent"
                    ));
                }
                Api::new(&login.api_url, token.unwrap_or(&login.token))
            }
        }
    }
}

pub fn variables() -> Result<Variables, Error> {
    let variables = Variables::load(Path::new("."));
    if variables.faults.is_empty() { Ok(variables) } else { Err(Error::Problems(variables.faults)) }
}

impl Api {
    pub fn new(url: &str, token: &str) -> Result<Self> {
        let origin = address(url)?;
        let token = token.trim().parse::<Token>().into_diagnostic().wrap_err("the token cannot be right")?;
        Ok(Self { client: Client::new(origin.clone())?.with_token(token), origin, token_is_a_guess: false })
    }

    pub fn prompted(url: &str) -> Result<Self> {
        let origin = address(url)?.origin().ascii_serialization();
        Self::new(url, &prompt::secret(&format!("Your token for {origin}"))?)
    }

    /// Gives the value of the document's one root field. Where a saved login is not enough, it asks
    /// for the person's own token, which then serves this process and is never stored.
    pub async fn call(&mut self, document: &str, variables: Value) -> Result<Value> {
        let answer: serde_json::Map<String, Value> =
            match self.client.graphql(document, variables.clone()).await {
                Err(ClientError::Refused { code, message })
                    if code == "FULL_TOKEN_NEEDED"
                        || (code == "UNAUTHENTICATED" && self.token_is_a_guess) =>
                {
                    if !prompt::is_attended() {
                        return Err(miette!(
                            help = "run this in a terminal, or set MNEMOSE_URL and MNEMOSE_TOKEN",
                            "{message}"
                        ));
                    }
                    *self = Self::prompted(self.origin.as_str())?;
                    self.client.graphql(document, variables).await?
                }
                answer => answer?,
            };
        Ok(answer.into_iter().next().map(|(_, value)| value).unwrap_or_default())
    }

    /// Every node of a connection.
    pub async fn list(&mut self, field: &str, selection: &str) -> Result<Vec<Value>> {
        self.pages(("", ""), field, selection, Value::Null).await
    }

    /// The same, of a connection that takes one more argument: its name, its GraphQL type and its value.
    pub async fn list_by(
        &mut self,
        field: &str,
        (name, kind, value): (&str, &str, Value),
        selection: &str,
    ) -> Result<Vec<Value>> {
        self.pages((&format!(", $by: {kind}"), &format!(", {name}: $by")), field, selection, value).await
    }

    async fn pages(
        &mut self,
        (variable, argument): (&str, &str),
        field: &str,
        selection: &str,
        by: Value,
    ) -> Result<Vec<Value>> {
        let query = format!(
            "query($after: String{variable}) {{ {field}(first: 100, after: $after{argument}) {{ nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }} }} }}"
        );
        let (mut nodes, mut after) = (Vec::new(), Value::Null);
        loop {
            let mut page = self.call(&query, json!({ "after": after, "by": by })).await?;
            nodes.extend(page["nodes"].as_array_mut().into_iter().flat_map(std::mem::take));
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(nodes);
            }
            after = page["pageInfo"]["endCursor"].take();
        }
    }
}

fn is_loopback(url: &Url) -> bool {
    matches!(url.host(), Some(url::Host::Ipv4(address)) if address.is_loopback())
}

pub fn address(url: &str) -> Result<Url> {
    let help = "give the API's address as `mnemose install` printed it, with https://";
    url.parse().map_err(|error| miette!(help = help, "{url:?} is not an address: {error}"))
}
