//! The installation, and the probes with which the installer verifies it.

use async_graphql::{Context, Enum, Object, Result, SimpleObject};
use mnemose_domain::{key, principal::Permission, system, text};
use mnemose_store::platform;
use serde_json::Value;

use super::tenants::Tenant;
use crate::{
    call::resolve,
    error::{Code, bad_input},
    health,
};

#[derive(Default)]
pub(crate) struct PlatformQuery;

#[Object]
impl PlatformQuery {
    /// The tenant that owns the installation. Anyone may read its id and name.
    async fn system_tenant(&self, context: &Context<'_>) -> Result<Tenant> {
        resolve(context, async |call| {
            let tenant = platform::system_tenant(&*call.services.db).await?;
            let unseeded = || Code::NotFound.error("the installation is not seeded; run `mnemose install`");
            tenant.map(Tenant::from).ok_or_else(unseeded)
        })
        .await
    }

    /// The installation's health and release.
    async fn platform(&self) -> Platform {
        Platform
    }
}

#[derive(Default)]
pub(crate) struct PlatformMutation;

#[Object]
impl PlatformMutation {
    /// Writes a nonce to the database, reads it back with the system tenant, and removes it.
    async fn probe_database(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Any text of up to 128 characters.")] nonce: String,
    ) -> Result<DatabaseProbe> {
        text::NONCE.check(&nonce).map_err(bad_input)?;
        resolve(context, async |call| {
            let (nonce, tenant) =
                platform::probe_database(&call.services, call.principal()?.tenant, &nonce).await?;
            Ok(DatabaseProbe { nonce, tenant: tenant.into() })
        })
        .await
    }

    /// The install key, masked with a pad that only `mnemose install --adopt` sets and knows.
    async fn wrap_install_key(&self, context: &Context<'_>) -> Result<String> {
        resolve(context, async |call| {
            let runtime = &call.services.runtime;
            let pad = runtime.variable(key::PAD_SECRET).map_err(|_| Code::NotFound.error("no pad is set"))?;
            Ok(call.services.install_key()?.wrap(&pad.parse()?).expose())
        })
        .await
    }

    /// Keeps an install's report for `platform.installReport`. Always gives true.
    async fn keep_install_report(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The content of `install-report.json`.")] report: Value,
    ) -> Result<bool> {
        resolve(context, async |call| {
            Ok(platform::keep_install_report(&call.services, &report).await.map(|()| true)?)
        })
        .await
    }

    /// Writes a nonce to each bucket, reads it back, and removes it.
    async fn probe_storage(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Any text of up to 128 characters.")] nonce: String,
    ) -> Result<Vec<StorageProbe>> {
        text::NONCE.check(&nonce).map_err(bad_input)?;
        resolve(context, async |call| {
            let (services, tenant) = (&call.services, call.principal()?.tenant);
            let mut probes = Vec::new();
            for (name, bucket) in [("assets", &services.assets), ("reports", &services.reports)] {
                let nonce = platform::probe_bucket(services, &**bucket, tenant, &nonce).await?;
                probes.push(StorageProbe { bucket: name, nonce });
            }
            Ok(probes)
        })
        .await
    }
}

struct Platform;

/// The installation as a whole.
#[Object]
impl Platform {
    /// What `/health` would answer now.
    async fn health(&self, context: &Context<'_>) -> Result<Health> {
        resolve(context, async |call| {
            Ok(if health::passes(call).await { Health::Pass } else { Health::Fail })
        })
        .await
    }

    /// The installed release, from the config namespace; null if it is not there.
    async fn version(&self, context: &Context<'_>) -> Result<Option<String>> {
        resolve(context, async |call| Ok(call.services.config.get(system::VERSION_KEY).await?)).await
    }

    /// Names the code and configuration of the gateway that is answering.
    async fn build(&self, context: &Context<'_>) -> Result<String> {
        resolve(context, async |call| Ok(call.services.runtime.variable(system::BUILD_VARIABLE)?)).await
    }

    /// The profile that it was installed with: `solo` or `prod`.
    async fn profile(&self, context: &Context<'_>) -> Result<String> {
        resolve(context, async |call| Ok(call.services.runtime.variable(system::PROFILE_VARIABLE)?)).await
    }

    /// The report of the latest install that got as far as a working gateway. Null if there is none,
    /// and outside the system tenant.
    async fn install_report(&self, context: &Context<'_>) -> Result<Option<Value>> {
        resolve(context, async |call| match call.caller.may(Permission::ReadSystem) {
            true => Ok(platform::install_report(&call.services).await?),
            false => Ok(None),
        })
        .await
    }

    /// When the installation was first seeded, as the config namespace has it; null if it is not there.
    async fn initialized_at(&self, context: &Context<'_>) -> Result<Option<String>> {
        resolve(context, async |call| Ok(call.services.config.get(system::INITIALIZED_AT_KEY).await?)).await
    }
}

/// Whether the installation can do its work.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
enum Health {
    /// The database answers and is seeded.
    Pass,
    /// The database does not answer, or is not seeded.
    Fail,
}

/// What the database gave back.
#[derive(SimpleObject)]
struct DatabaseProbe {
    /// The nonce, as it was read back.
    nonce: String,
    /// The system tenant, read in the same transaction.
    tenant: Tenant,
}

/// What one bucket gave back.
#[derive(SimpleObject)]
struct StorageProbe {
    /// `assets` or `reports`.
    bucket: &'static str,
    /// The nonce, as it was read back.
    nonce: String,
}
