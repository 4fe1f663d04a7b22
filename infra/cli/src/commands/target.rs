//! What the installer's commands share: naming an environment, pre-flight, and the report.

use std::path::{Path, PathBuf};
use std::time::Duration;

use miette::{Result, WrapErr};
use mnemose_installer::plan::Plan;
use mnemose_installer::preflight::{self, Connection, Footing, Invocation};
use mnemose_installer::report::{Recorder, Report};
use mnemose_installer::settings::{Requested, Sources, Variables};
use mnemose_installer::{Error, Installer, Problem};

use crate::files::WORK_DIR;
use crate::output::error::{NothingChanged, describe};
use crate::output::progress::Terminal;
use crate::output::{self, print};
use crate::prompt;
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
    /// Where backups go [default: mnemose-backups]
    #[arg(long, value_name = "FOLDER")]
    backup_dir: Option<PathBuf>,
    /// How long the checks may wait for Cloudflare to become consistent
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=3600))]
    verify_timeout: u64,
}

impl Source {
    pub fn invocation(&self, variables: Variables, work_dir: &Path, backup_dir: PathBuf) -> Invocation {
        Invocation {
            variables,
            environment: None,
            release: self.release.clone(),
            requested: Requested::default(),
            settings: Sources::default(),
            work_dir: work_dir.to_owned(),
            backup_dir: self.backup_dir.clone().unwrap_or(backup_dir),
            patience: Duration::from_secs(self.verify_timeout),
        }
    }
}

impl Target {
    pub fn invocation(&self, requested: Requested) -> Invocation {
        let invocation = self.source.invocation(
            Variables::load(Path::new(".")),
            Path::new(WORK_DIR),
            "mnemose-backups".into(),
        );
        Invocation { environment: self.env.clone(), requested, ..invocation }
    }

    /// Pre-flight for a command that takes an environment as it was installed, ending with `propose`.
    pub async fn preflight<T>(
        &self,
        recorder: &Recorder<'_>,
        propose: impl AsyncFnOnce(&Installer, Footing) -> Result<T, Error>,
    ) -> Result<(Installer, T)> {
        let checking = async {
            let Connection { installer, token, .. } =
                preflight::connect(self.invocation(Requested::default())).await?;
            let footing =
                installer.survey(&token, &Requested::default(), async || Vec::new(), recorder).await?;
            let proposal = propose(&installer, footing).await?;
            Ok::<_, Error>((installer, proposal))
        };
        recorder.phase("preflight", checking).await.wrap_err(NothingChanged)
    }
}

/// Ends a run whose core is done, but some of whose extensions failed.
pub fn unless_failed(failures: &[Problem]) -> Result<()> {
    if failures.is_empty() { Ok(()) } else { Err(Error::Problems(failures.to_vec()).into()) }
}

/// Tells, before the question, of extensions that the run will have to leave out.
pub fn warn_of(failures: &[Problem]) {
    for Problem { cause, .. } in failures {
        output::note(output::inert(&format!("Left out of the plan, so this run will fail: {cause}")));
    }
}

/// Shows a plan, and returns only if the user agrees to it.
pub async fn agree(plan: &Plan, yes: bool, question: &str) -> Result<()> {
    if plan.is_empty() {
        return Ok(());
    }
    print(format_args!("\n{}\n", output::plan::render(plan)));
    if yes { Ok(()) } else { prompt::confirm(question).await.wrap_err(NothingChanged) }
}

/// Runs `work` with progress shown, for a command that has no checks to report.
pub async fn shown<T>(work: impl AsyncFnOnce(&Recorder, &Terminal) -> Result<T>) -> Result<T> {
    let terminal = Terminal::default();
    interruptible(work(&Recorder::new(&terminal), &terminal)).await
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
