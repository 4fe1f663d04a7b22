use miette::Result;
use serde_json::json;

use crate::api::Api;
use crate::output::{note, table};

const FIELDS: &str = "key enabled updatedAt";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the tenant's feature flags
    List,
    /// Turn a flag on, and add it if it is new
    On { key: String },
    /// Turn a flag off, and add it if it is new
    Off { key: String },
    /// Remove a flag
    Remove { key: String },
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    let set = format!(
        "mutation($key: String!, $on: Boolean!) {{ setFeatureFlag(key: $key, enabled: $on) {{ {FIELDS} }} }}"
    );
    let remove = format!("mutation($key: String!) {{ removeFeatureFlag(key: $key) {{ {FIELDS} }} }}");
    let answer = match command {
        Command::List => api.list("featureFlags", FIELDS).await?.into(),
        Command::On { key } => api.call(&set, json!({ "key": key, "on": true })).await?,
        Command::Off { key } => api.call(&set, json!({ "key": key, "on": false })).await?,
        Command::Remove { key } => {
            api.call(&remove, json!({ "key": key })).await.inspect(|_| note("Removed:"))?
        }
    };
    table::show(&answer, FIELDS, json);
    Ok(())
}
