//! The local Cloudflare as a child process.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use miette::{Report, Result, miette};
use mnemose_installer::Error;
use mnemose_installer::runtime::Runtime;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStdin, Command};

use super::DataDir;

/// The local account's name under workers.dev.
pub const SUBDOMAIN: &str = "local";

pub struct Harness {
    child: Child,
    /// The harness stops when this closes, which it does even if this process is killed.
    lifeline: Option<ChildStdin>,
    group: Option<Pid>,
    log: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LocalAccount {
    pub api_base_url: String,
    pub account_id: String,
    pub api_token: String,
    pub origin_resolver: String,
}

impl Harness {
    pub fn start(runtime: &Runtime, data_dir: &DataDir, host: &str, port: u16) -> Result<Self, Error> {
        let mut command = Command::new(&runtime.node);
        command.arg(&runtime.harness).arg("--data-dir").arg(data_dir.path().join("cloudflare"));
        command.arg("--publish").arg(format!("{host}={port}"));
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "TMPDIR"));
        command.env("HOME", data_dir.path()).current_dir(data_dir.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(data_dir.start_log()?).process_group(0);
        let mut child = command.spawn().map_err(Error::file("run", &runtime.node))?;
        let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self { lifeline: child.stdin.take(), child, group, log: data_dir.log_path() })
    }

    pub async fn ready(&mut self) -> Result<LocalAccount> {
        let line = match self.child.stdout.as_mut() {
            Some(stdout) => BufReader::new(stdout).lines().next_line().await.ok().flatten(),
            None => None,
        };
        line.and_then(|line| serde_json::from_str(&line).ok()).ok_or_else(|| self.failure("could not start"))
    }

    /// Completes only if the harness ends by itself.
    pub async fn ended(&mut self) -> Report {
        let _ = self.child.wait().await;
        self.failure("has stopped")
    }

    /// Ends the whole process group, so that no workerd outlives a harness that hung or was killed.
    pub async fn stop(mut self) {
        drop(self.lifeline.take());
        let _ = tokio::time::timeout(Duration::from_secs(10), self.child.wait()).await;
        if let Some(group) = self.group {
            // An error means that nothing was left to end.
            let _ = kill_process_group(group, Signal::KILL);
        }
    }

    fn failure(&self, what: &str) -> Report {
        let log = std::fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        let tail = lines[lines.len().saturating_sub(10)..].join("\n");
        miette!(help = format!("its log is {}", self.log.display()), "the local Cloudflare {what}\n{tail}")
    }
}
