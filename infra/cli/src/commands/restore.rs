use std::path::{Path, PathBuf};
use std::process::ExitCode;

use miette::{Result, WrapErr};
use mnemose_installer::{Backup, RestoreOptions};

use super::install::{self, conclude, save_logins};
use super::target::{agree, reported, unless_failed, warn_of};
use crate::files::{WORK_DIR, create_private_folder};
use crate::output::error::NothingChanged;
use crate::output::print;
use crate::output::summary::{shell_word, this_program};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The backup's folder
    folder: PathBuf,
    #[command(flatten)]
    install: install::Arguments,
    #[command(flatten)]
    losses: Losses,
}

/// What a restore would refuse to lose unless told.
#[derive(clap::Args)]
pub struct Losses {
    /// Restore a partial backup, and empty the stores that it lacks
    #[arg(long)]
    allow_partial: bool,
    /// Let a restore replace an install key that cannot be backed up first
    #[arg(long)]
    discard_key: bool,
}

impl Losses {
    pub fn options(&self) -> RestoreOptions {
        RestoreOptions { allow_partial: self.allow_partial, discard_key: self.discard_key }
    }
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let install::Arguments { wishes, yes, report } = arguments.install;
    let ((installer, installed), report) = reported(&report, async |recorder, terminal| {
        let backup = Backup::open(&arguments.folder).wrap_err(NothingChanged)?;
        let proposing = wishes.preflight(
            Some(terminal).filter(|_| !yes),
            Some(&backup),
            recorder,
            async |installer, footing, options| {
                installer.propose_restore(footing, options, arguments.losses.options(), backup.clone()).await
            },
        );
        let (installer, restoration) = proposing.await?;
        let source = &backup.label().environment;
        let question = format!("Replace the data of {} with this backup of {source}?", installer.environment);
        warn_of(&restoration.proposal.extension_failures());
        agree(&restoration.proposal.plan, yes, &question).await?;
        create_private_folder(Path::new(WORK_DIR))?;
        let installed = installer.restore(&restoration, recorder).await?;
        Ok((installer, installed))
    })
    .await?;
    let url = shell_word(&installed.api_url.origin().ascii_serialization());
    advise(|command| format!("MNEMOSE_URL={url} {} {command}", this_program()));
    print("Both need the new root token: set MNEMOSE_TOKEN to it, or unset that to be asked.");
    conclude(&installer, &installed, &report, &save_logins(&installer, &installed)?, None).await?;
    unless_failed(&installed.extension_failures).map(|()| ExitCode::SUCCESS)
}

/// `aimed` writes a command so that it reaches the restored install, and not that of a saved login.
pub(super) fn advise(aimed: impl Fn(&str) -> String) {
    print("\nThe install is frozen, every earlier token is void, and unfinished commands are INTERRUPTED.");
    print("Members whom Access identifies are suspended, until you confirm each:");
    print(format_args!("  {}", aimed("member add EMAIL --role ROLE")));
    print(format_args!("Once you have looked it over, unfreeze it:\n  {}", aimed("unfreeze")));
}
