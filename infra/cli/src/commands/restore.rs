use std::path::{Path, PathBuf};
use std::process::ExitCode;

use miette::Result;
use mnemose_installer::Backup;

use super::install::{self, conclude, save_probe_login};
use super::target::{agree, reported};
use crate::files::{WORK_DIR, create_private_folder};
use crate::output::print;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The backup's folder
    folder: PathBuf,
    #[command(flatten)]
    install: install::Arguments,
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let install::Arguments { wishes, yes, report } = arguments.install;
    let ((installer, installed), report) = reported(&report, async |recorder, terminal| {
        let mut source = String::new();
        let proposing = wishes.preflight(
            Some(terminal).filter(|_| !yes),
            recorder,
            async |installer, footing, options| {
                let backup = Backup::open(&arguments.folder)?;
                source = backup.label().environment.clone();
                installer.propose_restore(footing, options, backup).await
            },
        );
        let (installer, restoration) = proposing.await?;
        let question = format!("Replace the data of {} with this backup of {source}?", installer.environment);
        agree(&restoration.proposal.plan, yes, &question).await?;
        create_private_folder(Path::new(WORK_DIR))?;
        let installed = installer.restore(&restoration, recorder).await?;
        Ok((installer, installed))
    })
    .await?;
    print("\nThe install is frozen, every earlier token is void, and unfinished commands are INTERRUPTED.");
    print("Members whom Access identifies are suspended, until `mnemose member add` confirms each.");
    print("Once you have looked it over, run `mnemose unfreeze` with the new root token.");
    conclude(&installer, &installed, &report, &save_probe_login(&installer, &installed)?).await?;
    Ok(ExitCode::SUCCESS)
}
