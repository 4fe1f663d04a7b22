//! The gate, as the runner and the executors meet it. All that could have changed since a command was
//! approved is a condition of the batch that starts it.

use mnemose_domain::{
    autonomy::Unlicensed,
    command::{Command, Grounds},
    digest::Digest,
    evidence::Phase,
    gate::Preview,
    id::AttemptId,
    lifecycle::{State, Step},
    principal::Actor,
    source::Source,
    system,
};

use crate::{
    Services, Statement, StoreError, catalogs,
    change::{Change, Outcome, commit_step},
    commands, evidence, history, hosting, identity, incidents, locks, tenants,
};

/// Why a command did not pass.
pub(crate) enum Stop {
    Refuse(String),
    /// What the decision rested on has changed since it was read.
    LookAgain,
    /// Whoever frees the target wakes the command, or an executor finds it free.
    Wait,
}

pub(crate) struct Start {
    pub attempt: AttemptId,
    /// Of the catalog that gave the command's work.
    pub catalog_version: u32,
    /// The executor that is to run it, and the write that gives it the job.
    pub executor: Option<(Actor, Statement)>,
}

pub(crate) fn needs_preview(command: &Command) -> bool {
    command.terms.changes_things() || command.request.dry_run
}

/// Decides who must agree to a command, now that its preview is taken or has failed.
pub(crate) async fn judge(
    services: &Services,
    command: &Command,
    preview: Result<Preview, String>,
    seen: Option<Digest>,
) -> Result<Change<Stop>, StoreError> {
    let now = services.runtime.now();
    let step = match preview {
        Err(cause) => Step::Refuse { cause },
        Ok(preview) if command.request.dry_run => Step::Preview { preview },
        Ok(preview) if let Some(because) = doubt(command, &preview) => Step::Hold { preview, because },
        Ok(preview) => match history::license(&*services.db, command, now).await? {
            Ok(licence) => Step::License { preview, licence },
            Err(because) => Step::Hold { preview, because: because.to_string() },
        },
    };
    let mut change = Change::new(command.clone(), now);
    change.take(&step, Grounds { actor: None, evidence: seen.clone() })?;
    if let Some(digest) = &seen {
        change.include(evidence::insert(command, Phase::Preview, digest, false));
    }
    if matches!(step, Step::License { .. } | Step::Hold { .. }) {
        change.stop_if(tenants::is_frozen(command.tenant), Stop::Refuse(tenants::FROZEN.into()));
    }
    Ok(change)
}

/// Why it needs a person, whatever a policy has earned.
fn doubt(command: &Command, preview: &Preview) -> Option<String> {
    let is_cut_off = preview.forecast.as_ref().is_some_and(|forecast| !forecast.complete);
    let of_preview = is_cut_off.then(|| "check mode could not come to the end of its playbook".into());
    command.request.source.as_ref().and_then(Source::doubt).or(of_preview)
}

/// Gives the command if `attempt` now holds it.
pub(crate) async fn start(
    services: &Services,
    command: Command,
    Start { attempt, catalog_version, executor }: Start,
) -> Result<Option<Command>, StoreError> {
    let (tenant, now) = (command.tenant, services.runtime.now());
    let (is_licensed, is_first) = (command.gate.licence.is_some(), command.progress.attempts == 0);
    if is_licensed {
        let step = match history::license(&*services.db, &command, now).await? {
            Err(because) if is_first => Some(Step::Refer { because: because.to_string() }),
            // A retry has been counted against the cap already.
            Ok(_) | Err(Unlicensed::Capped(_)) => None,
            Err(cause) => Some(Step::Refuse { cause: cause.to_string() }),
        };
        if let Some(step) = step {
            return commit_step(services, command, &step, Grounds::default()).await.map(|_| None);
        }
    }
    if command.gate.has_expired(now) {
        return commit_step(services, command, &Step::Expire, Grounds::default()).await.map(|_| None);
    }

    let mut change = Change::new(command.clone(), now);
    if command.progress.state == State::Requested {
        change.take(&Step::AdmitRead, Grounds::default())?;
    }
    let (actor, job) = executor.unzip();
    change.take(&Step::Start { attempt }, Grounds { actor, evidence: None })?;
    job.into_iter().for_each(|job| change.include(job));
    change.stop_if(tenants::is_suspended(tenant), Stop::Refuse(tenants::SUSPENDED.into()));
    if command.request.operation != system::PING {
        change.stop_if(catalogs::is_newer_than(tenant, catalog_version), Stop::LookAgain);
    }
    if let Some(basis) = &command.terms.deployment {
        change.stop_if(hosting::has_moved_on(&command, basis), Stop::LookAgain);
    }
    if let Some(target) = command.terms.changed_target() {
        if command.terms.deployment.is_some() && !command.terms.needs_executor() {
            change.stop_if(hosting::is_busy(tenant, &target.id), Stop::Refuse(hosting::BUSY.into()));
        }
        change.stop_if(tenants::is_frozen(tenant), Stop::Refuse(tenants::FROZEN.into()));
        let approvers = command.gate.approvals.iter().map(|approval| ("approved", &approval.by));
        for (deed, actor) in approvers.chain([("requested", &command.requester)]) {
            let cause = format!("{} {deed} it, and their role or token has changed since", actor.name);
            change.stop_if(identity::has_lost_authority(tenant, actor), Stop::Refuse(cause));
        }
        if let Some(incident) =
            command.request.source.as_ref().and_then(Source::incident).filter(|_| is_first)
        {
            change.stop_if(incidents::has_cleared(tenant, incident), Stop::Refuse(incidents::CLEARED.into()));
        }
        if is_licensed && is_first {
            change.stop_if(history::has_lapsed(&command, target, now), Stop::LookAgain);
        }
        change.stop_if(locks::is_held_by_another(&command, target), Stop::Wait);
        change.include(locks::take(&command, target));
    }
    pass(services, command, change).await
}

/// `command` is as it stood before the change.
pub(crate) async fn pass(
    services: &Services,
    command: Command,
    change: Change<Stop>,
) -> Result<Option<Command>, StoreError> {
    match change.commit(services).await? {
        Outcome::Committed(command) => return Ok(Some(*command)),
        Outcome::Stopped(Stop::Refuse(cause)) => refuse(services, command, cause).await?,
        Outcome::Stopped(Stop::LookAgain) => commands::wake(services, command.tenant, command.id).await,
        Outcome::Stopped(Stop::Wait) | Outcome::Overtaken => {}
    }
    Ok(None)
}

pub(crate) async fn refuse(services: &Services, command: Command, cause: String) -> Result<(), StoreError> {
    commit_step(services, command, &Step::Refuse { cause }, Grounds::default()).await.map(drop)
}
