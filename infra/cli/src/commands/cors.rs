use miette::Result;
use serde_json::json;

use crate::api::Api;
use crate::output::table;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the origins whose pages may call the API
    List,
    /// Replace them; with none, no other site may
    Set { origins: Vec<String> },
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    let origins = match command {
        Command::List => api.call("{ corsOrigins }", json!({})).await?,
        Command::Set { origins } => {
            api.call(
                "mutation($origins: [String!]!) { setCorsOrigins(origins: $origins) }",
                json!({ "origins": origins }),
            )
            .await?
        }
    };
    let rows = origins.as_array().into_iter().flatten().map(|origin| json!({ "origin": origin }));
    table::show(&rows.collect(), "origin", json);
    Ok(())
}
