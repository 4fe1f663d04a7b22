use miette::Result;
use serde_json::json;

use crate::api::Api;
use crate::output::table;

const FIELDS: &str = "id provider projectId artifactKey";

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
    },
    /// End a delegation
    Revoke { id: String },
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    let answer = match command {
        Command::List => api.list("cloudProjects", FIELDS).await?.into(),
        Command::Delegate { provider, project } => {
            let mutation = format!(
                "mutation($provider: String!, $project: String!) {{ delegateCloudProject(provider: $provider, projectId: $project) {{ {FIELDS} }} }}"
            );
            api.call(&mutation, json!({ "provider": provider, "project": project })).await?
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
