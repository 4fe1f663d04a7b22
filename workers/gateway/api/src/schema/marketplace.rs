//! The marketplace.

use async_graphql::{Context, Enum, InputObject, Object, Result, SimpleObject};
use mnemose_domain::tenant::{self, CLOUDFLARE};
use mnemose_store::{
    Paging,
    artifacts::{self, Action, Listing},
};

use super::connection::{connection, paging};
use crate::call::act;

#[derive(Default)]
pub(crate) struct MarketplaceQuery;

#[Object]
impl MarketplaceQuery {
    /// Everything in the marketplace, by key, as it stands in the caller's tenant.
    async fn artifacts(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<ArtifactConnection> {
        list(context, None, paging(first, after)?).await
    }

    /// The registered cloud providers, by key, each with its install status in the caller's tenant.
    async fn available_cloud_providers(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<ArtifactConnection> {
        list(context, Some(tenant::ArtifactKind::CloudProvider), paging(first, after)?).await
    }
}

async fn list(
    context: &Context<'_>,
    kind: Option<tenant::ArtifactKind>,
    paging: Paging,
) -> Result<ArtifactConnection> {
    act(context, async |services, by| artifacts::list(&*services.db, by.tenant, kind, &paging).await).await
}

#[derive(Default)]
pub(crate) struct MarketplaceMutation;

#[Object]
impl MarketplaceMutation {
    /// Installs an artifact, enabled. One that is installed already stays as it is.
    async fn install_artifact(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The artifact's key.")] key: String,
    ) -> Result<Artifact> {
        change(context, &key, Action::Install).await
    }

    /// Enables an installed artifact.
    async fn enable_artifact(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The artifact's key.")] key: String,
    ) -> Result<Artifact> {
        change(context, &key, Action::Enable).await
    }

    /// Disables an installed artifact that is not protected.
    async fn disable_artifact(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The artifact's key.")] key: String,
    ) -> Result<Artifact> {
        change(context, &key, Action::Disable).await
    }

    /// Uninstalls an artifact that is not protected, and through which no cloud project is delegated.
    async fn uninstall_artifact(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The artifact's key.")] key: String,
    ) -> Result<Artifact> {
        change(context, &key, Action::Uninstall).await
    }

    /// Registers a cloud provider in the marketplace, or changes its name and description. For system admins.
    async fn publish_artifact(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The listing.")] input: PublishArtifactInput,
    ) -> Result<Artifact> {
        let PublishArtifactInput { key, provider, name, description } = &input;
        let listing = Listing { key, provider, name, description };
        act(context, async |services, by| artifacts::publish(services, by, &listing).await).await
    }
}

async fn change(context: &Context<'_>, key: &str, action: Action) -> Result<Artifact> {
    act(context, async |services, by| artifacts::change(services, by, key, action).await).await
}

/// A cloud provider to register.
#[derive(InputObject)]
struct PublishArtifactInput {
    /// Its unique short name.
    key: String,
    /// The cloud that it stands for, such as `aws`. It cannot be changed later.
    provider: String,
    /// The name that people see.
    name: String,
    /// What it offers.
    #[graphql(default)]
    description: String,
}

/// Something that a tenant can install.
#[derive(SimpleObject)]
struct Artifact {
    /// Its unique short name.
    key: String,
    /// What sort of thing it is.
    kind: ArtifactKind,
    /// The cloud that it stands for.
    provider: String,
    /// The name that people see.
    name: String,
    /// What it offers.
    description: String,
    /// Where it stands in the caller's tenant.
    status: InstallStatus,
    /// Whether it can be neither disabled nor uninstalled.
    protected: bool,
}

connection!(ArtifactConnection of Artifact);

impl From<artifacts::Artifact> for Artifact {
    fn from(artifact: artifacts::Artifact) -> Self {
        Self {
            protected: artifact.key == CLOUDFLARE,
            key: artifact.key,
            kind: artifact.kind.into(),
            provider: artifact.provider,
            name: artifact.name,
            description: artifact.description,
            status: artifact.status.into(),
        }
    }
}

/// What sort of thing an artifact is.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "tenant::ArtifactKind")]
enum ArtifactKind {
    /// A cloud whose projects a tenant can delegate.
    CloudProvider,
}

/// Where an artifact stands in a tenant.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "tenant::InstallStatus")]
enum InstallStatus {
    /// It is only in the marketplace.
    NotInstalled,
    /// It is installed and in use.
    Enabled,
    /// It is installed, and switched off.
    Disabled,
}
