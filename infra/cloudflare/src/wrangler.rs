//! Runs the real `wrangler`, which uploads code.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use async_trait::async_trait;
use secrecy::{ExposeSecret, SecretString};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use url::Url;

const TIME_LIMIT: Duration = Duration::from_secs(600);

/// What wrangler needs of the user's environment to reach the network. No other setting is passed on,
/// so neither their wrangler login nor a stray `CLOUDFLARE_ENV` can redirect an upload.
const NETWORK_VARIABLES: [&str; 7] =
    ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy", "NODE_EXTRA_CA_CERTS"];

/// Node's own variable. A folder that the user names in it outlasts the install, and speeds up the next.
const COMPILE_CACHE: &str = "NODE_COMPILE_CACHE";

const QUIET: [(&str, &str); 8] = [
    ("CI", "true"),
    ("NO_COLOR", "1"),
    ("DO_NOT_TRACK", "1"),
    ("WRANGLER_HIDE_BANNER", "true"),
    ("WRANGLER_SEND_METRICS", "false"),
    ("WRANGLER_SEND_ERROR_REPORTS", "false"),
    ("WRANGLER_WRITE_LOGS", "false"),
    ("CLOUDFLARE_CF_FETCH_ENABLED", "false"),
];

pub type Secrets = BTreeMap<&'static str, SecretString>;

#[derive(Debug, thiserror::Error)]
pub enum WranglerError {
    #[error("cannot run wrangler: {0}")]
    Start(#[from] std::io::Error),
    #[error("wrangler did not finish within {} minutes", TIME_LIMIT.as_secs() / 60)]
    TimedOut,
    #[error("wrangler failed:\n{0}")]
    Failed(String),
}

#[async_trait(?Send)]
pub trait Wrangler {
    /// Uploads a Worker and sends it all traffic. Secrets that are not given keep their values.
    async fn deploy(&self, config: &Path, message: &str, secrets: &Secrets) -> Result<(), WranglerError>;
}

pub struct WranglerProcess {
    pub node: PathBuf,
    pub script: PathBuf,
    pub base_url: Url,
    pub account_id: String,
    pub token: SecretString,
    /// A folder that stands in for the user's home and working folders.
    pub home: TempDir,
}

impl WranglerProcess {
    fn command(&self, config: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.node);
        // Were this process killed, an upload must not land after the next run's.
        let lifeline = format!(
            "setInterval(() => process.ppid == {} || process.exit(1), 50).unref()",
            std::process::id()
        );
        command.args(["--no-warnings", "--import", &format!("data:text/javascript,{lifeline}")]);
        command.arg(&self.script).args(arguments).arg("--config").arg(config);
        command.env_clear().envs(QUIET).env("HOME", self.home.path()).current_dir(self.home.path());
        if self.base_url.scheme() == "https" {
            command.envs(
                std::env::vars_os().filter(|(name, _)| NETWORK_VARIABLES.iter().any(|kept| name == kept)),
            );
        }
        // The first run compiles wrangler's large script for those that follow it.
        let kept_cache = std::env::var_os(COMPILE_CACHE).filter(|folder| Path::new(folder).is_absolute());
        command.env(COMPILE_CACHE, kept_cache.unwrap_or_else(|| self.home.path().join("compiled").into()));
        command.env("CLOUDFLARE_API_BASE_URL", self.base_url.as_str().trim_end_matches('/'));
        command
            .env("CLOUDFLARE_ACCOUNT_ID", &self.account_id)
            .env("CLOUDFLARE_API_TOKEN", self.token.expose_secret());
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).kill_on_drop(true);
        command
    }

    async fn run(&self, mut command: Command, secrets: &Secrets) -> Result<(), WranglerError> {
        let mut child = command.spawn()?;
        if let Some(mut stdin) = child.stdin.take().filter(|_| !secrets.is_empty()) {
            let values: BTreeMap<_, _> =
                secrets.iter().map(|(name, value)| (name, value.expose_secret())).collect();
            stdin.write_all(serde_json::json!(values).to_string().as_bytes()).await?;
        }
        let output = tokio::time::timeout(TIME_LIMIT, child.wait_with_output())
            .await
            .map_err(|_| WranglerError::TimedOut)??;
        if output.status.success() {
            return Ok(());
        }
        let said = plain_text(&output.stderr, secrets.values().chain([&self.token]));
        Err(WranglerError::Failed(format!("{said}\n({})", output.status)))
    }
}

/// Wrangler colours its errors even under `NO_COLOR`. The codes go first, since one could split a secret.
fn plain_text<'a>(stderr: &[u8], secrets: impl Iterator<Item = &'a SecretString>) -> String {
    let said = console::strip_ansi_codes(&String::from_utf8_lossy(stderr)).trim().to_owned();
    secrets.fold(said, |text, secret| text.replace(secret.expose_secret(), "[secret]"))
}

#[async_trait(?Send)]
impl Wrangler for WranglerProcess {
    async fn deploy(&self, config: &Path, message: &str, secrets: &Secrets) -> Result<(), WranglerError> {
        // Left on, provisioning would create a missing resource that the installer then does not own.
        let mut command = self.command(config, &["deploy", "--no-x-provision", "--message", message]);
        if !secrets.is_empty() {
            // A pipe, so that no crash can leave them on disk.
            command.args(["--secrets-file", "/dev/stdin"]);
        }
        self.run(command, secrets).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_loses_its_colours_and_its_secrets() {
        let stderr =
            "\x1b[31m✘ \x1b[41;31m[\x1b[41;97mERROR\x1b[41;31m]\x1b[0m bad hun\x1b[1mter2\n\x1b[0m\n";
        assert_eq!(plain_text(stderr.as_bytes(), [&"hunter2".into()].into_iter()), "✘ [ERROR] bad [secret]");
    }
}
