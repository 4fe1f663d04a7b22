//! A tenant's feature flags, and the installation's settings.

use async_graphql::{Context, Object, Result, SimpleObject};
use mnemose_domain::system::CORS_ORIGINS_KEY;
use mnemose_store::{
    flags::{self, Flag},
    settings,
};

use super::{
    connection::{connection, paging},
    date_time::DateTime,
};
use crate::{
    call::{act, resolve},
    error::refused,
};

#[derive(Default)]
pub(crate) struct SettingsQuery;

#[Object]
impl SettingsQuery {
    /// The tenant's feature flags, by key.
    async fn feature_flags(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<FeatureFlagConnection> {
        let paging = paging(first, after)?;
        act(context, async |services, by| flags::list(&*services.db, by.tenant, &paging).await).await
    }

    /// The origins whose pages may call this API. For system admins.
    async fn cors_origins(&self, context: &Context<'_>) -> Result<Vec<String>> {
        resolve(context, async |call| Ok(settings::list(&call.services, CORS_ORIGINS_KEY).await?)).await
    }
}

#[derive(Default)]
pub(crate) struct SettingsMutation;

#[Object]
impl SettingsMutation {
    /// Turns one of the tenant's feature flags on or off, and adds it if it is new.
    async fn set_feature_flag(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Up to 64 lower-case letters, digits, dots, dashes and underscores.")] key: String,
        #[graphql(desc = "Whether it is to be on.")] enabled: bool,
    ) -> Result<FeatureFlag> {
        act(context, async |services, by| flags::set(services, by, &key, enabled).await).await
    }

    /// Removes a feature flag, and gives it as it was. An absent flag counts as off.
    async fn remove_feature_flag(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The flag's key.")] key: String,
    ) -> Result<FeatureFlag> {
        act(context, async |services, by| flags::remove(services, by, &key).await).await
    }

    /// Replaces the origins whose pages may call this API, and gives them. It can take a minute to
    /// hold everywhere. For system admins.
    async fn set_cors_origins(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Up to 50 exact origins, such as `https://app.example.com`.")] origins: Vec<String>,
    ) -> Result<Vec<String>> {
        resolve(context, async |call| {
            settings::set_cors_origins(&call.services, call.principal()?, &origins).await.map_err(refused)?;
            Ok(origins)
        })
        .await
    }
}

/// A switch that belongs to one tenant.
#[derive(SimpleObject)]
struct FeatureFlag {
    /// Its name.
    key: String,
    /// Whether it is on.
    enabled: bool,
    /// When it was last set.
    updated_at: DateTime,
}

connection!(FeatureFlagConnection of FeatureFlag);

impl From<Flag> for FeatureFlag {
    fn from(Flag { key, enabled, updated_at }: Flag) -> Self {
        Self { key, enabled, updated_at: DateTime(updated_at) }
    }
}
