//! The receipts that follow a tenant's latest checkpoint, and the checkpoint that seals them.
//!
//! The chain goes on from the signed head, and is never worked out anew from the rows. So whatever
//! has become of sealed rows, no later signature vouches for the change.

use jiff::Timestamp;
use mnemose_domain::{
    digest::Digest,
    id::TenantId,
    record::{BadCheckpoint, Chain, Checkpoint, Restore, Signer},
};
use serde::Deserialize;

use crate::{
    Database, Statement, StoreError,
    database::{query, sql},
    row,
};

const LATEST: &str = "FROM checkpoints WHERE tenant_id = ?1 ORDER BY number DESC LIMIT 1";

/// A segment takes receipts until it has reached either.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub receipts: u32,
    pub bytes: u32,
}

/// Why the sealer will not sign.
#[derive(Debug, thiserror::Error)]
pub(super) enum Divergence {
    #[error("the latest checkpoint in the database cannot be read")]
    Unreadable,
    #[error("the latest checkpoint in the database {0}")]
    Checkpoint(BadCheckpoint),
    #[error("receipt {0} is no longer the one that was sealed")]
    Altered(u32),
    #[error("receipt {0} is missing from the database")]
    Missing(u32),
    #[error("the reports bucket has a checkpoint after receipt {0}, and the database has lost it")]
    RolledBack(u32),
}

/// As it was read, and not yet checked.
pub(super) struct Segment {
    pub tenant: TenantId,
    base: Option<Base>,
    receipts: Vec<Link>,
}

#[derive(Deserialize)]
struct Base {
    document: String,
    head_before: Digest,
    #[serde(deserialize_with = "row::flag")]
    is_published: bool,
    /// Of the last receipt that it covers.
    body: Option<String>,
}

#[derive(Deserialize)]
struct Link {
    number: u32,
    body: String,
}

impl Segment {
    pub async fn read(db: &dyn Database, tenant: TenantId, allowance: Allowance) -> Result<Self, StoreError> {
        let base = format!(
            "SELECT document, head_before, is_published,
               (SELECT body FROM receipts r WHERE r.tenant_id = ?1 AND r.number = checkpoints.number) AS body
             {LATEST}"
        );
        let receipts = format!(
            "SELECT number, body FROM (
               SELECT number, body, sum(bytes) OVER (ORDER BY number) - bytes AS bytes_before FROM (
                 SELECT number, body, length(CAST(body AS BLOB)) AS bytes FROM receipts
                 WHERE tenant_id = ?1 AND number > coalesce((SELECT number {LATEST}), 0) ORDER BY number LIMIT ?2))
             WHERE bytes_before < ?3 ORDER BY number"
        );
        let [base, receipts] =
            query(db, [sql!(base, tenant), sql!(receipts, tenant, allowance.receipts, allowance.bytes)])
                .await?;
        Ok(Self { tenant, base: row::first(base)?, receipts: row::all(receipts)? })
    }

    pub fn base_is_published(&self) -> bool {
        self.base.as_ref().is_none_or(|base| base.is_published)
    }

    /// The latest checkpoint, if it is the install's own and its last receipt is still in place.
    pub fn base(&self, signer: &Signer) -> Result<Option<Checkpoint>, Divergence> {
        let Some(Base { document, head_before, body, .. }) = &self.base else { return Ok(None) };
        let base: Checkpoint = serde_json::from_str(document).map_err(|_| Divergence::Unreadable)?;
        base.check(signer.public_key(), self.tenant).map_err(Divergence::Checkpoint)?;
        let before = Chain { number: base.number.saturating_sub(1), head: head_before.clone() };
        match body {
            None => Err(Divergence::Missing(base.number)),
            Some(body) if before.with(body) != base.chain() => Err(Divergence::Altered(base.number)),
            Some(_) => Ok(Some(base)),
        }
    }

    /// The next checkpoint, and the statement that stores it and gives a row if nobody came first.
    /// There is none if the segment is empty.
    pub fn seal(
        &self,
        signer: &Signer,
        base: Option<&Checkpoint>,
        restore: Option<Restore>,
        now: Timestamp,
    ) -> Result<Option<(Checkpoint, Statement)>, Divergence> {
        let mut chain = base.map_or_else(|| Chain::start(self.tenant), Checkpoint::chain);
        let (previous, mut head_before) = (chain.number, None);
        for Link { number, body } in &self.receipts {
            let next = chain.with(body);
            if next.number != *number {
                return Err(Divergence::Missing(next.number));
            }
            head_before = Some(std::mem::replace(&mut chain, next).head);
        }
        let Some(head_before) = head_before else { return Ok(None) };
        let restore = restore.filter(|restore| restore.receipt <= chain.number);
        let restore = restore.or(base.and_then(|base| base.restore));
        let checkpoint = signer.sign(self.tenant, previous, chain, restore, now);
        let insert = sql!(
            format!(
                "INSERT INTO checkpoints (tenant_id, number, document, head_before)
                 SELECT ?1, ?3, ?4, ?5 WHERE (SELECT document {LATEST}) IS ?2 RETURNING number"
            ),
            self.tenant,
            self.base_document(),
            checkpoint.number,
            checkpoint.to_canonical(),
            head_before.as_str(),
        );
        Ok(Some((checkpoint, insert)))
    }

    /// Notes the divergence and gives a row, unless another sealer has moved on since the reading.
    pub fn report(&self, divergence: &Divergence) -> Statement {
        sql!(
            format!(
                "INSERT INTO unsealed (tenant_id, turn, fault) SELECT ?1, 0, ?3 WHERE (SELECT document {LATEST}) IS ?2
                 ON CONFLICT (tenant_id) DO UPDATE SET fault = ?3 RETURNING tenant_id"
            ),
            self.tenant,
            self.base_document(),
            divergence.to_string(),
        )
    }

    fn base_document(&self) -> Option<&str> {
        self.base.as_ref().map(|base| base.document.as_str())
    }
}
