//! Keeps evidence: the document in the reports bucket, and its digest in the database.

use mnemose_domain::{
    command::Command,
    digest::Digest,
    evidence::{BrokenEvidence, Evidence, Phase},
    id::TenantId,
};
use serde_json::{Map, Value};

use crate::{Bucket, ServiceError, Services, Statement, database::sql};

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
    if seen.is_empty() {
        return Ok(None);
    }
    let Evidence { digest, document } = Evidence::new(command.id, phase, seen, services.runtime.now());
    services.reports.put(&key(command.tenant, &digest), document).await?;
    Ok(Some(digest))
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
