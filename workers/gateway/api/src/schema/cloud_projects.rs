//! Delegated cloud projects.

use async_graphql::{Context, ID, Object, Result, SimpleObject};
use mnemose_store::cloud_projects::{self, Delegation};

use super::{
    connection::{connection, paging},
    date_time::DateTime,
    parse_id,
};
use crate::call::act;

#[derive(Default)]
pub(crate) struct CloudProjectQuery;

#[Object]
impl CloudProjectQuery {
    /// The cloud projects that the tenant has delegated, oldest first.
    async fn cloud_projects(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<CloudProjectConnection> {
        let paging = paging(first, after)?;
        act(context, async |services, by| cloud_projects::list(&*services.db, by.tenant, &paging).await).await
    }
}

#[derive(Default)]
pub(crate) struct CloudProjectMutation;

#[Object]
impl CloudProjectMutation {
    /// Records that a cloud project is delegated to the tenant. Exactly one artifact for its provider
    /// must be enabled. Repeating it gives the same delegation, which keeps its identity unless it is given another.
    async fn delegate_cloud_project(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The cloud, such as `cloudflare`.")] provider: String,
        #[graphql(desc = "The id of the project or account at that provider.")] project_id: String,
        #[graphql(desc = "The AWS role's ARN, or the GCP service account, that operations act as.")]
        act_as: Option<String>,
        #[graphql(desc = "For GCP, the resource name of the workload identity pool's provider.")]
        identity_provider: Option<String>,
    ) -> Result<CloudProject> {
        let delegation = Delegation {
            provider: &provider,
            project_id: &project_id,
            act_as: act_as.as_deref(),
            identity_provider: identity_provider.as_deref(),
        };
        act(context, async |services, by| cloud_projects::delegate(services, by, &delegation).await).await
    }

    /// Ends a delegation, and gives it as it was.
    async fn revoke_cloud_project(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The delegation's id.")] id: ID,
    ) -> Result<CloudProject> {
        let id = parse_id(&id, "cloud project")?;
        act(context, async |services, by| cloud_projects::revoke(services, by, id).await).await
    }
}

/// A project or account at a cloud provider that a tenant has delegated.
#[derive(SimpleObject)]
struct CloudProject {
    /// The delegation's UUID.
    id: ID,
    /// The cloud.
    provider: String,
    /// The id of the project or account at that provider.
    project_id: String,
    /// The key of the artifact through which it is delegated.
    artifact_key: String,
    /// The AWS role or GCP service account that operations act as.
    act_as: Option<String>,
    /// For GCP, the provider of the workload identity pool that trusts the issuer.
    identity_provider: Option<String>,
    /// When it was delegated.
    created_at: DateTime,
}

connection!(CloudProjectConnection of CloudProject);

impl From<cloud_projects::CloudProject> for CloudProject {
    fn from(project: cloud_projects::CloudProject) -> Self {
        let cloud_projects::CloudProject {
            id,
            provider,
            project_id,
            artifact_key,
            act_as,
            identity_provider,
            created_at,
        } = project;
        Self {
            id: id.into(),
            provider,
            project_id,
            artifact_key,
            act_as,
            identity_provider,
            created_at: DateTime(created_at),
        }
    }
}
