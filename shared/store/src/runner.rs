//! Takes a command through the gate, runs it and verifies it.
//!
//! Nothing happens until RUNNING is committed under this attempt's id, so of any number of
//! deliveries only one acts. If that one dies or fails at any later point, its lease runs out, the
//! sweep sends the command again, and the lifecycle decides whether it may run once more.

use mnemose_domain::{
    command::Command,
    digest::Digest,
    evidence::Evidence,
    id::AttemptId,
    lifecycle::{State, Step},
    operation::Operation,
    system::BUILD_VARIABLE,
};

use crate::{
    Services, StoreError,
    change::Change,
    database::sql,
    evidence,
    transaction::{failed_guard, guard},
};

pub(crate) async fn run(services: &Services, command: Command) -> Result<(), StoreError> {
    let attempt = services.new_id();
    let Some(command) = start(services, command, attempt).await? else {
        return Ok(());
    };
    let digest = evidence::write(&*services.reports, command.tenant, perform(services, &command)?).await?;
    let Some(command) = report(services, command, attempt, &digest).await? else {
        return Ok(());
    };
    verify(services, command, attempt, digest).await
}

/// Gives the command if `attempt` now holds it.
async fn start(
    services: &Services,
    command: Command,
    attempt: AttemptId,
) -> Result<Option<Command>, StoreError> {
    let mut change = resume(services, command.clone())?;
    if change.progress().state == State::Requested {
        change.take(&Step::AdmitRead)?;
    }
    if change.progress().state == State::Approved {
        change.take(&Step::Start { attempt })?;
        change.include(guard(
            0,
            sql!("(SELECT status FROM tenants WHERE id = ?1) <> 'ACTIVE'", command.tenant),
        ));
    }
    match change.commit(services).await {
        Err(StoreError::Database(error)) if failed_guard(&error).is_some() => {
            let mut change = resume(services, command)?;
            change.take(&Step::Refuse { cause: "the tenant is suspended".into() })?;
            change.commit(services).await.map(|_| None)
        }
        committed => Ok(committed?.filter(|command| command.progress.is_held_by(attempt))),
    }
}

/// Begins a change by settling an attempt that has fallen silent, if there is one.
fn resume(services: &Services, command: Command) -> Result<Change, StoreError> {
    let now = services.runtime.now();
    let mut change = Change::new(command, now);
    if change.progress().lease_has_expired(now) {
        change.take(&Step::ExpireLease)?;
    }
    Ok(change)
}

fn perform(services: &Services, command: &Command) -> Result<Evidence, StoreError> {
    let runtime = &services.runtime;
    match command.request.operation {
        Operation::Ping(_) => Evidence::of_ping(command, &runtime.variable(BUILD_VARIABLE)?, runtime.now())
            .map_err(StoreError::Unwritable),
    }
}

/// Gives the command if `attempt` still holds it. A result that comes too late is kept as evidence
/// and decides nothing.
async fn report(
    services: &Services,
    command: Command,
    attempt: AttemptId,
    digest: &Digest,
) -> Result<Option<Command>, StoreError> {
    let now = services.runtime.now();
    let insert_evidence = evidence::insert(&command, attempt, digest, now);
    let mut change = Change::new(command, now);
    change.take(&Step::Report { attempt, evidence: digest.clone() })?;
    change.include(insert_evidence.clone());
    let committed = change.commit(services).await?;
    if committed.is_none() {
        services.db.batch(vec![insert_evidence]).await?;
    }
    Ok(committed)
}

async fn verify(
    services: &Services,
    command: Command,
    attempt: AttemptId,
    digest: Digest,
) -> Result<(), StoreError> {
    let step = match evidence::read(&*services.reports, command.tenant, digest).await? {
        Ok(_) => Step::Verify { attempt },
        Err(broken) => Step::Fail { attempt, cause: broken.to_string() },
    };
    let mut change = Change::new(command, services.runtime.now());
    change.take(&step)?;
    change.commit(services).await?;
    Ok(())
}
