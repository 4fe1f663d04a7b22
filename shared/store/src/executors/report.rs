//! Takes an executor's report on one playbook, and decides what it means for the command.
//!
//! The report's evidence, the command's step and the job's next phase are one batch. So a report that
//! is delivered twice counts once, and is answered the same both times.

use mnemose_domain::{
    command::Grounds,
    digest::Digest,
    evidence::Phase,
    executor::Answer,
    gate::Preview,
    id::AttemptId,
    lifecycle::{State, Step},
    playbook::{Ending, Report, Shortfall},
    principal::Principal,
};
use serde_json::{Map, json};

use super::jobs::{self, Assignment, Orders};
use crate::{
    Services, StoreError,
    change::{Change, Outcome},
    commands::TRIES,
    evidence,
    gate::{self, Stop},
    guard,
    hosting::Consequences,
    servers, triggers,
};

pub(super) async fn take(
    services: &Services,
    by: &Principal,
    (attempt, phase): (AttemptId, Phase),
    report: &Report,
) -> Result<Answer, StoreError> {
    let mut written = None;
    for _ in 0..TRIES {
        let Some(assignment) = Assignment::load(services, by, attempt).await? else {
            return Ok(Answer::Nothing);
        };
        if assignment.phase != phase {
            return Box::pin(hand_out(services, by, &assignment)).await;
        }
        let seen = match written.take() {
            Some(digest) => digest,
            None => write_evidence(services, by, &assignment, report).await?,
        };
        if !assignment.is_held() {
            return keep_late(services, &assignment, &seen).await.map(|()| Answer::Nothing);
        }
        if conclude(services, &assignment, report, &seen).await? {
            return Ok(Answer::Nothing);
        }
        written = Some(seen);
    }
    Err(StoreError::Contended)
}

/// For a job that the executor has not begun. None is given out once its command is cancelled or
/// has been taken for dead.
pub(super) async fn hand_out(
    services: &Services,
    by: &Principal,
    assignment: &Assignment,
) -> Result<Answer, StoreError> {
    let cause = match &assignment.command.gate.stopped_by {
        _ if !assignment.is_held() => "its command had ended".into(),
        Some(actor) => format!("{} cancelled it", actor.name),
        None => return Ok(Answer::Job(assignment.job().into())),
    };
    take(services, by, (assignment.attempt, assignment.phase), &Report::of(Ending::NotStarted { cause }))
        .await
}

async fn write_evidence(
    services: &Services,
    by: &Principal,
    assignment: &Assignment,
    report: &Report,
) -> Result<Digest, StoreError> {
    let Assignment { command, phase, orders: Orders { playbooks, .. }, .. } = assignment;
    let seen = [
        ("executor", json!(by.name)),
        ("playbook", json!(playbooks.playbook(*phase))),
        ("checkMode", json!(playbooks.demand(command, *phase).needs_check_mode())),
        ("repository", json!(playbooks.repository)),
        ("report", json!(report)),
    ];
    let seen = Map::from_iter(seen.map(|(name, value)| (name.to_owned(), value)));
    Ok(evidence::put(services, command, *phase, seen).await?)
}

