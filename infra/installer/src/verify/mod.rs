//! The verify phase.

mod checks;

pub use checks::Expected;
pub(crate) use checks::run;
use jiff::Timestamp;
use mnemose_store::seed;

use crate::blueprint::Site;
use crate::database::RestDatabase;
use crate::observe::Inventory;
use crate::preflight::Footing;
use crate::release::{GATEWAY, RUNNER};
use crate::report::{Entry, Recorder, Status};
use crate::settings::Choices;
use crate::state::Secrets;
use crate::{Error, Installer, Result};

impl Installer {
    /// Runs the checks against an install as it stands. It writes only their probes.
    pub async fn verify_installed(&self, footing: Footing, recorder: &Recorder<'_>) -> Result<()> {
        let state = &footing.snapshot.state;
        let (secrets, site) = (self.installed_secrets(state)?, footing.site?);
        let verifying = async {
            let inventory = self.observe_owned(state).await?;
            let build = |name: &str| inventory.serving.get(name)?.build.clone();
            let checks = self.check(&site, &inventory, &secrets, build, recorder).await?;
            recorder.conclude(checks)
        };
        recorder.phase("verify", verifying).await
    }

    /// `build_of` says which build of a Worker should be answering.
    pub(crate) async fn check(
        &self,
        site: &Site,
        inventory: &Inventory,
        secrets: &Secrets,
        build_of: impl Fn(&str) -> Option<String>,
        recorder: &Recorder<'_>,
    ) -> Result<Vec<Entry>> {
        let expected = Expected {
            probe_token: secrets.probe_token.clone(),
            gateway_build: build_of(&self.environment.name_of(GATEWAY)),
            runner_build: build_of(&self.environment.name_of(RUNNER)),
            initialized_at: self.initialized_at(inventory, secrets).await,
        };
        let api = self.edge.origin(&site.api_host).await?;
        let console = self.edge.origin(&site.console_host).await?;
        recorder.note(|report| {
            report.api_url = Some(api.origin().ascii_serialization());
            report.console_url = Some(console.origin().ascii_serialization());
        });
        self.edge.check(&api, &expected, recorder).await
    }

    /// A database that cannot be read is for the checks to report, beside whatever else is wrong.
    async fn initialized_at(&self, inventory: &Inventory, secrets: &Secrets) -> Result<Timestamp, String> {
        let id = inventory.id_of(&self.environment.database()).map_err(|problem| problem.cause)?;
        let seeded =
            seed::observe(&RestDatabase { account: &self.account, id }, &secrets.seed(&Choices::default()))
                .await;
        seeded
            .map_err(|error| error.to_string())?
            .initialized_at
            .ok_or_else(|| "the database is not seeded".into())
    }
}

impl Recorder<'_> {
    /// Puts the checks in the report, and fails if any did.
    pub(crate) fn conclude(&self, checks: Vec<Entry>) -> Result<()> {
        let verdict = verdict(&checks);
        self.note(|report| report.checks = checks);
        verdict
    }
}

pub(crate) fn verdict(checks: &[Entry]) -> Result<()> {
    let failed = checks.iter().filter(|check| check.status == Status::Fail);
    let causes: Vec<_> = failed
        .map(|check| format!("{}: {}", check.name, check.detail.as_deref().unwrap_or_default()))
        .collect();
    if causes.is_empty() { Ok(()) } else { Err(Error::Unverified(causes)) }
}
