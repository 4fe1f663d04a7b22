use std::path::{Path, PathBuf};
use std::process::ExitCode;

use miette::{Result, WrapErr};
use mnemose_installer::preflight::{self, Connection, Invocation};
use mnemose_installer::report::{Recorder, Report};
use mnemose_installer::settings::{Profile, Requested};
use mnemose_installer::{InstallOptions, Installed, Installer, Proposal, RootToken};

use super::target::{REPORT, Target, reported};
use crate::files::{WORK_DIR, create_private_folder};
use crate::login::Login;
use crate::output::error::NothingChanged;
use crate::output::progress::Terminal;
use crate::output::{self, print};
use crate::prompt;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    wishes: Wishes,
    /// Make the changes without asking
    #[arg(long, short)]
    yes: bool,
    /// Where to write the report
    #[arg(long, value_name = "FILE", default_value = REPORT)]
    report: PathBuf,
}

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
    /// Leave the zone, and serve from workers.dev
    #[arg(long)]
    no_zone: bool,
    /// Take over resources that bear this environment's names but are not in its state
    #[arg(long)]
    adopt: bool,
    /// Install a release that is older than the installed one
    #[arg(long)]
    allow_downgrade: bool,
    /// Revoke the root token, and show a new one
    #[arg(long)]
    new_root_token: bool,
}

impl Wishes {
    pub async fn propose(
        &self,
        may_ask: bool,
        recorder: &Recorder<'_>,
        terminal: &Terminal,
    ) -> Result<(Installer, Proposal)> {
        let requested = Requested {
            profile: self.profile,
            location: self.location.clone(),
            zone_id: None,
            no_zone: self.no_zone,
            api_host: self.api_host.clone(),
            console_host: self.console_host.clone(),
            admins: self.admins.clone(),
        };
        let root_token = if self.new_root_token { RootToken::Replace } else { RootToken::Keep };
        let options = InstallOptions { adopt: self.adopt, allow_downgrade: self.allow_downgrade, root_token };
        let ask_admins = async || {
            if !may_ask || !prompt::is_attended() {
                return Vec::new();
            }
            terminal.clear();
            let answer =
                prompt::line("Email addresses of the admins whom Access should admit to the console:").await;
            answer
                .unwrap_or_default()
                .split([',', ' '])
                .filter(|part| !part.is_empty())
                .map(str::to_owned)
                .collect()
        };
        let proposing =
            async { propose(self.target.invocation(requested)?, options, ask_admins, recorder).await };
        recorder.phase("preflight", proposing).await.wrap_err(NothingChanged)
    }
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let ((installer, installed), report) = reported(&arguments.report, async |recorder, terminal| {
        let (installer, proposal) = arguments.wishes.propose(!arguments.yes, recorder, terminal).await?;
        if !proposal.plan.is_empty() {
            print(format_args!("\n{}\n", output::plan::render(&proposal.plan)));
            if !arguments.yes {
                let question = format!("Make these changes to {}?", installer.environment);
                prompt::confirm(&question).await.wrap_err(NothingChanged)?;
            }
        }
        create_private_folder(Path::new(WORK_DIR))?;
        let installed = installer.install(&proposal, recorder).await?;
        Ok((installer, installed))
    })
    .await?;

    let folder = installer.environment.folder_in(Path::new(WORK_DIR));
    create_private_folder(&folder)?;
    let login = folder.join("probe.json");
    Login::new(&installed.api_url, &installed.probe_token).save(&login)?;
    conclude(&installer, &installed, &report, &login).await?;
    Ok(ExitCode::SUCCESS)
}

pub(super) async fn propose(
    invocation: Invocation,
    options: InstallOptions,
    ask_admins: impl AsyncFnOnce() -> Vec<String>,
    recorder: &Recorder<'_>,
) -> Result<(Installer, Proposal)> {
    let Connection { installer, token, requested } = preflight::connect(invocation).await?;
    let footing = installer.survey(&token, &requested, ask_admins, recorder).await?;
    if !footing.unproven.is_empty() {
        let unproven = footing.unproven.join(", ");
        recorder.step(&format!(
            "the token may not list its permissions; reading works, writing is unproven for: {unproven}"
        ));
    }
    let proposal = installer.propose(footing, options).await?;
    Ok((installer, proposal))
}

pub(super) async fn conclude(
    installer: &Installer,
    installed: &Installed,
    report: &Report,
    login: &Path,
) -> Result<()> {
    print(output::summary::render(report, installed, login));
    if installed.root_token_is_unseen {
        installer.mark_root_token_seen().await?;
    }
    Ok(())
}
