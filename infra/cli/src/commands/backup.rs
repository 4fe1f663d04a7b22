use std::path::PathBuf;
use std::process::ExitCode;

use miette::Result;
use mnemose_installer::Backup;
use serde_json::json;

use super::target::{Target, shown};
use crate::output::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that does not exist yet [default: a new one in --backup-dir]
    folder: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
    /// Print the backup's folder as one JSON document
    #[arg(long)]
    json: bool,
}

pub async fn run(Arguments { folder, target, json }: Arguments) -> Result<ExitCode> {
    let backup = shown(async |recorder, _| {
        let (installer, footing) = target.preflight(recorder, async |_, footing| Ok(footing)).await?;
        Ok(installer.backup(footing, folder, recorder).await?)
    })
    .await?;
    print(if json {
        json!({ "folder": backup.folder().display().to_string() }).to_string()
    } else {
        describe(&backup)
    });
    Ok(ExitCode::SUCCESS)
}

pub(super) fn describe(backup: &Backup) -> String {
    let subject = if backup.label().is_partial {
        "The partial backup, of the stores that were left,"
    } else {
        "The backup"
    };
    format!("{subject} is verified ({}): {}", backup.summary(), backup.folder().display())
}
