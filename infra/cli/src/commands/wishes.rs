//! What `plan`, `install` and `restore` are asked for.

use std::path::PathBuf;

use miette::{Result, WrapErr};
use mnemose_installer::preflight::{self, Connection, Footing, Invocation};
use mnemose_installer::report::Recorder;
use mnemose_installer::settings::{ConfigFile, Profile, Requested, Sources};
use mnemose_installer::{Backup, Error, InstallOptions, Installer, RootToken};

use super::target::Target;
use crate::output::error::NothingChanged;
use crate::output::progress::Terminal;
use crate::prompt;

/// What an environment should be like. A choice that is left out stays as it was.
#[derive(clap::Args)]
pub struct Wishes {
    #[command(flatten)]
    target: Target,
    /// `solo` or `prod` [default: MNEMOSE_PROFILE, else solo]
    #[arg(long)]
    profile: Option<Profile>,
    /// Where a new database and buckets should live: wnam, enam, weur, eeur, apac or oc
    #[arg(long, value_name = "HINT")]
    location: Option<String>,
    /// The API's hostname within the zone
    #[arg(long, value_name = "HOST")]
    api_host: Option<String>,
    /// The console's hostname within the zone
    #[arg(long, value_name = "HOST")]
    console_host: Option<String>,
    /// An admin whom Access admits to the console; name them all, each with its own flag
    #[arg(long = "admin", value_name = "EMAIL", value_delimiter = ',')]
    admins: Vec<String>,
    /// Someone else whom Access admits, or @DOMAIN for all of a domain; name them all, or none to admit only admins
    #[arg(long = "admit", value_name = "EMAIL", value_delimiter = ',', num_args = 0..=1)]
    admitted: Option<Vec<String>>,
    /// Leave the zone, and serve from workers.dev
    #[arg(long)]
    no_zone: bool,
    /// The file with the extensions' settings [default: mnemose.ENV.yaml, if it exists]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// An extension's setting, such as enableAwsExtension=true; it wins over the file
    #[arg(short = 'c', value_name = "NAME=VALUE")]
    settings: Vec<String>,
    /// Switch an extension off without calling its cloud, and leave what it made there
    #[arg(long = "forget-extension", value_name = "NAME")]
    forgotten: Vec<String>,
    #[command(flatten)]
    overrides: Overrides,
    /// Revoke the root token, and show a new one
    #[arg(long)]
    new_root_token: bool,
}

/// What a run would refuse to do unless told.
#[derive(clap::Args)]
pub struct Overrides {
    /// Take over resources that bear this environment's names but are not in its state
    #[arg(long)]
    adopt: bool,
    /// Install a release that is older than the installed one
    #[arg(long)]
    allow_downgrade: bool,
}

impl Overrides {
    pub fn options(&self, root_token: RootToken) -> InstallOptions {
        InstallOptions {
            adopt: self.adopt,
            allow_downgrade: self.allow_downgrade,
            root_token,
            skips_extensions: false,
        }
    }
}

impl Wishes {
    /// Pre-flight, ending with `propose`. Admins are asked for on `terminal`, if one is given. Where
    /// there is no state, the choices in `backup` are the defaults.
    pub async fn preflight<T>(
        &self,
        terminal: Option<&Terminal>,
        backup: Option<&Backup>,
        recorder: &Recorder<'_>,
        propose: impl AsyncFnOnce(&Installer, Footing, InstallOptions) -> Result<T, Error>,
    ) -> Result<(Installer, T)> {
        let root_token = if self.new_root_token { RootToken::Replace } else { RootToken::Keep };
        let options = self.overrides.options(root_token);
        let checking = async {
            let Connection { installer, token, mut requested } =
                preflight::connect(self.invocation()).await?;
            if let Some(backup) = backup {
                requested.defaults = installer.choices_in(backup)?;
            }
            let footing =
                installer.survey(&token, &requested, async || ask_admins(terminal).await, recorder).await?;
            if !footing.unproven.is_empty() {
                let unproven = footing.unproven.join(", ");
                recorder.step(&format!("the token may not list its permissions; reading works, writing is unproven for: {unproven}"));
            }
            let proposal = propose(&installer, footing, options).await?;
            Ok::<_, Error>((installer, proposal))
        };
        recorder.phase("preflight", checking).await.wrap_err(NothingChanged)
    }

    fn invocation(&self) -> Invocation {
        let file = self.config.clone().map_or_else(|| ConfigFile::In(".".into()), ConfigFile::Named);
        let settings = Sources { file, assignments: self.settings.clone() };
        Invocation { settings, ..self.target.invocation(self.requested()) }
    }

    fn requested(&self) -> Requested {
        Requested {
            profile: self.profile,
            location: self.location.clone(),
            no_zone: self.no_zone,
            api_host: self.api_host.clone(),
            console_host: self.console_host.clone(),
            admins: self.admins.clone(),
            admitted: self.admitted.clone(),
            forgotten: self.forgotten.clone(),
            ..Requested::default()
        }
    }
}

async fn ask_admins(terminal: Option<&Terminal>) -> Vec<String> {
    let Some(terminal) = terminal.filter(|_| prompt::is_attended()) else { return Vec::new() };
    terminal.clear();
    let answer = prompt::line("Email addresses of the admins whom Access should admit to the console:").await;
    answer.unwrap_or_default().split([',', ' ']).filter(|part| !part.is_empty()).map(str::to_owned).collect()
}
