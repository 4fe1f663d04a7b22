//! Carries out the extensions' plans, all at once, and reports on each.

use futures::future::join_all;
use mnemose_providers::{Failure, Goal, Outputs, Provider, Registration, converge};
use tokio::time::Instant;

use super::{Agenda, Course, Item, Work, blame, failure, registration, shown};
use crate::database::RestDatabase;
use crate::report::{Extension, ExtensionStatus, Recorder};
use crate::state::Lease;
use crate::{Error, Installer, Problem, Result};

struct Run<'a> {
    installer: &'a Installer,
    agenda: &'a Agenda,
    lease: &'a Lease<'a>,
    /// The key to the notes, as the state is to hold it.
    key: Result<String, Failure>,
    database: Option<&'a str>,
    recorder: &'a Recorder<'a>,
}

impl Installer {
    /// Gives the failures, those of planning too. A settled agenda needs no lease, and with no
    /// database's id the registrations are left alone.
    pub(crate) async fn apply_extensions<'a>(
        &'a self,
        agenda: &'a Agenda,
        lease: Option<&'a Lease<'a>>,
        database: Option<&'a str>,
        recorder: &'a Recorder<'a>,
    ) -> Vec<Problem> {
        let run = lease.filter(|_| !agenda.is_settled()).map(|lease| {
            let key = agenda.vault.as_ref().map_or(Ok(String::new()), |vault| vault.seal(&self.passphrase));
            Run { installer: self, agenda, lease, key: key.map_err(failure), database, recorder }
        });
        let applying = async {
            let outcomes = self.providers.iter().zip(&agenda.items).map(async |(provider, item)| {
                let started = Instant::now();
                let outcome = match (&item.planned, run.as_ref().filter(|_| agenda.is_due(item))) {
                    (Err(problem), _) => Err(problem.clone()),
                    (Ok(work), None) => Ok(work.outputs.clone()),
                    (Ok(work), Some(run)) => {
                        let outcome = run.carry_out(provider.as_ref(), item, work).await;
                        outcome.map_err(|failure| blame(item.name, item.course, failure))
                    }
                };
                (entry(item, &outcome, started), outcome.err())
            });
            let (entries, failures): (Vec<_>, Vec<_>) = join_all(outcomes).await.into_iter().unzip();
            recorder.note(|report| report.extensions = entries);
            Error::unless_empty(failures.into_iter().flatten().collect())
        };
        let is_quiet = agenda.items.iter().all(|item| matches!(item.course, Course::Idle | Course::Skipped));
        let outcome = if is_quiet { applying.await } else { recorder.phase("extensions", applying).await };
        if let Err(Error::Problems(failures)) = outcome { failures } else { Vec::new() }
    }
}

impl Run<'_> {
    async fn carry_out(&self, provider: &dyn Provider, item: &Item, work: &Work) -> Result<Outputs, Failure> {
        let (agenda, name) = (self.agenda, item.name);
        if item.course != Course::Reach(Goal::Present) {
            self.register(name, None).await?;
        }
        if let (Course::Reach(goal), Some(vault)) = (item.course, &agenda.vault) {
            let key = self.key.as_ref().map_err(Failure::clone)?;
            self.lease
                .update(|state| state.extensions.claim(name, &item.config, key))
                .await
                .map_err(failure)?;
            let notes = vault.notebook(&agenda.holdings, name, Some(self.lease))?;
            let context = self.installer.context(agenda, &item.config, &notes);
            converge(provider, &context, &work.changes, |change| self.recorder.changed(shown(change).done()))
                .await?;
            if goal == Goal::Present {
                let outputs = provider.outputs(&context).await?;
                self.register(name, outputs.registration.as_ref()).await?;
                return Ok(outputs);
            }
        }
        self.lease.update(|state| state.extensions.release(name)).await.map_err(failure)?;
        if let Some(change) = agenda.forgetting(item) {
            self.recorder.changed(change.done());
        }
        Ok(Outputs::default())
    }

    async fn register(&self, name: &str, wanted: Option<&Registration>) -> Result<(), Failure> {
        let Some(id) = self.database else { return Ok(()) };
        let database = RestDatabase { account: &self.installer.account, id };
        if let Some(change) = registration::apply(&database, name, wanted).await? {
            self.recorder.changed(change.done());
        }
        Ok(())
    }
}

fn entry(item: &Item, outcome: &Result<Outputs, Problem>, started: Instant) -> Extension {
    let off = |detail: Option<&str>| (ExtensionStatus::Disabled, detail.map(str::to_owned));
    let (status, detail) = match (outcome, item.course) {
        (Err(Problem { cause, remedy }), _) => (ExtensionStatus::Fail, Some(format!("{cause} ({remedy})"))),
        (Ok(_), Course::Reach(Goal::Present)) => (ExtensionStatus::Active, None),
        (Ok(_), Course::Reach(Goal::Absent)) => off(Some("all that bore its mark is removed")),
        (Ok(_), Course::Forgotten) => off(Some("forgotten; what it made stays in its cloud")),
        (Ok(_), Course::Skipped) => off(Some("left as it is, since this run has no -c")),
        (Ok(_), Course::Idle) => off(None),
    };
    Extension {
        name: item.name,
        status,
        duration_ms: (item.took + started.elapsed()).as_millis(),
        detail,
        resources: outcome.as_ref().map(|outputs| outputs.resources.clone()).unwrap_or_default(),
    }
}
