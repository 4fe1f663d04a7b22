use miette::Result;
use serde_json::{Value, json};

use crate::api::Api;
use crate::output::table;

const FIELDS: &str = "key name kind provider status protected";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the marketplace, as it stands in the tenant
    List,
    /// Install an artifact, enabled
    Install { key: String },
    /// Enable an installed artifact
    Enable { key: String },
    /// Disable an installed artifact
    Disable { key: String },
    /// Uninstall an artifact
    Uninstall { key: String },
    /// Register a cloud provider in the marketplace
    Publish {
        key: String,
        /// The cloud that it stands for, such as aws
        #[arg(long)]
        provider: String,
        /// The name that people see
        #[arg(long)]
        name: String,
        /// What it offers
        #[arg(long, default_value = "")]
        description: String,
    },
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    let answer = match command {
        Command::List => api.list("artifacts", FIELDS).await?.into(),
        Command::Install { key } => change(api, "installArtifact", &key).await?,
        Command::Enable { key } => change(api, "enableArtifact", &key).await?,
        Command::Disable { key } => change(api, "disableArtifact", &key).await?,
        Command::Uninstall { key } => change(api, "uninstallArtifact", &key).await?,
        Command::Publish { key, provider, name, description } => {
            let mutation = format!(
                "mutation($input: PublishArtifactInput!) {{ publishArtifact(input: $input) {{ {FIELDS} }} }}"
            );
            api.call(&mutation, json!({ "input": { "key": key, "provider": provider, "name": name, "description": description } })).await?
        }
    };
    table::show(&answer, FIELDS, json);
    Ok(())
}

async fn change(mut api: Api, mutation: &str, key: &str) -> Result<Value> {
    api.call(
        &format!("mutation($key: String!) {{ {mutation}(key: $key) {{ {FIELDS} }} }}"),
        json!({ "key": key }),
    )
    .await
}
