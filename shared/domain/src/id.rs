//! Identifiers: one type for each kind of thing, so that they cannot be swapped.

use std::{fmt, marker::PhantomData, str::FromStr};

use serde::{Deserialize, Serialize};
pub use uuid::Uuid;

pub type AttemptId = Id<kind::Attempt>;
pub type CommandId = Id<kind::Command>;
pub type EventId = Id<kind::Event>;
pub type PrincipalId = Id<kind::Principal>;
pub type TenantId = Id<kind::Tenant>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Id<Kind>(Uuid, #[serde(skip)] PhantomData<Kind>);

impl<Kind> Id<Kind> {
    pub const fn new(uuid: Uuid) -> Self {
        Self(uuid, PhantomData)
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

    kinds!(Attempt, Command, Event, Principal, Tenant);
}
