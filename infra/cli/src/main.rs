//! The `mnemose` command line: arguments and output. The work is done by the crates beside it.

mod commands;
mod files;
mod login;
mod output;
mod prompt;
mod signals;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Install and operate Mnemose, a control plane for people and AI agents.
#[derive(Parser)]
#[command(name = "mnemose", version, propagate_version = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start a local Cloudflare, install Mnemose into it and keep it running
    Dev(commands::dev::Arguments),
    /// Provision, deploy, seed and verify an environment
    Install(commands::install::Arguments),
    /// Check that an installed environment works
    Verify(commands::verify::Arguments),
    /// Request an operation
    Run(commands::run::Arguments),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // Clap would exit with 2, which `plan` uses to say that there are changes.
        Err(error) => {
            return if error.print().is_err() || error.use_stderr() {
                ExitCode::FAILURE
            } else {
                ExitCode::SUCCESS
            };
        }
    };
    let outcome = match cli.command {
        Command::Dev(arguments) => commands::dev::run(arguments).await,
        Command::Install(arguments) => commands::install::run(arguments).await,
        Command::Verify(arguments) => commands::verify::run(arguments).await,
        Command::Run(arguments) => commands::run::run(arguments).await,
    };
    outcome.unwrap_or_else(|error| {
        output::error::show(&error);
        ExitCode::FAILURE
    })
}
