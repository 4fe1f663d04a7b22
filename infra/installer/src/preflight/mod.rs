//! Finds out everything that would stop a run, before anything changes.

mod account;
mod inputs;
mod permissions;

use std::path::PathBuf;
use std::time::Duration;

pub use account::Footing;
use inputs::{Credentials, Inputs};
use mnemose_client::http::client_for;
use mnemose_cloudflare::s3::S3Objects;
use mnemose_cloudflare::tokens::Token;
use mnemose_cloudflare::wrangler::WranglerProcess;
use mnemose_cloudflare::{Account, HttpTransport};

use crate::edge::{Edge, HttpEdge, Resolver};
use crate::extensions::Https;
use crate::settings::{Requested, Sources, Variables};
use crate::state::{Location, R2};
use crate::{Error, Installer, Problem, Result};

/// What the command line gives.
pub struct Invocation {
    pub variables: Variables,
    pub environment: Option<String>,
    /// The release to install, where it is not the one that came with this program.
    pub release: Option<PathBuf>,
    pub requested: Requested,
    /// Where the extensions' settings come from.
    pub settings: Sources,
    /// Rendered wrangler configs go below this folder.
    pub work_dir: PathBuf,
    pub backup_dir: PathBuf,
    pub patience: Duration,
}

/// An installer whose tools, variables and token have been checked.
pub struct Connection {
    pub installer: Installer,
    pub token: Token,
    /// The command line's requests, with the variables' added.
    pub requested: Requested,
}

pub async fn connect(invocation: Invocation) -> Result<Connection> {
    let mut problems = invocation.variables.faults.clone();
    let providers = mnemose_providers::all();
    let known: Vec<_> = providers.iter().flat_map(|provider| provider.settings()).copied().collect();
    let inputs = Inputs::read(&invocation, &known, &mut problems);
    let signed_in = match Credentials::read(&invocation.variables, &mut problems) {
        Some(credentials) => sign_in(credentials).await.map_err(|problem| problems.push(problem)).ok(),
        None => None,
    };
    let (inputs, (credentials, account, token)) = match (inputs, signed_in) {
        (Some(inputs), Some(signed_in)) if problems.is_empty() => (inputs, signed_in),
        (_, signed_in) => {
            if let Some((_, account, token)) = signed_in {
                problems.extend(permissions::check(&account, &token, &permissions::CORE).await?.problems);
            }
            return Err(Error::Problems(problems));
        }
    };

    let resolver = credentials.origin_resolver.map(|url| Resolver { url, token: credentials.token.clone() });
    let edge = HttpEdge { resolver, patience: invocation.patience };
    let endpoint = edge.origin(&Location::r2_host(account.id())).await?;
    let objects = S3Objects::new(client_for(&endpoint)?, endpoint.clone(), &token.id, &credentials.token);
    let r2 = R2 { endpoint, token_id: &token.id, token: &credentials.token };
    let state = inputs.location.open(account.id(), &inputs.environment, r2)?;
    let wrangler = WranglerProcess {
        node: inputs.runtime.node,
        script: inputs.runtime.wrangler,
        base_url: credentials.base_url,
        account_id: credentials.account_id,
        token: credentials.token,
        home: tempfile::tempdir().map_err(Error::file("create a folder in", &std::env::temp_dir()))?,
    };
    let config_dir = inputs.environment.folder_in(&invocation.work_dir).join("wrangler");
    let installer = Installer {
        config_dir: std::path::absolute(&config_dir).map_err(Error::file("find", &config_dir))?,
        environment: inputs.environment,
        release: inputs.release,
        account,
        objects: Box::new(objects),
        backup_dir: invocation.backup_dir,
        wrangler: Box::new(wrangler),
        edge: Box::new(edge),
        providers,
        wire: Box::new(Https::default()),
        state,
        passphrase: inputs.passphrase,
        backup_passphrase: inputs.backup_passphrase,
    };
    Ok(Connection { installer, token, requested: inputs.requested })
}

async fn sign_in(credentials: Credentials) -> Result<(Credentials, Account, Token), Problem> {
    const NEW_TOKEN: &str = "create one under Manage Account, API Tokens, and set CLOUDFLARE_API_TOKEN to it";
    let base_url = credentials.base_url.clone();
    let http = client_for(&base_url).map_err(|error| Problem::new(error, "check CLOUDFLARE_API_BASE_URL"))?;
    let transport = HttpTransport { http, base_url, token: credentials.token.clone() };
    let account = Account::new(&credentials.account_id, transport);
    match account.token().await {
        Ok(token) if token.status == "active" => Ok((credentials, account, token)),
        Ok(token) => Err(Problem::new(format!("the API token is {}", token.status), NEW_TOKEN)),
        Err(error) if error.is_ambiguous() => Err(Problem::new(
            format!("cannot reach Cloudflare at {}: {}", credentials.base_url, error.failure),
            "check the network, and CLOUDFLARE_API_BASE_URL if it is set",
        )),
        Err(error) => Err(Problem::new(
            format!(
                "Cloudflare does not accept the API token for account {}: {}",
                account.id(),
                error.failure
            ),
            format!("check CLOUDFLARE_ACCOUNT_ID; if the token is wrong, {NEW_TOKEN}"),
        )),
    }
}
