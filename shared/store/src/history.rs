//! What has become of each operation in each environment, which is what earns and suspends autonomy.

use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{
    autonomy::{self, Autonomy, Bound, History, Licence, Unlicensed},
    command::Command,
    digest::Digest,
    id::{CommandId, TenantId},
    lifecycle::State,
    terms::Target,
};
use serde::Deserialize;

use crate::{
    Database, Statement, StoreError, Value,
    database::{query, sql},
    row,
};

const HOUR: SignedDuration = SignedDuration::from_hours(1);

/// Every statement here starts with these three parameters.
const SCOPE: &str = "tenant_id = ?1 AND operation = ?2 AND environment = ?3";
const RUNS: &str = "commands INDEXED BY commands_by_run";

/// How an operation has fared in one environment.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct TrackRecord {
    /// Runs of its present declaration that a person approved and that verified.
    pub approved_and_verified: u32,
    pub unattended_and_verified: u32,
    pub not_verified: u32,
    pub suspended_because: Option<String>,
}

#[derive(Deserialize)]
struct Run {
    id: CommandId,
}

#[derive(Deserialize)]
struct Standing {
    suspended_because: Option<String>,
    unattended: u32,
}

pub async fn track_record(
    db: &dyn Database,
    tenant: TenantId,
    (operation, digest): (&str, &Digest),
    environment: &str,
) -> Result<TrackRecord, StoreError> {
    let select = format!(
        "SELECT coalesce(sum(commands * (state = 'VERIFIED' AND NOT licensed)), 0) AS approved_and_verified,
                coalesce(sum(commands * (state = 'VERIFIED' AND licensed)), 0) AS unattended_and_verified,
                coalesce(sum(commands * (state IN ('FAILED', 'ROLLED_BACK', 'INTERRUPTED'))), 0) AS not_verified,
                (SELECT cause FROM suspensions WHERE {SCOPE}) AS suspended_because
         FROM track_records WHERE {SCOPE} AND operation_digest = ?4"
    );
    let [rows] = query(db, [sql!(select, tenant, operation, environment, digest.as_str())]).await?;
    row::first(rows)?.ok_or_else(|| row::unreadable("a count gave no row"))
}

/// The outer error means that the database did not answer.
pub(crate) async fn license(
    db: &dyn Database,
    command: &Command,
    now: Timestamp,
) -> Result<Result<Licence, Unlicensed>, StoreError> {
    let terms = &command.terms;
    let history = match terms.rules.autonomy.as_ref().zip(terms.changed_target()) {
        Some((autonomy, target)) => read(db, command, autonomy, target, now).await?,
        None => History::default(),
    };
    Ok(autonomy::license(terms, &history, now))
}

async fn read(
    db: &dyn Database,
    command: &Command,
    autonomy: &Autonomy,
    target: &Target,
    now: Timestamp,
) -> Result<History, StoreError> {
    let terms = &command.terms;
    let verified = |input: Option<&Digest>, same_target: Option<&Digest>, limit: u32| {
        let select = format!(
            "SELECT id FROM {RUNS} WHERE {SCOPE} AND licensed = 0 AND state = 'VERIFIED' AND operation_digest = ?4
               AND input_digest = coalesce(?5, input_digest) AND target_digest = coalesce(?6, target_digest)
             ORDER BY started_at DESC LIMIT ?7"
        );
        let digests = [Some(&terms.operation_digest), input, same_target]
            .map(|digest| digest.map(Digest::as_str).into());
        scoped(select, command, target, digests.into_iter().chain([limit.into()]))
    };
    let standing = format!(
        "SELECT (SELECT cause FROM suspensions WHERE {SCOPE}) AS suspended_because, {} AS unattended",
        unattended_since()
    );
    let input = terms.input_digest();
    let [latest, precedent, standing] = query(
        db,
        [
            verified(None, None, autonomy.verified_runs),
            verified(
                (autonomy.input == Bound::AsApproved).then_some(&input),
                (autonomy.target == Bound::AsApproved).then_some(&target.digest),
                1,
            ),
            scoped(standing, command, target, [(now - HOUR).into()]),
        ],
    )
    .await?;
    let standing: Standing = row::first(standing)?.ok_or_else(|| row::unreadable("a count gave no row"))?;
    Ok(History {
        verified: row::all::<Run>(latest)?.into_iter().map(|run| run.id).collect(),
        precedent: row::first::<Run>(precedent)?.map(|run| run.id),
        suspended_because: standing.suspended_because,
        unattended_last_hour: standing.unattended,
    })
}

/// An SQL condition: another command has taken the hour's last run, or suspended autonomy.
pub(crate) fn has_lapsed(command: &Command, target: &Target, now: Timestamp) -> Statement {
    let cap = command.terms.rules.autonomy.as_ref().map_or(0, |autonomy| autonomy.per_hour);
    let condition =
        format!("EXISTS (SELECT 1 FROM suspensions WHERE {SCOPE}) OR {} >= ?5", unattended_since());
    scoped(condition, command, target, [(now - HOUR).into(), cap.into()])
}

pub(crate) fn suspends(command: &Command) -> bool {
    command.terms.changes_things() && command.progress.state.is_bad_run() && command.progress.attempts > 0
}

/// The write with which a command that has just ended suspends or restores autonomy.
pub(crate) fn learn_from(command: &Command, now: Timestamp) -> Option<Statement> {
    let (target, progress) = (command.terms.changed_target()?, &command.progress);
    if suspends(command) {
        let upsert = "INSERT INTO suspensions (tenant_id, operation, environment, cause, since) VALUES (?1, ?2, ?3, ?4, ?5)
                      ON CONFLICT DO UPDATE SET cause = ?4, since = ?5";
        let cause = format!("command {} ended {}", command.id, progress.state);
        Some(scoped(upsert.into(), command, target, [cause.into(), now.into()]))
    } else {
        // A run that was already under way says nothing about a failure that came after its start.
        let delete = format!("DELETE FROM suspensions WHERE {SCOPE} AND since <= ?4");
        (progress.state == State::Verified && command.gate.licence.is_none())
            .then(|| scoped(delete, command, target, [progress.started_at.into()]))
    }
}

/// A backup knows nothing of the runs that failed after it was taken.
pub(crate) fn suspend_all(now: Timestamp) -> Statement {
    sql!(
        "INSERT INTO suspensions (tenant_id, operation, environment, cause, since)
         SELECT DISTINCT tenant_id, operation, environment, 'the install was restored from a backup', ?1
         FROM commands WHERE environment IS NOT NULL ON CONFLICT DO NOTHING",
        now,
    )
}

fn unattended_since() -> String {
    format!("(SELECT count(*) FROM {RUNS} WHERE {SCOPE} AND licensed = 1 AND started_at > ?4)")
}

fn scoped(
    sql: String,
    command: &Command,
    target: &Target,
    rest: impl IntoIterator<Item = Value>,
) -> Statement {
    let mut statement =
        sql!(sql, command.tenant, command.request.operation.as_str(), target.environment.as_str());
    statement.params.extend(rest);
    statement
}
