//! Deletes everything that an environment owns, and nothing else.

use mnemose_backup::Backup;

use crate::backup::Source;
use crate::blueprint::Blueprint;
use crate::extensions::Agenda;
use crate::observe::Inventory;
use crate::plan::{Action, Change, Plan, Standing, deletions};
use crate::preflight::Footing;
use crate::report::Recorder;
use crate::resource::Kind;
use crate::state::{Lease, Snapshot, State, Unfinished};
use crate::{Error, Installer, Problem, Result};

pub struct Teardown {
    pub plan: Plan,
    /// Only what is ours.
    inventory: Inventory,
    snapshot: Snapshot,
    has_state: bool,
    extensions: Agenda,
}

impl Teardown {
    /// Why some extensions have no part in the plan.
    pub fn extension_failures(&self) -> Vec<Problem> {
        self.extensions.failures()
    }
}

impl Installer {
    pub async fn propose_teardown(&self, footing: Footing) -> Result<Teardown> {
        let state = &footing.snapshot.state;
        let has_state = *state != State::default();
        if let (false, Ok(site)) = (has_state, footing.site) {
            self.require_no_namesake(&Blueprint::draw(
                &self.release,
                &self.environment,
                &footing.choices,
                site,
            )?)
            .await?;
        }
        let seen = self.observe_owned(state).await?;
        let mut inventory = seen.clone();
        inventory.resources.retain(|address, _| Standing::of(address, &seen, &state.owned).ours().is_some());

        let extensions = self.plan_extensions_away(state, &footing.requested.forgotten).await?;
        let mut changes = extensions.changes();
        changes.extend(deletions(&inventory, &state.owned, |_| true));
        let bucket = self.state.own_bucket.as_ref().filter(|_| !footing.lacks_state_bucket);
        if bucket.is_some() && has_state {
            self.state.require_no_foreign_object().await?;
        }
        let bucket = bucket.filter(|_| extensions.failures().is_empty());
        changes.extend(bucket.map(|name| Change::bare(Action::Delete, Kind::StateBucket.named(name))));
        Ok(Teardown { plan: Plan { changes }, inventory, snapshot: footing.snapshot, has_state, extensions })
    }

    /// The state goes last, and only once no extension may own anything, so a destroy that is killed or
    /// fails can always be run again.
    pub async fn destroy(
        &self,
        teardown: &Teardown,
        back_up: bool,
        recorder: &Recorder<'_>,
    ) -> Result<Option<Backup>> {
        let Teardown { plan, inventory, snapshot, .. } = teardown;
        let state = &snapshot.state;
        let work = async |lease: &Lease<'_>| {
            let backup = if back_up && inventory.holds_data() {
                let key = self.key_for_backup(state)?;
                Some(self.back_up(Source::new(state, inventory, Some(&key)), None, recorder).await?)
            } else {
                if back_up {
                    recorder.step("no store is left to back up");
                }
                None
            };
            let mut failures = self.apply_extensions(&teardown.extensions, Some(lease), None, recorder).await;
            // Until the first store goes, `backup` still works and `install` can undo the rest.
            let (stores, others) =
                plan.changes.iter().cloned().partition(|change| change.address.kind.holds_data());
            let delete = async |changes| {
                self.delete_planned(&Plan { changes }, inventory, state.choices.zone_id.as_deref(), recorder)
                    .await
            };
            let deleting = async {
                // A Worker's versions go with it.
                lease.update(|state| state.verified.clear()).await?;
                delete(others).await?;
                lease.update(|state| state.unfinished = Some(Unfinished::Destroy)).await?;
                delete(stores).await
            };
            match recorder.phase("destroy", deleting).await {
                deleted if failures.is_empty() => deleted?,
                Ok(()) => {
                    recorder.step("the rest is destroyed; the state stays until every extension is gone")
                }
                Err(Error::Problems(problems)) => failures.extend(problems),
                Err(error) => failures.push(Problem::new(error, "run the same command again")),
            }
            Error::unless_empty(failures)?;
            lease.erase().await?;
            Ok(backup)
        };
        let backup = if teardown.has_state {
            self.state.locked(snapshot, work).await?
        } else {
            // A run that was killed before it claimed anything may have left its lock.
            if *snapshot != Snapshot::default() {
                self.state.locked(snapshot, async |lease| lease.erase().await).await?;
            }
            None
        };
        for change in plan.changes_to(Kind::StateBucket) {
            self.account.delete_bucket(&change.address.name).await?;
            recorder.changed(change.done());
        }
        Ok(backup)
    }

    /// Without a state, "nothing to destroy" could be a lie.
    async fn require_no_namesake(&self, blueprint: &Blueprint) -> Result<()> {
        let inventory = self.observe(blueprint, &State::default()).await?;
        match inventory.resources.iter().find(|(_, live)| !live.is_unmarked) {
            None => Ok(()),
            Some((address, _)) => Err(Problem::new(
                format!("the {address} exists, but there is no state to say that it is ours"),
                "check PULUMI_BACKEND_URL; if the state is lost, run `mnemose install --adopt` first",
            )
            .into()),
        }
    }
}
