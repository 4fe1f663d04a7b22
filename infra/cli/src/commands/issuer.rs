use miette::Result;
use serde_json::json;

use crate::api::Api;
use crate::output::table;

const KEY_FIELDS: &str = "keyId standing createdAt";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the issuer and the subject that a cloud must trust, and the published keys
    Show,
    /// Bring the next key into use, as a system admin
    Rotate {
        /// Replace every key at once, as after a leak
        #[arg(long)]
        withdraw: bool,
    },
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    let fields = format!("url subject publishedKeys {{ {KEY_FIELDS} }}");
    let issuer = match command {
        Command::Show => api.call(&format!("{{ issuer {{ {fields} }} }}"), json!({})).await?,
        Command::Rotate { withdraw } => {
            let mutation = format!(
                "mutation($withdraw: Boolean!) {{ rotateIssuerKey(withdraw: $withdraw) {{ {fields} }} }}"
            );
            api.call(&mutation, json!({ "withdraw": withdraw })).await?
        }
    };
    table::show(&issuer, "url subject", json);
    if !json {
        table::show(&issuer["publishedKeys"], KEY_FIELDS, false);
    }
    Ok(())
}
