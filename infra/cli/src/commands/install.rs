use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use miette::{IntoDiagnostic, Result, WrapErr};
use mnemose_installer::report::Report;
use mnemose_installer::{Installed, Installer};
use serde_json::json;

use super::dev::DataDir;
use super::target::{REPORT, agree, reported, unless_failed, warn_of};
use super::wishes::Wishes;
use crate::files::{WORK_DIR, create_private_folder};
use crate::login::Login;
use crate::{api, output};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub(super) wishes: Wishes,
    /// Make the changes without asking
    #[arg(long, short)]
    pub(super) yes: bool,
    /// Where to write the report
    #[arg(long, value_name = "FILE", default_value = REPORT)]
    pub(super) report: PathBuf,
}

pub async fn run(Arguments { wishes, yes, report }: Arguments) -> Result<ExitCode> {
    let ((installer, installed), report) = reported(&report, async |recorder, terminal| {
        let (installer, proposal) =
            wishes.preflight(Some(terminal).filter(|_| !yes), None, recorder, Installer::propose).await?;
        warn_of(&proposal.extension_failures());
        agree(&proposal.plan, yes, &format!("Make these changes to {}?", installer.environment)).await?;
        create_private_folder(Path::new(WORK_DIR))?;
        let installed = installer.install(&proposal, recorder).await?;
        Ok((installer, installed))
    })
    .await?;
    conclude(&installer, &installed, &report, &save_logins(&installer, &installed)?, None).await?;
    unless_failed(&installed.extension_failures).map(|()| ExitCode::SUCCESS)
}

/// Gives the probe's login, which lets the suggested command work with no secret on the command line.
pub(super) fn save_logins(installer: &Installer, installed: &Installed) -> Result<PathBuf> {
    DataDir::renew_login(&api::variables()?, installed)?;
    let folder = installer.environment.folder_in(Path::new(WORK_DIR));
    create_private_folder(&folder)?;
    let path = folder.join("probe.json");
    Login::new(&installed.api_url, &installed.probe_token).save(&path)?;
    Ok(path)
}

/// The root token counts as seen only once it has been written out.
pub(super) async fn conclude(
    installer: &Installer,
    installed: &Installed,
    report: &Report,
    login: &Path,
    sign_in_code: Option<&str>,
) -> Result<()> {
    let keep = "mutation($report: JSON!) { keepInstallReport(report: $report) }";
    let mut probe = api::Api::new(installed.api_url.as_str(), installed.probe_token.expose())?;
    if let Err(error) = probe.call(keep, json!({ "report": report })).await {
        output::note(output::inert(&format!("The console will not show this install's report: {error}")));
    }
    let printed =
        writeln!(std::io::stdout(), "{}", output::summary::render(report, installed, login, sign_in_code));
    if installed.root_token_is_unseen {
        printed.into_diagnostic().wrap_err("cannot print the root token; the next run will show it")?;
        installer.mark_root_token_seen().await?;
    }
    Ok(())
}
