//! The OIDC issuer.

use async_graphql::{Context, Enum, Object, Result, SimpleObject};
use mnemose_domain::{
    cloud,
    principal::Principal,
    system::{ENVIRONMENT_VARIABLE, ISSUER_VARIABLE},
};
use mnemose_store::{Services, StoreError, issuer};

use super::date_time::DateTime;
use crate::call::act;

#[derive(Default)]
pub(crate) struct IssuerQuery;

#[Object]
impl IssuerQuery {
    /// What a cloud must trust, so that the tenant's operations can act in it.
    async fn issuer(&self, context: &Context<'_>) -> Result<Issuer> {
        act(context, async |services, by| Ok(Issuer::of(services, by).await?)).await
    }
}

#[derive(Default)]
pub(crate) struct IssuerMutation;

#[Object]
impl IssuerMutation {
    /// Brings the next key into use, and publishes another. For system admins.
    async fn rotate_issuer_key(
        &self,
        context: &Context<'_>,
        #[graphql(default, desc = "Replace every key at once, as after a leak.")] withdraw: bool,
    ) -> Result<Issuer> {
        act(context, async |services, by| {
            issuer::rotate(services, by, withdraw).await?;
            Ok(Issuer::of(services, by).await?)
        })
        .await
    }
}

/// The issuer of the tokens that the runner exchanges for a cloud's credentials.
#[derive(SimpleObject)]
struct Issuer {
    /// The tokens' `iss`. The discovery document is below it.
    url: String,
    /// The `sub` of this tenant's tokens.
    subject: String,
    /// The keys that are published, oldest first. There are at most 10.
    published_keys: Vec<IssuerKey>,
}

/// A key that the issuer publishes.
#[derive(SimpleObject)]
struct IssuerKey {
    /// Its `kid`.
    key_id: String,
    /// What it is for now.
    standing: IssuerKeyStanding,
    /// When it was made.
    created_at: DateTime,
}

/// What a published key is for.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "issuer::Standing")]
enum IssuerKeyStanding {
    /// It signs every token.
    Signing,
    /// It will sign after the next rotation.
    Next,
    /// It stays published until its tokens have expired.
    Retired,
}

impl Issuer {
    async fn of(services: &Services, by: &Principal) -> Result<Self, StoreError> {
        let show = |key: issuer::PublishedKey| IssuerKey {
            key_id: key.id,
            standing: key.standing.into(),
            created_at: DateTime(key.created_at),
        };
        Ok(Self {
            url: services.runtime.variable(ISSUER_VARIABLE)?,
            subject: cloud::subject(&services.runtime.variable(ENVIRONMENT_VARIABLE)?, by.tenant),
            published_keys: issuer::published(services).await?.into_iter().map(show).collect(),
        })
    }
}
