use miette::Result;
use serde_json::json;

use crate::api::Api;
use crate::output::table;

const FIELDS: &str = "id provider projectId artifactKey actAs identityProvider";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the delegated projects
    List,
    /// Delegate a project to the tenant
    Delegate {
        /// The cloud, such as cloudflare
        provider: String,
        /// The id of the project or account there
        project: String,
        /// The AWS role's ARN, or the GCP service account, that operations act as
        #[arg(long, value_name = "IDENTITY")]
        act_as: Option<String>,
        /// For GCP: projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER
        #[arg(long, value_name = "NAME")]
        identity_provider: Option<String>,
    },
    /// End a delegation
    Revoke { id: String },
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    let answer = match command {
        Command::List => api.list("cloudProjects", FIELDS).await?.into(),
        Command::Delegate { provider, project, act_as, identity_provider } => {
            let mutation = format!(
                "mutation($provider: String!, $project: String!, $actAs: String, $through: String) {{
                   delegateCloudProject(provider: $provider, projectId: $project, actAs: $actAs, identityProvider: $through) {{ {FIELDS} }}
                 }}"
            );
            let variables = json!({ "provider": provider, "project": project, "actAs": act_as, "through": identity_provider });
            api.call(&mutation, variables).await?
        }
        Command::Revoke { id } => {
            api.call(
                &format!("mutation($id: ID!) {{ revokeCloudProject(id: $id) {{ {FIELDS} }} }}"),
                json!({ "id": id }),
            )
            .await?
        }
    };
    table::show(&answer, FIELDS, json);
    Ok(())
}
