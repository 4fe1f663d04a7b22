//! Hands the longest-waiting command to an executor. The claim is a step of the command, so of any
//! number of executors that ask at once, one gets it.

use jiff::{SignedDuration, Timestamp};
use mnemose_catalog::Work;
use mnemose_domain::{
    command::{Command, Grounds},
    evidence::Phase,
    executor::{Answer, WAIT},
    id::{AttemptId, TenantId},
    lifecycle::{State, Step},
    principal::Principal,
};

use super::{
    jobs::{Assignment, Orders},
    roster,
};
use crate::{
    Refusal, Services, Statement, StoreError,
    catalogs::{self, Course},
    change::Change,
    commands::stored,
    database::{query, sql},
    gate::{self, Start, Stop},
    locks, row, secrets,
};

/// Of a wait. Each is a query, of which the free plan allows a request 50.
const LOOKS: i32 = 25;

pub(super) async fn wait(services: &Services, by: &Principal) -> Result<Answer, StoreError> {
    let pause: SignedDuration = WAIT / LOOKS;
    let mut batch = vec![roster::note_presence(by, services.runtime.now())];
    for _ in 0..LOOKS {
        batch.push(select_next("1", by.tenant, services.runtime.now()));
        if services.db.batch(std::mem::take(&mut batch)).await?.pop().is_some_and(|rows| !rows.is_empty()) {
            return Ok(Answer::Work);
        }
        services.runtime.pause(pause).await;
    }
    Ok(Answer::Nothing)
}

pub(super) async fn claim(
    services: &Services,
    by: &Principal,
    attempt: AttemptId,
) -> Result<Answer, Refusal> {
    if let Some(claimed) = Assignment::load(services, by, attempt).await? {
        return Ok(claimed.answer());
    }
    let key = roster::key_of(services, by).await?;
    let key = key.ok_or_else(|| Refusal::Invalid("an executor enrols before it claims a job".into()))?;
    Ok(claim_next(services, by, &key, attempt).await?.map_or(Answer::Nothing, |claimed| claimed.answer()))
}

async fn claim_next(
    services: &Services,
    by: &Principal,
    key: &str,
    attempt: AttemptId,
) -> Result<Option<Assignment>, StoreError> {
    let now = services.runtime.now();
    let [rows] = query(&*services.db, [select_next("*", by.tenant, now)]).await?;
    let Some(command) = row::first::<stored::Row>(rows)?.map(Command::try_from).transpose()? else {
        return Ok(None);
    };
    let (orders, catalog_version) = match draw_up(services, &command, (&by.name, key)).await? {
        Ok(found) => found,
        Err(cause) => return gate::refuse(services, command, cause).await.map(|()| None),
    };

    let is_preview = command.progress.state == State::Requested && gate::needs_preview(&command);
    let phase = if is_preview { Phase::Preview } else { Phase::Run };
    let assignment = Assignment { command: command.clone(), attempt, phase, orders };
    let claimed = if is_preview {
        let mut change = Change::new(command.clone(), now);
        change.take(&Step::Inspect { attempt }, Grounds { actor: Some(by.actor()), evidence: None })?;
        // Check mode runs code too.
        change.stop_if(catalogs::is_newer_than(by.tenant, catalog_version), Stop::LookAgain);
        change.include(assignment.insert(by));
        gate::pass(services, command, change).await?
    } else {
        let executor = Some((by.actor(), assignment.insert(by)));
        gate::start(services, command, Start { attempt, catalog_version, executor }).await?
    };
    Ok(claimed.map(|command| Assignment { command, ..assignment }))
}

/// The inner error says why the command cannot be run.
async fn draw_up(
    services: &Services,
    command: &Command,
    executor: (&str, &str),
) -> Result<Result<(Orders, u32), String>, StoreError> {
    Ok(match catalogs::replan(services, command).await? {
        Ok(Course { work: Work::Executor(playbooks), version }) => {
            let sealed =
                secrets::sealed_to(services, command.tenant, executor, &playbooks.ansible.secrets).await?;
            sealed.map(|sealed| (Orders::new(*playbooks, sealed), version))
        }
        Ok(Course { work: Work::Runner(_), .. }) => Err("its operation no longer runs a playbook".into()),
        Err(cause) => Err(cause),
    })
}

fn select_next(columns: &str, tenant: TenantId, now: Timestamp) -> Statement {
    let select = format!(
        "SELECT {columns} FROM commands c INDEXED BY commands_for_executors
         WHERE tenant_id = ?1 AND on_executor = 1 AND state IN ('REQUESTED', 'APPROVED') AND expires_at > ?2 AND format = ?3
           AND iif(state = 'REQUESTED', attempt_id, {}) IS NULL
         ORDER BY requested_at LIMIT 1",
        locks::HOLDER
    );
    sql!(select, tenant, now, stored::FORMAT)
}
