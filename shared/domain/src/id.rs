//! Identifiers: one type for each kind of thing, so that they cannot be swapped.

use std::{array, fmt, marker::PhantomData, str::FromStr};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
pub use uuid::Uuid;

pub type AttemptId = Id<kind::Attempt>;
pub type CloudProjectId = Id<kind::CloudProject>;
pub type CommandId = Id<kind::Command>;
pub type EventId = Id<kind::Event>;
pub type IncidentId = Id<kind::Incident>;
pub type PrincipalId = Id<kind::Principal>;
pub type ProposalId = Id<kind::Proposal>;
pub type ScheduleId = Id<kind::Schedule>;
pub type SessionId = Id<kind::Session>;
pub type TenantId = Id<kind::Tenant>;
pub type TokenId = Id<kind::Token>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Id<Kind>(Uuid, #[serde(skip)] PhantomData<Kind>);

impl<Kind> Id<Kind> {
    pub const fn new(uuid: Uuid) -> Self {
        Self(uuid, PhantomData)
    }

    /// For the one thing of another kind that this can have.
    pub const fn cast<Other>(self) -> Id<Other> {
        Id::new(self.0)
    }

    /// The same id for the same text, for rows that the seed may write again.
    pub fn derived_from(text: &str) -> Self {
        let digest = Sha256::digest(text);
        Self::new(uuid::Builder::from_custom_bytes(array::from_fn(|index| digest[index])).into_uuid())
    }
}

impl<Kind> fmt::Display for Id<Kind> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<Kind> FromStr for Id<Kind> {
    type Err = uuid::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self::new)
    }
}

mod kind {
    macro_rules! kinds {
        ($($name:ident),*) => {$(
            #[derive(Debug, Clone, Copy, PartialEq, Eq)]
            pub enum $name {}
        )*};
    }

    kinds!(
        Attempt,
        CloudProject,
        Command,
        Event,
        Incident,
        Principal,
        Proposal,
        Schedule,
        Session,
        Tenant,
        Token
    );
}
