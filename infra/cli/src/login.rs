//! Which install a client command talks to, and as whom.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, Result, WrapErr, miette};
use mnemose_client::Client;
use mnemose_domain::token::Token;
use mnemose_installer::Error;
use mnemose_installer::settings::Variables;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::commands::dev::DataDir;
use crate::{files, prompt};

const FORMAT: u32 = 1;

#[derive(clap::Args)]
pub struct LoginArguments {
    /// A file with the API's address and a token, such as dev.json [default: MNEMOSE_URL and
    /// MNEMOSE_TOKEN, else the `mnemose dev` that runs in this folder]
    #[arg(long, value_name = "FILE", global = true)]
    login: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Login {
    format: u32,
    api_url: String,
    token: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
}

impl Login {
    pub fn new(api: &Url, token: &Token) -> Self {
        Self {
            format: FORMAT,
            api_url: api.origin().ascii_serialization(),
            token: token.expose().into(),
            env: BTreeMap::new(),
        }
    }

    /// The variables that stand for this login.
    pub fn variables(&self) -> [(String, String); 2] {
        [("MNEMOSE_URL".into(), self.api_url.clone()), ("MNEMOSE_TOKEN".into(), self.token.clone())]
    }

    pub fn save(&self, path: &Path) -> Result<(), Error> {
        files::write_private(path, &format!("{:#}\n", serde_json::json!(self)))
    }

    fn load(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(Error::file("read", path))?;
        let login: Self = serde_json::from_slice(&bytes)
            .into_diagnostic()
            .wrap_err_with(|| format!("{} is not a login", path.display()))?;
        if login.format != FORMAT {
            return Err(miette!(
                help = "use the `mnemose` that wrote it",
                "{} has format {}",
                path.display(),
                login.format
            ));
        }
        Ok(login)
    }
}

impl LoginArguments {
    /// A token from a file is only ever sent to that file's address.
    pub fn client(&self) -> Result<Client> {
        if let Some(path) = &self.login {
            let login = Login::load(path)?;
            return client(&login.api_url, &login.token);
        }
        let variables = Variables::load(Path::new("."));
        if !variables.faults.is_empty() {
            return Err(Error::Problems(variables.faults).into());
        }
        match (variables.address_for("MNEMOSE_URL", "MNEMOSE_TOKEN")?, variables.get("MNEMOSE_TOKEN")) {
            (Some(url), Some(token)) => client(url, token),
            (Some(url), None) if prompt::is_attended() => {
                client(url, &prompt::secret(&format!("Token for {url}"))?)
            }
            (Some(_), None) => {
                Err(miette!(help = "set it to a token of that install", "MNEMOSE_TOKEN is not set"))
            }
            (None, token) => {
                let path = DataDir::running_login().ok_or_else(|| {
                    let help = "set MNEMOSE_URL and MNEMOSE_TOKEN, or start `mnemose dev` in this folder";
                    miette!(help = help, "there is no install to talk to")
                })?;
                let login = Login::load(&path)?;
                client(&login.api_url, token.unwrap_or(&login.token))
            }
        }
    }
}

fn client(url: &str, token: &str) -> Result<Client> {
    let help = "give the API's address as `mnemose install` printed it, with https://";
    let url = url.parse().map_err(|error| miette!(help = help, "{url:?} is not an address: {error}"))?;
    let token = token.trim().parse::<Token>().into_diagnostic().wrap_err("the token cannot be right")?;
    Ok(Client::new(url)?.with_token(token))
}
