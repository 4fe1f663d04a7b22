//! Commits a decision together with its conditions and its receipt.
//!
//! D1 has no interactive transactions, so a condition that was read first could be false by the
//! time of the write. Here each condition is a guard in the same batch, which fails, and so
//! rolls everything back, when the decision must be refused.

use jiff::Timestamp;
use mnemose_domain::{
    act::Act,
    id::{ProposalId, TenantId},
    principal::{Actor, Principal},
    receipt::Receipt,
    text::InvalidText,
};
use serde::de::DeserializeOwned;

use crate::{Services, Statement, StoreError, change::insert_receipt, guard, identity, row, tenants};

/// Why a use case did nothing. Every message but the last is meant for the caller.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Forbidden(String),
    /// The caller may do it, but not with a saved login.
    #[error("a saved login can only read and request, and this needs your own token")]
    FullTokenNeeded,
    /// The request is sound, but things do not stand as it needs them to.
    #[error("{0}")]
    Conflict(String),
    #[error(
        "this loosens the rules, so it needs a second person: have another admin run `mnemose countersign {0}`, then repeat it"
    )]
    SecondPersonNeeded(ProposalId),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Refusal {
    pub(crate) fn authority_changed() -> Self {
        Self::Forbidden("your role or token changed while this request was under way".into())
    }
}

impl From<InvalidText> for Refusal {
    fn from(error: InvalidText) -> Self {
        Self::Invalid(error.to_string())
    }
}

pub(crate) struct Transaction<'a> {
    pub services: &'a Services,
    pub now: Timestamp,
    actor: Option<Actor>,
    statements: Vec<Statement>,
    refusals: Vec<Refusal>,
}

impl<'a> Transaction<'a> {
    /// For someone who is not yet a principal.
    pub fn new(services: &'a Services) -> Self {
        Self {
            services,
            now: services.runtime.now(),
            actor: None,
            statements: Vec::new(),
            refusals: Vec::new(),
        }
    }

    /// Holds only if `actor` still has the authority with which the request was let in, so that
    /// nobody can slip a change in just behind their own removal.
    pub fn by(services: &'a Services, actor: &Principal) -> Self {
        let mut transaction = Self::even_if_suspended(services, actor);
        transaction
            .refuse_if(tenants::is_suspended(actor.tenant), Refusal::Forbidden(tenants::SUSPENDED.into()));
        transaction
    }

    pub fn even_if_suspended(services: &'a Services, actor: &Principal) -> Self {
        let mut transaction = Self { actor: Some(actor.actor()), ..Self::new(services) };
        transaction.refuse_if(
            identity::has_lost_authority(actor.tenant, &actor.actor()),
            Refusal::authority_changed(),
        );
        transaction
    }

    /// The condition sees the writes that were added before it.
    pub fn refuse_if(&mut self, condition: Statement, refusal: Refusal) {
        guard::add(&mut self.statements, self.refusals.len(), condition);
        self.refusals.push(refusal);
    }

    pub fn write(&mut self, statement: Statement) {
        self.statements.push(statement);
    }

    pub fn record(&mut self, tenant: TenantId, act: &Act) {
        self.statements.push(insert_receipt(&Receipt::of_act(tenant, self.actor.clone(), act, self.now)));
    }

    pub async fn commit(self) -> Result<(), Refusal> {
        self.commit_giving_last_rows().await.map(drop)
    }

    /// For a decision of Mnemose's own, which is simply dropped if a condition refuses it.
    pub async fn commit_unless_refused(self) -> Result<bool, StoreError> {
        match self.commit().await {
            Err(Refusal::Store(error)) => Err(error),
            outcome => Ok(outcome.is_ok()),
        }
    }

    /// Commits, and gives the row that `select` then finds.
    pub async fn commit_reading<T: DeserializeOwned>(mut self, select: Statement) -> Result<T, Refusal> {
        self.statements.push(select);
        Ok(row::first(self.commit_giving_last_rows().await?)?
            .ok_or_else(|| row::unreadable("a row that was just written is gone"))?)
    }

    pub async fn commit_giving_last_rows(self) -> Result<crate::Rows, Refusal> {
        match self.services.db.batch(self.statements).await {
            Ok(mut results) => Ok(results.pop().unwrap_or_default()),
            Err(error) => {
                let refusal = guard::failed(&error).and_then(|number| self.refusals.into_iter().nth(number));
                Err(refusal.unwrap_or_else(|| StoreError::from(error).into()))
            }
        }
    }
}
