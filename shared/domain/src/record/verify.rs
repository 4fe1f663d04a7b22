//! Checks an export line by line, keeping none of its receipts.

use serde_json::Value;

use super::{
    BadCheckpoint, Chain, Checkpoint, FORMAT, PublicKey, Restore,
    export::{Header, Line},
};
use crate::{digest::Digest, id::TenantId};

pub struct Verifier {
    key: PublicKey,
    tenant: TenantId,
    with_evidence: bool,
    seen: Option<Checkpoint>,
    chain: Chain,
    passed_seen: bool,
    latest: Option<Checkpoint>,
    restores: Vec<Restore>,
    documents: u32,
    has_ended: bool,
}

/// What a sound record amounts to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verdict {
    pub receipts: u32,
    /// The latest. Nothing vouches for the receipts after it.
    pub checkpoint: Checkpoint,
    pub restores: Vec<Restore>,
    /// The accepted restore, if one took away the checkpoint that was seen.
    pub cut_back_by: Option<Restore>,
    /// How many evidence documents matched their receipts.
    pub documents: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("it has format {0}, and this release knows {FORMAT}")]
    Format(u64),
    #[error("it is not a line of an export: {0}")]
    Malformed(String),
    #[error("it names the key {named}, and not the trusted key {trusted}")]
    OtherKey { named: PublicKey, trusted: PublicKey },
    #[error("receipt {found} stands where receipt {expected} belongs")]
    OutOfOrder { expected: u32, found: u32 },
    #[error("receipt {0} is not a receipt of this tenant")]
    Foreign(u32),
    #[error("the evidence of receipt {0} is missing, or does not match its digest")]
    Evidence(u32),
    #[error("the checkpoint at receipt {0} {1}")]
    Checkpoint(u32, BadCheckpoint),
    #[error(
        "the checkpoint at receipt {number} stands after receipt {after}, so receipts were removed or added"
    )]
    Misplaced { number: u32, after: u32 },
    #[error("receipts {from} to {through} are not those that were sealed: at least one was changed")]
    Altered { from: u32, through: u32 },
    #[error("it does not close with an end line that counts its {0} receipts, so it was cut or added to")]
    Unfinished(u32),
    #[error("none of it is sealed, so nothing vouches for it")]
    Unsealed,
    #[error("the checkpoint seen before, at receipt {0}, {1}")]
    Seen(u32, BadCheckpoint),
    #[error("it ends at receipt {receipts}, and a checkpoint at receipt {seen} was seen before")]
    CutOff { receipts: u32, seen: u32 },
    #[error("its first {seen} receipts are not those of the checkpoint seen before")]
    Rewritten { seen: u32 },
    #[error("it was cut back by {restore}: what were receipts {} to {seen}, and any after them, are gone", restore.receipt)]
    CutBack { restore: Restore, seen: u32 },
}

impl Verifier {
    /// `key` and `seen`, the last checkpoint seen, must come from somewhere else than the export.
    pub fn new(header: &Header, key: PublicKey, seen: Option<Checkpoint>) -> Result<Self, Flaw> {
        let tenant = header.tenant_id;
        if header.public_key != key {
            return Err(Flaw::OtherKey { named: header.public_key, trusted: key });
        }
        if let Some(seen) = &seen {
            seen.check(key, tenant).map_err(|fault| Flaw::Seen(seen.number, fault))?;
        }
        Ok(Self {
            key,
            tenant,
            with_evidence: header.with_evidence,
            seen,
            chain: Chain::start(tenant),
            passed_seen: false,
            latest: None,
            restores: Vec::new(),
            documents: 0,
            has_ended: false,
        })
    }

    /// Takes each line after the header.
    pub fn read(&mut self, line: &Line) -> Result<(), Flaw> {
        match line {
            Line::Header(_) => Err(Flaw::Malformed("an export has only one header".into())),
            Line::Receipt { number, body, evidence } if !self.has_ended => {
                self.read_receipt(*number, body, evidence.as_deref())
            }
            Line::Checkpoint(checkpoint) if !self.has_ended => self.read_checkpoint(checkpoint),
            Line::End { receipts } if !self.has_ended && *receipts == self.chain.number => {
                self.has_ended = true;
                Ok(())
            }
            _ => Err(Flaw::Unfinished(self.chain.number)),
        }
    }

    /// `accepted_restore` is the number of a restore's receipt.
    pub fn finish(self, accepted_restore: Option<u32>) -> Result<Verdict, Flaw> {
        let receipts = self.chain.number;
        if !self.has_ended {
            return Err(Flaw::Unfinished(receipts));
        }
        let mut cut_back_by = None;
        if let Some(lost) = self.seen.as_ref().filter(|_| !self.passed_seen) {
            let seen = lost.number;
            let is_news = |restore: &Restore| lost.restore.is_none_or(|known| known.at < restore.at);
            match self.restores.iter().copied().find(|restore| is_news(restore) && restore.receipt <= seen) {
                Some(restore) if accepted_restore == Some(restore.receipt) => cut_back_by = Some(restore),
                Some(restore) => return Err(Flaw::CutBack { restore, seen }),
                None if receipts < seen => return Err(Flaw::CutOff { receipts, seen }),
                None => return Err(Flaw::Rewritten { seen }),
            }
        }
        let vouching = self.seen.filter(|_| self.passed_seen).into_iter().chain(self.latest);
        let checkpoint = vouching.max_by_key(|checkpoint| checkpoint.number).ok_or(Flaw::Unsealed)?;
        Ok(Verdict { receipts, checkpoint, restores: self.restores, cut_back_by, documents: self.documents })
    }

    /// It asks little of a body, so that it can check the receipts of a later release.
    fn read_receipt(&mut self, number: u32, body: &str, evidence: Option<&str>) -> Result<(), Flaw> {
        let expected = self.chain.number + 1;
        if number != expected {
            return Err(Flaw::OutOfOrder { expected, found: number });
        }
        let fields: Value = serde_json::from_str(body).unwrap_or_default();
        if fields["tenantId"] != self.tenant.to_string() {
            return Err(Flaw::Foreign(number));
        }
        let named = fields["evidence"].as_str().filter(|_| self.with_evidence);
        if named != evidence.map(Digest::of).as_ref().map(Digest::as_str) {
            return Err(Flaw::Evidence(number));
        }
        self.documents += u32::from(evidence.is_some());
        self.chain = self.chain.with(body);
        self.passed_seen |= self.seen.as_ref().is_some_and(|seen| seen.head == self.chain.head);
        Ok(())
    }

    fn read_checkpoint(&mut self, checkpoint: &Checkpoint) -> Result<(), Flaw> {
        let number = checkpoint.number;
        checkpoint.check(self.key, self.tenant).map_err(|fault| Flaw::Checkpoint(number, fault))?;
        if number != self.chain.number {
            return Err(Flaw::Misplaced { number, after: self.chain.number });
        }
        if checkpoint.head != self.chain.head {
            let from = self.latest.as_ref().map_or(0, |latest| latest.number) + 1;
            return Err(Flaw::Altered { from, through: number });
        }
        if self.restores.last() != checkpoint.restore.as_ref() {
            self.restores.extend(checkpoint.restore);
        }
        self.latest = Some(checkpoint.clone());
        Ok(())
    }
}