/// Tells whether it has ended the attempt. Changes nothing if another writer has come first.
async fn conclude(
    services: &Services,
    assignment: &Assignment,
    report: &Report,
    seen: &Digest,
) -> Result<bool, StoreError> {
    let Assignment { command, attempt, phase, orders } = assignment;
    let (now, demand) = (services.runtime.now(), orders.playbooks.demand(command, *phase));
    let (verdict, brief) = (report.meets(demand, command.terms.servers()), orders.playbooks.brief.as_ref());

    let mut change = if *phase == Phase::Preview {
        let preview = Preview { forecast: Some(report.forecast(seen.clone())), ..Preview::default() };
        let preview = verdict.map_err(Shortfall::into_cause).and_then(|()| match brief {
            Some(brief) => brief.bind(preview, report),
            None => Ok(preview),
        });
        gate::judge(services, command, preview, Some(seen.clone())).await?
    } else {
        let hosted = brief.map(|brief| Consequences::of(brief, command, (*phase, report), now));
        let verdict = verdict.and_then(|()| hosted.iter().try_for_each(Consequences::check));
        let mut change = Change::new(command.clone(), now);
        change
            .take(&step_after(assignment, verdict), Grounds { actor: None, evidence: Some(seen.clone()) })?;
        change.include(evidence::insert(command, *phase, seen, false));
        if !command.terms.changes_things() && change.command().progress.state == State::Verifying {
            change.take(&Step::Verify { attempt: *attempt }, Grounds::default())?;
        }
        for write in hosted.map(|hosted| hosted.writes(change.command())).unwrap_or_default() {
            change.include(write);
        }
        change
    };
    let progress = &change.command().progress;
    let next = (progress.state == State::Verifying).then_some(if progress.failure.is_some() {
        Phase::Rollback
    } else {
        Phase::Verify
    });
    change.include(jobs::advance(command.tenant, *attempt, next));
    if command.request.audit || (orders.playbooks.ansible.keep && *phase == Phase::Run) {
        let findings = servers::findings(command, report, demand);
        change.include(servers::keep(command, &findings, now));
        triggers::raise_drift(services, command, &findings)
            .into_iter()
            .for_each(|signal| change.include(signal));
    }

    match change.commit(services).await? {
        Outcome::Committed(_) => Ok(next.is_none()),
        Outcome::Stopped(Stop::Refuse(cause)) => {
            let mut change = gate::judge(services, command, Err(cause), Some(seen.clone())).await?;
            change.include(jobs::advance(command.tenant, *attempt, None));
            Ok(matches!(change.commit(services).await?, Outcome::Committed(_)))
        }
        Outcome::Stopped(_) | Outcome::Overtaken => Ok(false),
    }
}

fn step_after(assignment: &Assignment, verdict: Result<(), Shortfall>) -> Step {
    use {Phase::*, Shortfall::*};

    let &Assignment { ref command, attempt, phase, ref orders } = assignment;
    let stopped_by = command.gate.stopped_by.as_ref();
    let may_roll_back = orders.playbooks.ansible.rollback.is_some() && stopped_by.is_none();
    let first = command.progress.failure.clone();
    let then = |cause: String| {
        first.iter().fold(cause, |cause, first| format!("{first}; then, in the rollback, {cause}"))
    };
    let interrupt = |cause: String| {
        let cause = stopped_by.map_or(cause, |by| format!("{} cancelled it while it ran", by.name));
        Step::Interrupt { attempt, cause: format!("{}, so the outcome is unknown", then(cause)) }
    };
    match (phase, verdict) {
        (Preview | Run, Ok(())) => Step::Report { attempt },
        (Verify, Ok(())) => Step::Verify { attempt },
        (Rollback, Ok(())) => Step::RollBack { attempt, cause: first.clone().unwrap_or_default() },
        (Run, Err(NotStarted(cause))) => Step::Withdraw { attempt, cause },
        (Verify, Err(NotStarted(cause))) => interrupt(format!("its verification could not start: {cause}")),
        (_, Err(Unknown(cause))) if command.terms.changes_things() => interrupt(cause),
        (Verify, Err(Failed(cause))) if may_roll_back => Step::StartRollback { attempt, cause },
        (Run, Err(Failed(cause))) if may_roll_back && command.terms.deployment.is_some() => {
            Step::StartRollback { attempt, cause }
        }
        (_, Err(shortfall)) => Step::Fail { attempt, cause: then(shortfall.into_cause()) },
    }
}

/// Ends an attempt whose command was cancelled or taken for dead before the report came.
async fn keep_late(services: &Services, assignment: &Assignment, seen: &Digest) -> Result<(), StoreError> {
    let &Assignment { ref command, attempt, phase, .. } = assignment;
    let mut batch = vec![
        guard::of(0, jobs::is_over(command.tenant, attempt)),
        jobs::advance(command.tenant, attempt, None),
    ];
    batch.extend(evidence::insert_late(command, (attempt, phase), seen, services.runtime.now()));
    match services.db.batch(batch).await {
        Err(error) if guard::failed(&error).is_none() => Err(error.into()),
        _ => Ok(()),
    }
}
