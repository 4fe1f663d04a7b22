//! Changes that wait for a second person.

use std::process::ExitCode;

use jiff::Timestamp;
use miette::{Result, miette};
use mnemose_client::ClientError;
use serde_json::{Value, json};

use crate::api::ClientArguments;
use crate::output::{note, print, print_json, proposal, sheet, table};
use crate::prompt;

const FIELDS: &str =
    "id summary details proposedBy { name role person } countersignedBy { name role person } expiresAt";

#[derive(clap::Args)]
pub struct Arguments {
    /// The proposal's id
    id: String,
    /// Do not ask
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    client: ClientArguments,
}

pub async fn list(client: ClientArguments) -> Result<ExitCode> {
    let mut proposals = client.connect()?.list("proposals", FIELDS).await?;
    if !client.json {
        for proposal in &mut proposals {
            for field in ["proposedBy", "countersignedBy"] {
                proposal[field] = proposal[field]["name"].clone();
            }
        }
    }
    table::show(&proposals.into(), "id proposedBy countersignedBy expiresAt summary", client.json);
    Ok(ExitCode::SUCCESS)
}

/// A proposal never changes, so its id is enough to bind the countersignature to what was shown.
pub async fn countersign(arguments: Arguments) -> Result<ExitCode> {
    let mut api = arguments.client.connect()?;
    let id = arguments.id.to_lowercase();
    let found = api.list("proposals", FIELDS).await?.into_iter().find(|proposal| proposal["id"] == id);
    let found: Value =
        found.ok_or_else(|| miette!(help = "see `mnemose proposals`", "there is no open proposal {id}"))?;
    let found = serde_json::from_value(found).map_err(ClientError::Unexpected)?;
    note(proposal::render(&found, Timestamp::now(), sheet::stderr_width()).map_err(ClientError::Unexpected)?);
    if !arguments.yes {
        prompt::confirm("Countersign it?").await?;
    }
    let mutation = format!("mutation($id: ID!) {{ countersign(id: $id) {{ {FIELDS} }} }}");
    let signed = api.call(&mutation, json!({ "id": id })).await?;
    if arguments.client.json {
        print_json(&signed);
    } else {
        print("Countersigned. The change takes effect when its proposer makes it again.");
    }
    Ok(ExitCode::SUCCESS)
}
