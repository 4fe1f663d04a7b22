//! Hands the longest-waiting command to an executor. The claim is a step of the command, so of any
//! number of executors that ask at once, one gets it.

use jiff::Timestamp;
use mnemose_catalog::Work;
use mnemose_domain::{
    command::{Command, Grounds},
    evidence::Phase,
    executor::{Answer, WAIT},
    id::{AttemptId, TenantId},
    lifecycle::{State, Step},
    principal::Principal,
};
use serde::Deserialize;

use super::{
    jobs::{Assignment, Orders},
    report, roster,
};
use crate::{
    Refusal, Services, Statement, StoreError, Value,
    catalogs::{self, Course},
    change::Change,
    commands::stored,
    database::{query, sql},
    gate::{self, Start, Stop},
    hosting, locks, row, secrets,
};

/// After each look of a wait, in hundredths of it. Work tends to follow work, so the first are short. There
/// are few, since each look is a query, and all of them share one request's CPU time.
const PAUSES: [i32; 9] = [3, 4, 6, 12, 15, 15, 15, 15, 15];

/// The tenant's latest receipt, and whether there was work then.
#[derive(Deserialize)]
struct Look {
    latest: i64,
    #[serde(deserialize_with = "row::flag")]
    has_work: bool,
}

/// Whatever makes a command ready leaves a receipt, so until there is a new one a look reads one row.
pub(super) async fn wait(services: &Services, by: &Principal) -> Result<Answer, StoreError> {
    let (mut batch, mut seen) = (vec![roster::note_presence(by, services.runtime.now())], None);
    for hundredths in PAUSES {
        let mut look = select_next("1", by.tenant, services.runtime.now());
        look.params.push(seen.map_or(Value::Null, Value::Integer));
        look.sql = format!(
            "SELECT latest, iif(latest IS ?4, 0, EXISTS ({})) AS has_work
             FROM (SELECT coalesce(max(number), 0) AS latest FROM receipts WHERE tenant_id = ?1)",
            look.sql
        )
        .into();
        batch.push(look);
        let rows = services.db.batch(std::mem::take(&mut batch)).await?.pop().unwrap_or_default();
        match row::first(rows)? {
            Some(Look { has_work: true, .. }) => return Ok(Answer::Work),
            look => seen = look.map(|look| look.latest),
        }
        services.runtime.pause(WAIT * hundredths / 100).await;
    }
    Ok(Answer::Nothing)
}

pub(super) async fn claim(
    services: &Services,
    by: &Principal,
    attempt: AttemptId,
) -> Result<Answer, Refusal> {
    let mut claimed = Assignment::load(services, by, attempt).await?;
    if claimed.is_none() {
        let key = roster::key_of(services, by).await?;
        let key = key.ok_or_else(|| Refusal::Invalid("an executor enrols before it claims a job".into()))?;
        claimed = match claim_next(services, by, &key, attempt).await? {
            // An earlier try at this same claim may be what came first.
            None => Assignment::load(services, by, attempt).await?,
            claimed => claimed,
        };
    }
    match claimed {
        Some(assignment) => Ok(report::hand_out(services, by, &assignment).await?),
        None => Ok(Answer::Nothing),
    }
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
        Ok(Course { work: Work::Executor(mut playbooks), version }) => {
            playbooks.brief = playbooks
                .brief
                .map(|brief| hosting::brief_with_inbox(services, command.tenant, brief))
                .transpose()?;
            let sealed =
                secrets::sealed_to(services, command.tenant, executor, &playbooks.ansible.secrets).await?;
            sealed.map(|sealed| (Orders::new(*playbooks, sealed), version))
        }
        Ok(Course { work: Work::Runner(_), .. }) => Err("its operation no longer runs a playbook".into()),
        Err(cause) => Err(cause),
    })
}

/// A change waits for its servers, and for any earlier one that does, so that each server's changes
/// keep their order.
fn select_next(columns: &str, tenant: TenantId, now: Timestamp) -> Statement {
    let select = format!(
        "SELECT {columns} FROM commands c INDEXED BY commands_for_executors
         WHERE tenant_id = ?1 AND on_executor = 1 AND state IN ('REQUESTED', 'APPROVED') AND expires_at > ?2 AND format = ?3
           AND iif(state = 'REQUESTED', attempt_id, {}) IS NULL
           AND (state = 'REQUESTED' OR NOT EXISTS (SELECT 1 FROM commands e INDEXED BY commands_for_executors
               WHERE e.tenant_id = ?1 AND e.on_executor = 1 AND e.state IN ('REQUESTED', 'APPROVED')
                 AND e.state = 'APPROVED' AND e.expires_at > ?2 AND (e.requested_at, e.rowid) < (c.requested_at, c.rowid)
                 AND EXISTS (SELECT 1 FROM json_each(e.terms, '$.target.servers')
                             WHERE value IN (SELECT value FROM json_each(c.terms, '$.target.servers')))))
         ORDER BY requested_at LIMIT 1",
        locks::HOLDER
    );
    sql!(select, tenant, now, stored::FORMAT)
}
