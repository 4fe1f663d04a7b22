use std::io::ErrorKind;
use std::path::Path;
use std::process::ExitCode;

use miette::{Result, WrapErr, miette};
use mnemose_installer::preflight::Footing;
use mnemose_installer::{Error, Installer};

use super::target::{Target, shown, warn_of};
use crate::files::WORK_DIR;
use crate::output::error::NothingChanged;
use crate::output::{self, print};
use crate::prompt;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
    /// The environment's name once more, in place of typing it
    #[arg(long, value_name = "NAME")]
    confirm: Option<String>,
    /// Take a verified backup first
    #[arg(long, conflicts_with = "no_backup")]
    backup: bool,
    /// Take no backup
    #[arg(long)]
    no_backup: bool,
    /// Give up an extension without calling its cloud, and leave what it made there
    #[arg(long = "forget-extension", value_name = "NAME")]
    forgotten: Vec<String>,
    /// Has no effect: neither of destroy's two questions has a default
    #[arg(long, short)]
    yes: bool,
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    shown(async |recorder, _| {
        let propose = async |installer: &Installer, mut footing: Footing| {
            footing.requested.forgotten.clone_from(&arguments.forgotten);
            installer.propose_teardown(footing).await
        };
        let (installer, teardown) = arguments.target.preflight(recorder, propose).await?;
        warn_of(&teardown.extension_failures());
        let name = installer.environment.as_str();
        let back_up = if teardown.plan.is_empty() {
            false
        } else {
            print(format_args!("\n{}\n", output::plan::render(&teardown.plan)));
            arguments.answers(name).await.wrap_err(NothingChanged)?
        };
        if let Some(backup) = installer.destroy(&teardown, back_up, recorder).await? {
            print(super::backup::describe(&backup));
        }
        let folder = installer.environment.folder_in(Path::new(WORK_DIR));
        if let Some(error) =
            std::fs::remove_dir_all(&folder).err().filter(|error| error.kind() != ErrorKind::NotFound)
        {
            return Err(Error::file("remove", &folder)(error).into());
        }
        print(if teardown.plan.is_empty() {
            format!("There is nothing of {name} to destroy.")
        } else {
            format!("{name} is destroyed.")
        });
        Ok(ExitCode::SUCCESS)
    })
    .await
}

impl Arguments {
    /// Has the name confirmed, and gives whether to back up.
    async fn answers(&self, name: &str) -> Result<bool> {
        let back_up = Some(self.backup).filter(|_| self.backup || self.no_backup);
        if (self.confirm.is_none() || back_up.is_none()) && !prompt::is_attended() {
            let help = format!("pass --confirm {name}, and --backup or --no-backup");
            return Err(miette!(
                help = help,
                "destroy needs the environment's name, and to know whether to back up"
            ));
        }
        let typed = match &self.confirm {
            Some(typed) => typed.clone(),
            None => prompt::line(&format!("Type {name} to delete it and all of its data:")).await?,
        };
        if typed != name {
            return Err(miette!(
                help = "check --env and MNEMOSE_ENV",
                "the environment is {name}, not {typed:?}"
            ));
        }
        match back_up {
            Some(back_up) => Ok(back_up),
            None => prompt::yes_or_no("Take a backup first? [yes/no]")
                .await?
                .ok_or_else(|| miette!("that is neither yes nor no")),
        }
    }
}
