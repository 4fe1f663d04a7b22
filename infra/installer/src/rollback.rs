//! Puts back the Worker versions of a release that was verified. Data and schema stay as they are.

use mnemose_cloudflare::workers::SECRETS_CHANGED;
use mnemose_domain::system::VERSION_KEY;

use crate::blueprint::Site;
use crate::observe::{Inventory, Serving};
use crate::plan::{Action, Change, Plan};
use crate::preflight::Footing;
use crate::report::{Entry, Recorder, RolledBack, Status};
use crate::resource::{Fields, Kind, fields, list};
use crate::settings::Profile;
use crate::state::{Lease, Secrets, Snapshot, Verified};
use crate::verify::verdict;
use crate::{Error, Installer, Problem, Result};

const INSTALL_INSTEAD: &str = "install that release instead, with --release FOLDER --allow-downgrade";

pub struct Rollback {
    pub plan: Plan,
    pub target: Verified,
    site: Site,
    inventory: Inventory,
    secrets: Secrets,
    snapshot: Snapshot,
}

impl Installer {
    /// Aims at the newest verified release that is not the one serving, or at the one that a
    /// rollback which was cut short had aimed at.
    pub async fn propose_rollback(&self, footing: Footing) -> Result<Rollback> {
        let Footing { snapshot, site, .. } = footing;
        self.require_settled(&snapshot.state)?;
        let secrets = self.installed_secrets(&snapshot.state)?;
        let inventory = self.observe_owned(&snapshot.state).await?;
        let history = &snapshot.state.verified;
        let serving = if is_leaving_the_newest(history, &inventory) {
            Some(history.len() - 1)
        } else {
            history.iter().rposition(|release| release.workers == inventory.serving)
        };
        let target = history[..serving.unwrap_or(history.len())].last().cloned().ok_or_else(|| {
            let remedy = "install the release that you want, with --release FOLDER --allow-downgrade";
            Problem::new(format!("no earlier release of {} was verified", self.environment), remedy)
        })?;
        target.require_profile(snapshot.state.choices.profile)?;
        Ok(Rollback { plan: plan_to(&target, &inventory), target, site: site?, inventory, secrets, snapshot })
    }

    pub async fn roll_back(&self, rollback: &Rollback, recorder: &Recorder<'_>) -> Result<()> {
        let Rollback { target, site, inventory, secrets, snapshot, .. } = rollback;
        let work = async |lease: &Lease<'_>| {
            let switching = async {
                self.put_back(target, inventory, recorder).await?;
                lease.update(|state| state.forget_after(target)).await
            };
            recorder.phase("rollback", switching).await?;
            recorder.note(|report| report.version = Some(target.version.to_string()));
            let verifying = async {
                recorder.conclude(self.check_release(target, site, inventory, secrets, recorder).await?)
            };
            recorder.phase("verify", verifying).await
        };
        self.state.locked(snapshot, work).await
    }

    /// After `failure`, returns to the last verified release if another has taken its place. Gives
    /// the error to report, which tells of both.
    pub(crate) async fn fall_back(
        &self,
        failure: Error,
        site: &Site,
        lease: &Lease<'_>,
        recorder: &Recorder<'_>,
    ) -> Error {
        let state = lease.state().await;
        let Some(target) = state.verified.last() else { return failure };
        let inventory = self.observe_owned(&state).await;
        if inventory.as_ref().is_ok_and(|inventory| inventory.serving == target.workers) {
            return failure;
        }
        let mut checks = Vec::new();
        let returning = async {
            target.require_profile(state.choices.profile)?;
            let inventory = inventory?;
            self.put_back(target, &inventory, recorder).await?;
            checks = self
                .check_release(target, site, &inventory, &self.installed_secrets(&state)?, recorder)
                .await?;
            verdict(&checks)
        };
        let outcome = recorder.phase("rollback", returning).await;
        let status = if outcome.is_ok() { Status::Pass } else { Status::Fail };
        let version = target.version.to_string();
        recorder
            .note(|report| report.rollback = Some(RolledBack { status, version: version.clone(), checks }));
        match outcome {
            Ok(()) => Error::RolledBack { failure: failure.into(), version },
            Err(second) => Error::NotRolledBack { failure: failure.into(), version, second: second.into() },
        }
    }

    /// Switches every Worker or none, so that a refusal never leaves two releases serving together.
    async fn put_back(
        &self,
        target: &Verified,
        inventory: &Inventory,
        recorder: &Recorder<'_>,
    ) -> Result<()> {
        let mut switched: Vec<&String> = Vec::new();
        for (name, wanted) in target.differences(inventory) {
            let Err(error) = self.account.deploy_version(name, &wanted.version_id).await else {
                switched.push(name);
                continue;
            };
            for (name, serving) in inventory.serving.iter().filter(|(name, _)| switched.contains(name)) {
                self.account.deploy_version(name, &serving.version_id).await?;
            }
            if !error.has_code(SECRETS_CHANGED) {
                return Err(error.into());
            }
            let cause = format!(
                "the secrets of the Worker {name} have changed since release {}, and a rollback would bring the old ones back",
                target.version
            );
            return Err(Problem::new(cause, INSTALL_INSTEAD).into());
        }
        switched
            .into_iter()
            .for_each(|name| recorder.changed(format_args!("put back {}", Kind::Worker.named(name))));
        let config = inventory.id_of(&self.environment.config_namespace())?;
        Ok(self.account.put_value(config, VERSION_KEY, &target.version.to_string()).await?)
    }

    async fn check_release(
        &self,
        release: &Verified,
        site: &Site,
        inventory: &Inventory,
        secrets: &Secrets,
        recorder: &Recorder<'_>,
    ) -> Result<Vec<Entry>> {
        self.check(site, inventory, secrets, |name| release.workers.get(name)?.build.clone(), recorder).await
    }
}

impl Verified {
    fn require_profile(&self, profile: Profile) -> Result<(), Problem> {
        if self.profile == profile {
            return Ok(());
        }
        let cause = format!(
            "release {} was verified with the profile `{}`, and a rollback would put that in place of `{}`",
            self.version,
            self.profile.as_str(),
            profile.as_str()
        );
        Err(Problem::new(cause, INSTALL_INSTEAD))
    }

    fn differences<'a>(&'a self, inventory: &Inventory) -> impl Iterator<Item = (&'a String, &'a Serving)> {
        self.workers.iter().filter(|(name, wanted)| inventory.serving.get(*name) != Some(wanted))
    }
}

/// Whether each Worker serves the newest verified release or the one before it. A rollback forgets
/// the newest only once it is complete.
fn is_leaving_the_newest(history: &[Verified], inventory: &Inventory) -> bool {
    let Some([previous, newest]) = history.last_chunk() else { return false };
    newest.differences(inventory).all(|(name, _)| inventory.serving.get(name) == previous.workers.get(name))
}

fn plan_to(target: &Verified, inventory: &Inventory) -> Plan {
    let describe =
        |serving: &Serving| fields([("code", &list(&serving.build)), ("version", &serving.version_id)]);
    let changes = target.differences(inventory).map(|(name, wanted)| {
        let live: Fields = inventory.serving.get(name).map(describe).unwrap_or_default();
        Change::new(Action::Update, Kind::Worker.named(name), &live, &describe(wanted))
    });
    Plan { changes: changes.collect() }
}
