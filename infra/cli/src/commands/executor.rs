//! `mnemose executor`.

use std::path::{self, PathBuf};
use std::process::ExitCode;

use miette::{IntoDiagnostic, Result, WrapErr, miette};
use mnemose_domain::token::Token;
use mnemose_executor::supervisor::{Supervisor, supervise};
use mnemose_executor::{Settings, Source, default_state_dir, serve, systemd_unit};
use serde_json::json;

use super::project::Folder;
use crate::api::{self, Api};
use crate::output::{inert, note, print};

#[derive(clap::Args)]
pub struct Arguments {
    /// The URL of the project's git repository, or its folder [default: the project's folder]
    #[arg(long, value_name = "URL|DIR")]
    repository: Option<String>,
    #[command(flatten)]
    project: Folder,
    /// Where the key and the journal are kept [default: a folder for this executor in ~/.local/state/mnemose]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// How many playbooks may run at once
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: u8,
    /// Print a systemd unit that runs this executor, and exit
    #[arg(long, conflicts_with = "state_dir")]
    systemd_unit: bool,
    #[arg(long, hide = true, exclusive = true)]
    supervise: bool,
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    if arguments.supervise {
        return Ok(supervise());
    }
    let source = match &arguments.repository {
        Some(repository) => Source::parse(repository),
        None => Source::Folder(arguments.project.path()?),
    };
    if arguments.systemd_unit {
        print(unit(source, arguments.jobs)?);
        return Ok(ExitCode::SUCCESS);
    }
    // Never a saved login or dev.json, whose tokens are people's.
    let variables = api::variables()?;
    let url = variables.address_for("MNEMOSE_URL", "MNEMOSE_TOKEN")?;
    let (url, token) = url.zip(variables.get("MNEMOSE_TOKEN")).ok_or_else(|| {
        let help = "get the token with `mnemose token create --name NAME --role executor`";
        miette!(help = help, "an executor needs both MNEMOSE_URL and MNEMOSE_TOKEN")
    })?;
    let state_dir = match arguments.state_dir {
        Some(folder) => folder,
        None => {
            let viewer = Api::new(url, token)?.call("{ viewer { member { id } } }", json!({})).await?;
            default_state_dir(viewer["member"]["id"].as_str().unwrap_or_default().parse().into_diagnostic()?)?
        }
    };
    let token = token.trim().parse::<Token>().into_diagnostic().wrap_err("the token cannot be right")?;
    let settings = Settings {
        gateway: api::address(url)?,
        state_dir,
        token,
        source,
        jobs: arguments.jobs.into(),
        supervisor: Supervisor::this_program(&["executor", "--supervise"]).into_diagnostic()?,
        note: |line| note(inert(line)),
    };
    serve(settings).await?;
    Ok(ExitCode::SUCCESS)
}

fn unit(source: Source, jobs: u8) -> Result<String> {
    let program = std::env::current_exe().and_then(std::fs::canonicalize).into_diagnostic()?;
    let repository = match source {
        Source::Git(url) => url,
        Source::Folder(folder) => path::absolute(folder).into_diagnostic()?.display().to_string(),
    };
    let command = [
        &program.display().to_string(),
        "executor",
        "--repository",
        &repository,
        "--jobs",
        &jobs.to_string(),
    ];
    Ok(systemd_unit(&command.map(String::from), &std::env::var("PATH").unwrap_or_default()))
}
