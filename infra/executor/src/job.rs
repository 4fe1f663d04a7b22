//! One job, from the gateway's word to a report. Nothing in that word is taken on trust.

use std::pin::pin;

use mnemose_catalog::ansible::{check_keys, check_path, check_variable, is_plain_name};
use mnemose_catalog::fleet::MAX_SERVERS;
use mnemose_domain::executor::Job;
use mnemose_domain::playbook::{Ending, Report};
use mnemose_repository::Snapshot;
use tempfile::TempDir;
use tokio::sync::watch;

use crate::ansible::{Run, Transcript};
use crate::journal::{Entry, Stage};
use crate::log::Log;
use crate::service::Executor;
use crate::variables;

const COMMAND_VARIABLE: &str = "mnemose_command";

/// What the jobs of one attempt share, so that no edit comes between a run and its rollback.
pub struct Workspace {
    pub snapshot: Snapshot,
    /// For SSH's shared connections: ending one attempt's must not end another's.
    pub sockets: TempDir,
}

/// `halt` gives the cause for which the job must end early.
pub async fn run(
    executor: &Executor,
    job: &Job,
    workspace: &mut Option<Workspace>,
    log: &watch::Sender<Log>,
    halt: impl Future<Output = String>,
) -> Report {
    let mut halt = pin!(halt);
    let mut transcript = Transcript::new(job.scope.servers.len(), log);
    let prepared = tokio::select! {
        prepared = prepare(executor, job, workspace, &mut transcript) => prepared,
        cause = &mut halt => Err(cause),
    };
    let ending = match prepared {
        Ok(run) => run.follow(&executor.supervisor, &mut transcript, halt).await,
        Err(cause) => Ending::NotStarted { cause },
    };
    transcript.into_report(ending)
}

async fn prepare<'a>(
    executor: &Executor,
    job: &'a Job,
    workspace: &mut Option<Workspace>,
    transcript: &mut Transcript<'_>,
) -> Result<Run<'a>, String> {
    check(job).map_err(|cause| format!("the executor refuses the job: {cause}"))?;
    let kept = workspace.take().filter(|kept| *kept.snapshot.digest() == job.repository.digest);
    let workspace = workspace.insert(match kept {
        Some(kept) => kept,
        None => Workspace {
            snapshot: executor.repository.snapshot(&job.repository, &executor.supervisor).await?,
            // A socket's path must be short.
            sockets: TempDir::with_prefix_in("mnemose-", "/tmp")
                .map_err(|error| format!("the executor cannot write to /tmp: {error}"))?,
        },
    });
    let extra_vars =
        variables::gather(executor, job, workspace.snapshot.path(), &mut transcript.mask).await?;
    let run = Run::prepare(&executor.ansible, job, workspace, extra_vars, &executor.state.scratch()).await;
    let run = run.map_err(|error| format!("the executor cannot prepare Ansible's files: {error}"))?;
    let entry = Entry { command: job.command, attempt: job.attempt, phase: job.phase, stage: Stage::Started };
    executor
        .journal
        .write(&entry)
        .await
        .map_err(|error| format!("the executor cannot write its journal: {error}"))?;
    Ok(run)
}

fn check(job: &Job) -> Result<(), String> {
    let folder = Some(&job.repository.folder).filter(|folder| !folder.is_empty());
    if folder.is_some_and(|folder| folder.starts_with('/') || folder.split('/').any(|part| part == "..")) {
        return Err("the project's folder lies outside the repository".into());
    }
    for path in [&job.playbook].into_iter().chain(&job.scope.inventory).chain(&job.sops) {
        check_path(path).map_err(|rule| format!("{path:?}: {rule}"))?;
    }
    if let Some(name) = job.scope.servers.iter().chain(&job.tags).find(|name| !is_plain_name(name)) {
        return Err(format!("{name:?} is not the plain name of a server or a tag"));
    }
    if !(1..=MAX_SERVERS).contains(&job.scope.servers.len()) {
        return Err(format!("it is for {} servers", job.scope.servers.len()));
    }
    let inputs = job.vars.keys().filter(|name| *name != COMMAND_VARIABLE);
    inputs.chain(job.secrets.keys()).try_for_each(|name| check_variable(name))?;
    job.vars.values().try_for_each(check_keys)
}
