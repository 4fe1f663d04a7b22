//! Keeps evidence: the document in the reports bucket, and its digest in the database.

use jiff::Timestamp;
use mnemose_domain::{
    command::Command,
    digest::Digest,
    evidence::{BrokenEvidence, Evidence},
    id::{AttemptId, CommandId, TenantId},
};
use serde::Deserialize;

use crate::{Bucket, Rows, ServiceError, Statement, StoreError, database::sql, row};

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

pub(crate) async fn write(
    reports: &dyn Bucket,
    tenant: TenantId,
    evidence: Evidence,
) -> Result<Digest, ServiceError> {
    reports.put(&key(tenant, &evidence.digest), evidence.document).await?;
    Ok(evidence.digest)
}

fn key(tenant: TenantId, digest: &Digest) -> String {
    format!("{tenant}/evidence/{digest}.json")
}

pub(crate) fn insert(command: &Command, attempt: AttemptId, digest: &Digest, now: Timestamp) -> Statement {
    sql!(
        "INSERT INTO evidence (tenant_id, command_id, attempt_id, digest, recorded_at) VALUES (?1, ?2, ?3, ?4, ?5)",
        command.tenant,
        command.id,
        attempt,
        digest.as_str(),
        now,
    )
}

pub(crate) fn select_latest(tenant: TenantId, command: CommandId) -> Statement {
    sql!(
        "SELECT digest FROM evidence
         WHERE tenant_id = ?1 AND command_id = ?2
           AND attempt_id = (SELECT attempt_id FROM commands WHERE tenant_id = ?1 AND id = ?2)",
        tenant,
        command,
    )
}

pub(crate) fn decode(rows: Rows) -> Result<Option<Digest>, StoreError> {
    #[derive(Deserialize)]
    struct Row {
        digest: Digest,
    }
    Ok(row::first::<Row>(rows)?.map(|row| row.digest))
}
