//! Runs the team's own Ansible for the control plane. It only calls out, and takes code only from the
//! repository that it is given.

mod ansible;
mod attempt;
mod gateway;
mod job;
mod journal;
mod log;
mod mask;
mod service;
mod source;
mod state;
pub mod supervisor;
mod unit;
mod variables;

use std::path::PathBuf;

use mnemose_domain::token::Token;
pub use service::serve;
pub use source::Source;
pub use state::default_state_dir;
pub use unit::systemd_unit;
use url::Url;

pub struct Settings {
    pub gateway: Url,
    pub token: Token,
    pub source: Source,
    pub state_dir: PathBuf,
    /// How many playbooks may run at once.
    pub jobs: usize,
    pub supervisor: supervisor::Supervisor,
    /// Takes a line for whoever watches the executor.
    pub note: fn(&str),
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{cause}")]
#[diagnostic(help("{help}"))]
pub struct Error {
    cause: String,
    help: String,
}

impl Error {
    fn new(cause: impl Into<String>, help: impl Into<String>) -> Self {
        Self { cause: cause.into(), help: help.into() }
    }
}
