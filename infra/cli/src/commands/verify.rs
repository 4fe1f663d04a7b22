use std::path::PathBuf;
use std::process::ExitCode;

use miette::Result;

use super::target::{REPORT, Target, reported};
use crate::output::{count, print};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
    /// Where to write the report
    #[arg(long, value_name = "FILE", default_value = REPORT)]
    report: PathBuf,
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let ((), report) = reported(&arguments.report, async |recorder, _| {
        let (installer, footing) =
            arguments.target.preflight(recorder, async |_, footing| Ok(footing)).await?;
        Ok(installer.verify_installed(footing, recorder).await?)
    })
    .await?;
    print(format_args!("{} passed.", count(report.checks.len(), "check")));
    Ok(ExitCode::SUCCESS)
}
