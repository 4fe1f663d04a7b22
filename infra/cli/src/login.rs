//! A file that holds an install's address and a token.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, Result, WrapErr, miette};
use mnemose_domain::token::Token;
use mnemose_installer::Error;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::files;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Login {
    format: u32,
    pub api_url: String,
    pub token: String,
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

    /// Adds `env`, and to that the variables that stand for this login.
    pub fn with_env(self, mut env: BTreeMap<String, String>) -> Self {
        env.extend([
            ("MNEMOSE_URL".into(), self.api_url.clone()),
            ("MNEMOSE_TOKEN".into(), self.token.clone()),
        ]);
        Self { env, ..self }
    }

    pub fn save(&self, path: &Path) -> Result<(), Error> {
        files::write_private(path, &format!("{:#}\n", serde_json::json!(self)))
    }

    pub fn saved() -> Result<Option<Self>> {
        saved_path().ok().filter(|path| path.exists()).map(|path| Self::load(&path)).transpose()
    }

    pub fn load(path: &Path) -> Result<Self> {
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

/// Where `mnemose login` keeps its login.
pub fn saved_path() -> Result<PathBuf> {
    let chosen = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = chosen.or_else(|| Some(std::env::home_dir()?.join(".config")));
    Ok(folder
        .ok_or_else(|| miette!(help = "set HOME", "there is no home folder"))?
        .join("mnemose/login.json"))
}
