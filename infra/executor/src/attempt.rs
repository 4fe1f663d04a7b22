//! One attempt at a command: its jobs in turn, each with heartbeats and a report that is not lost.

use std::sync::Arc;
use std::time::Duration;

use mnemose_domain::executor::{Answer, Call, HEARTBEAT, Job, LEASE, LogTail};
use mnemose_domain::id::AttemptId;
use mnemose_domain::playbook::{Ending, Report};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use crate::gateway::{Backoff, Failure};
use crate::job::{self, Workspace};
use crate::journal::{Entry, Stage};
use crate::log::Log;
use crate::service::{Executor, Mood};

/// The least time between two heartbeats.
const PACE: Duration = Duration::from_secs(1);

pub async fn begin(executor: Arc<Executor>, first: Box<Job>) {
    let (mut next, mut workspace) = (Some(first), None);
    while let Some(job) = next {
        let title = format!("{} {} ({:?})", job.operation, job.command, job.phase);
        (executor.note)(&format!("{title}: started"));
        let report = perform(&executor, &job, &mut workspace).await;
        (executor.note)(&match &report.ending {
            Ending::NotStarted { cause } => format!("{title}: not run: {cause}"),
            Ending::Exited { code, .. } => format!("{title}: Ansible exited with status {code}"),
            Ending::CutShort { cause } => format!("{title}: cut short: {cause}"),
        });
        let stage = Stage::Reported(report);
        next =
            hand_in(&executor, Entry { command: job.command, attempt: job.attempt, phase: job.phase, stage })
                .await;
    }
}

/// Carries on from what an earlier process left in the journal.
pub async fn resume(executor: Arc<Executor>, entry: Entry) {
    (executor.note)(&format!("Reporting on {} from before the restart.", entry.command));
    if let Some(job) = hand_in(&executor, entry).await {
        begin(executor, job).await;
    }
}

async fn perform(executor: &Executor, job: &Job, workspace: &mut Option<Workspace>) -> Report {
    let log = watch::Sender::new(Log::default());
    let halt = async {
        tokio::select! {
            () = beat_until_stopped(executor, job.attempt, log.subscribe()) => "it was cancelled".into(),
            () = sleep(job.time_limit.unsigned_abs()) => format!("it ran past its time limit of {:#}", job.time_limit),
            () = executor.reaches(Mood::Aborting) => "its executor was stopped".into(),
        }
    };
    job::run(executor, job, workspace, &log, halt).await
}

/// A gateway that cannot be reached is no reason to leave a server half changed.
async fn beat_until_stopped(executor: &Executor, attempt: AttemptId, mut log: watch::Receiver<Log>) {
    let mut last = Instant::now();
    loop {
        sleep_until(last + PACE).await;
        tokio::select! {
            Ok(()) = log.changed() => {}
            () = sleep_until(last + HEARTBEAT.unsigned_abs()) => {}
        }
        last = Instant::now();
        let tail: LogTail = log.borrow_and_update().tail();
        if let Ok(Answer::Stop) = executor.gateway.call(Call::Heartbeat { attempt, log: tail }).await {
            return;
        }
    }
}

/// Gives the attempt's next job. The entry stays until that job's replaces it, since the same report
/// gets the same job again.
async fn hand_in(executor: &Executor, entry: Entry) -> Option<Box<Job>> {
    let Entry { command, attempt, phase, .. } = entry;
    if let Err(error) = executor.journal.write(&entry).await {
        (executor.note)(&format!("Cannot keep the report on {command} on disk: {error}"));
    }
    let report = match entry.stage {
        Stage::Reported(report) => report,
        Stage::Started => Report::of(Ending::CutShort { cause: "its executor died while it ran".into() }),
    };
    let deliver = async {
        let mut backoff = Backoff::up_to(HEARTBEAT.unsigned_abs() * 2);
        loop {
            match executor.gateway.call(Call::Report { attempt, phase, report: report.clone() }).await {
                Err(Failure::Passing(cause)) => (executor.note)(&format!("Trying again: {cause}")),
                answer => return answer,
            }
            backoff.pause().await;
        }
    };
    let give_up = async {
        let after = async |mood, grace| {
            executor.reaches(mood).await;
            sleep(grace).await;
        };
        tokio::select! {
            () = after(Mood::Finishing, LEASE.unsigned_abs()) => {}
            () = after(Mood::Aborting, HEARTBEAT.unsigned_abs()) => {}
        }
    };
    let answer = tokio::select! {
        answer = deliver => answer,
        () = give_up => Err(Failure::Passing("the executor is stopping".into())),
    };
    match answer {
        Ok(Answer::Job(_)) if executor.has_reached(Mood::Aborting) => {}
        Ok(Answer::Job(job)) => return Some(job),
        Ok(_) => executor.journal.close(attempt),
        Err(Failure::Refused(cause)) => {
            let path = executor.journal.set_aside(attempt);
            (executor.note)(&format!(
                "The report on {command} was refused, and is in {}: {cause}",
                path.display()
            ));
        }
        Err(cause) => {
            (executor.note)(&format!("The report on {command} is kept for the next start: {cause}"))
        }
    }
    None
}
