//! The `mnemose` command line: arguments and output. The work is done by the crates beside it.

mod api;
mod commands;
mod files;
mod fleet;
mod gate;
mod hosting;
mod incident;
mod live_log;
mod login;
mod output;
mod prompt;
mod signals;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use commands::Family;
use commands::decide::Decision;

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
    /// Show what `install` would change; exits 0 for nothing, 2 for changes
    Plan(commands::plan::Arguments),
    /// Provision, deploy, seed and verify an environment
    Install(commands::install::Arguments),
    /// Check that an installed environment works
    Verify(commands::verify::Arguments),
    /// Put back the release that was verified before this one
    Rollback(commands::rollback::Arguments),
    /// Copy an environment's data and key into a folder, and verify the copy
    Backup(commands::backup::Arguments),
    /// Replace an environment's data with a backup's
    Restore(commands::restore::Arguments),
    /// Delete an environment and all of its data
    Destroy(commands::destroy::Arguments),
    /// Print the auth key with which executors join the tailnet
    TailscaleKey(commands::tailscale_key::Arguments),
    /// Lay out a project; it only adds files
    Init(commands::project::Arguments),
    /// Add an operation for a playbook, a server, or hosting to a project
    Add(commands::add::Arguments),
    /// Report every error in a project, offline
    Validate(commands::project::Arguments),
    /// Show how a project differs from the tenant's catalog, then apply it
    Apply(commands::apply::Arguments),
    /// List the operations, and how near each is to autonomy
    Catalog(api::ClientArguments),
    /// Set, list and remove the secrets that a project names
    Secret(Family<commands::secret::Command>),
    /// Run this project's playbooks for the control plane, until stopped
    Executor(commands::executor::Arguments),
    /// Serve MCP on standard input and output, as the agent whose token is in MNEMOSE_TOKEN
    Mcp,
    /// Request an operation
    Run(commands::run::Arguments),
    /// List the servers with their facts and drift, and the executors
    Servers(api::ClientArguments),
    /// Run a playbook in check mode and keep the result; exits 0 for in sync, 2 for drift
    Audit(commands::audit::Arguments),
    /// Host applications: request, provision, release, back up and retire them
    Deployment(commands::deployment::Arguments),
    /// List, show and clear the incidents that alerts have opened
    Incident(Family<commands::incident::Command>),
    /// List the schedules and the health checks, and how they stand
    Triggers(api::ClientArguments),
    /// Tell a command's story in plain words
    Why(commands::why::Arguments),
    /// Export, verify and search the tenant's receipts
    Record(commands::record::Arguments),
    /// Look at a command's preview, and agree to one run of it
    Approve(commands::approve::Arguments),
    /// Turn down a command that awaits approval
    Reject(commands::decide::Arguments),
    /// Withdraw a command that has not started, or stop a running playbook
    Cancel(commands::decide::Arguments),
    /// Say that you have looked into an interrupted command, which frees its target
    Resolve(commands::decide::Arguments),
    /// List and search commands
    List(commands::list::Arguments),
    /// Show a command with its evidence
    Show(commands::show::Arguments),
    /// List the changes that wait for a second person
    Proposals(api::ClientArguments),
    /// Look at another admin's proposal, and agree to it
    Countersign(commands::proposal::Arguments),
    /// Stop all changes in the tenant
    Freeze(commands::freeze::Arguments),
    /// Allow changes in the tenant again
    Unfreeze(commands::freeze::Arguments),
    /// Save a login that can read and request
    Login(commands::login::Arguments),
    /// Revoke and remove the saved login
    Logout,
    /// Show whom client commands act as, and where
    Whoami(api::ClientArguments),
    /// Make, list and revoke API tokens
    Token(Family<commands::token::Command>),
    /// Manage the tenant's members
    Member(Family<commands::member::Command>),
    /// Manage tenants, as a system admin
    Tenant(Family<commands::tenant::Command>),
    /// Manage the tenant's feature flags
    Flag(Family<commands::flag::Command>),
    /// Test the tenant's webhooks, and get their signing key
    Notification(Family<commands::notification::Command>),
    /// List and replay the queue messages that were given up
    DeadLetter(Family<commands::dead_letter::Command>),
    /// Use the marketplace
    Artifact(Family<commands::artifact::Command>),
    /// Manage delegated cloud projects
    CloudProject(Family<commands::cloud_project::Command>),
    /// Show how clouds know the tenant, and rotate the keys that sign its tokens
    Issuer(Family<commands::issuer::Command>),
    /// Choose the other sites that may call the API, as a system admin
    Cors(Family<commands::cors::Command>),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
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
        Command::Plan(arguments) => commands::plan::run(arguments).await,
        Command::Rollback(arguments) => commands::rollback::run(arguments).await,
        Command::Backup(arguments) => commands::backup::run(arguments).await,
        Command::Restore(arguments) => commands::restore::run(arguments).await,
        Command::Destroy(arguments) => commands::destroy::run(arguments).await,
        Command::TailscaleKey(arguments) => commands::tailscale_key::run(arguments).await,
        Command::Init(arguments) => commands::project::init(&arguments),
        Command::Add(arguments) => commands::add::run(arguments),
        Command::Validate(arguments) => commands::project::validate(&arguments),
        Command::Apply(arguments) => commands::apply::run(arguments).await,
        Command::Catalog(arguments) => commands::catalog::run(arguments).await,
        Command::Secret(family) => family.run(commands::secret::run).await,
        Command::Executor(arguments) => commands::executor::run(arguments).await,
        Command::Mcp => commands::mcp::run().await,
        Command::Run(arguments) => commands::run::run(arguments).await,
        Command::Servers(arguments) => commands::servers::run(arguments).await,
        Command::Audit(arguments) => commands::audit::run(arguments).await,
        Command::Deployment(arguments) => commands::deployment::run(arguments).await,
        Command::Incident(family) => family.run(commands::incident::run).await,
        Command::Triggers(arguments) => commands::triggers::run(arguments).await,
        Command::Why(arguments) => commands::why::run(arguments).await,
        Command::Record(arguments) => commands::record::run(arguments).await,
        Command::Approve(arguments) => commands::approve::run(arguments).await,
        Command::Reject(arguments) => commands::decide::run(arguments, Decision::Reject).await,
        Command::Cancel(arguments) => commands::decide::run(arguments, Decision::Cancel).await,
        Command::Resolve(arguments) => commands::decide::run(arguments, Decision::Resolve).await,
        Command::List(arguments) => commands::list::run(arguments).await,
        Command::Show(arguments) => commands::show::run(arguments).await,
        Command::Proposals(arguments) => commands::proposal::list(arguments).await,
        Command::Countersign(arguments) => commands::proposal::countersign(arguments).await,
        Command::Freeze(arguments) => commands::freeze::run(arguments, true).await,
        Command::Unfreeze(arguments) => commands::freeze::run(arguments, false).await,
        Command::Login(arguments) => commands::login::login(arguments).await,
        Command::Logout => commands::login::logout().await,
        Command::Whoami(arguments) => commands::login::whoami(arguments).await,
        Command::Token(family) => family.run(commands::token::run).await,
        Command::Member(family) => family.run(commands::member::run).await,
        Command::Tenant(family) => family.run(commands::tenant::run).await,
        Command::Flag(family) => family.run(commands::flag::run).await,
        Command::Notification(family) => family.run(commands::notification::run).await,
        Command::DeadLetter(family) => family.run(commands::dead_letter::run).await,
        Command::Artifact(family) => family.run(commands::artifact::run).await,
        Command::CloudProject(family) => family.run(commands::cloud_project::run).await,
        Command::Issuer(family) => family.run(commands::issuer::run).await,
        Command::Cors(family) => family.run(commands::cors::run).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mnemose", &mut script);
            output::print(String::from_utf8_lossy(&script));
            Ok(ExitCode::SUCCESS)
        }
    };
    outcome.unwrap_or_else(|error| {
        output::error::show(&error);
        ExitCode::FAILURE
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_arguments_clash() {
        Cli::command().debug_assert();
    }
}
