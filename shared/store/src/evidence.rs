//! Keeps evidence: the document in the reports bucket, and its digest in the database.

use jiff::Timestamp;
use mnemose_domain::{
    act::Act,
    command::Command,
    digest::Digest,
    evidence::{BrokenEvidence, Evidence, Phase},
    id::{AttemptId, TenantId},
    receipt::Receipt,
};
use serde_json::{Map, Value};

use crate::{Bucket, ServiceError, Services, Statement, change::insert_receipt, database::sql};

/// Reads a document back. The outer error means that the bucket did not answer, and the inner one
/// that it gave the wrong answer.
pub async fn read(
    reports: &dyn Bucket,
    tenant: TenantId,
    digest: Digest,
) -> Result<Result<Evidence, BrokenEvidence>, ServiceError> {
    let found = reports.get(&key(tenant, &digest)).await?;
    Ok(Evidence::check(digest, found))
}

/// Gives no digest if nothing was seen.
pub(crate) async fn write(
    services: &Services,
    command: &Command,
    phase: Phase,
    seen: Map<String, Value>,
) -> Result<Option<Digest>, ServiceError> {
    if seen.is_empty() { Ok(None) } else { put(services, command, phase, seen).await.map(Some) }
}

pub(crate) async fn put(
    services: &Services,
    command: &Command,
    phase: Phase,
    seen: Map<String, Value>,
) -> Result<Digest, ServiceError> {
    let Evidence { digest, document } = Evidence::new(command.id, phase, seen, services.runtime.now());
    services.reports.put(&key(command.tenant, &digest), document).await?;
    Ok(digest)
}

fn key(tenant: TenantId, digest: &Digest) -> String {
    format!("{tenant}/evidence/{digest}.json")
}

pub(crate) fn insert(command: &Command, phase: Phase, digest: &Digest, is_late: bool) -> Statement {
    sql!(
        "INSERT INTO evidence (tenant_id, command_id, position, phase, digest, is_late)
         VALUES (?1, ?2, (SELECT count(*) FROM evidence WHERE tenant_id = ?1 AND command_id = ?2), ?3, ?4, ?5)",
        command.tenant,
        command.id,
        phase,
        digest.as_str(),
        is_late,
    )
}

/// Keeps what an attempt saw after it had been taken for dead, with a receipt that says so.
pub(crate) fn insert_late(
    command: &Command,
    (attempt, phase): (AttemptId, Phase),
    digest: &Digest,
    now: Timestamp,
) -> Vec<Statement> {
    let act = Act::LateResult { command: command.id, attempt, evidence: digest };
    vec![
        insert(command, phase, digest, true),
        insert_receipt(&Receipt::of_act(command.tenant, None, &act, now)),
    ]
}
