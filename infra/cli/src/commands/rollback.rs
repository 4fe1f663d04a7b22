use std::path::PathBuf;
use std::process::ExitCode;

use miette::Result;
use mnemose_installer::Installer;

use super::target::{REPORT, Target, agree, reported};
use crate::output::{count, print};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
    /// Roll back without asking
    #[arg(long, short)]
    yes: bool,
    /// Where to write the report
    #[arg(long, value_name = "FILE", default_value = REPORT)]
    report: PathBuf,
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let (version, report) = reported(&arguments.report, async |recorder, _| {
        let (installer, rollback) = arguments.target.preflight(recorder, Installer::propose_rollback).await?;
        let question = format!("Return {} to release {}?", installer.environment, rollback.target.version);
        agree(&rollback.plan, arguments.yes, &question).await?;
        installer.roll_back(&rollback, recorder).await?;
        Ok(rollback.target.version)
    })
    .await?;
    print(format_args!(
        "Release {version} is serving again: {} passed.",
        count(report.checks.len(), "check")
    ));
    Ok(ExitCode::SUCCESS)
}
