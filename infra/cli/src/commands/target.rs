//! What the installer's commands share: naming an environment, pre-flight, and the report.

use std::path::{Path, PathBuf};
use std::time::Duration;

use miette::Result;
use mnemose_installer::preflight::{self, Connection, Footing, Invocation};
use mnemose_installer::report::{Recorder, Report};
use mnemose_installer::settings::{Requested, Variables};
use mnemose_installer::{Error, Installer};

use crate::files::WORK_DIR;
use crate::output::error::describe;
use crate::output::progress::Terminal;
use crate::signals::interruptible;

pub const REPORT: &str = "install-report.json";

#[derive(clap::Args)]
pub struct Target {
    /// The environment's name [default: MNEMOSE_ENV, else production]
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    #[command(flatten)]
    source: Source,
}

#[derive(clap::Args)]
pub struct Source {
    /// The release to use [default: the one that came with this program]
    #[arg(long, value_name = "FOLDER")]
    release: Option<PathBuf>,
    /// How long the checks may wait for Cloudflare to become consistent
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=3600))]
    verify_timeout: u64,
}

impl Source {
    pub fn invocation(&self, variables: Variables, work_dir: &Path) -> Invocation {
        Invocation {
            variables,
            environment: None,
            release: self.release.clone(),
            requested: Requested::default(),
            work_dir: work_dir.to_owned(),
            patience: Duration::from_secs(self.verify_timeout),
        }
    }
}

impl Target {
    pub fn invocation(&self, requested: Requested) -> Result<Invocation, Error> {
        let variables = Variables::load(Path::new(".")).map_err(Error::Problems)?;
        Ok(Invocation {
            environment: self.env.clone(),
            requested,
            ..self.source.invocation(variables, Path::new(WORK_DIR))
        })
    }

    /// Pre-flight for a command that takes an environment as it was installed.
    pub async fn as_installed(&self, recorder: &Recorder<'_>) -> Result<(Installer, Footing)> {
        let Connection { installer, token, .. } =
            preflight::connect(self.invocation(Requested::default())?).await?;
        let footing = installer.survey(&token, &Requested::default(), async || Vec::new(), recorder).await?;
        Ok((installer, footing))
    }
}

/// Runs `work` with progress shown, and writes the report however it ends.
pub async fn reported<T>(
    path: &Path,
    work: impl AsyncFnOnce(&Recorder, &Terminal) -> Result<T>,
) -> Result<(T, Report)> {
    let save = |report: &Report| {
        std::fs::write(path, format!("{:#}\n", serde_json::json!(report))).map_err(Error::file("write", path))
    };
    let terminal = Terminal::default();
    // Written first too, so that a killed run never leaves an earlier run's pass behind.
    save(&Recorder::new(&terminal).finish(Some("the run has not finished".into())))?;

    let recorder = Recorder::new(&terminal);
    let outcome = interruptible(work(&recorder, &terminal)).await;
    let report = recorder.finish(outcome.as_ref().err().map(describe));
    let saved = save(&report);
    let value = outcome?;
    saved?;
    Ok((value, report))
}
