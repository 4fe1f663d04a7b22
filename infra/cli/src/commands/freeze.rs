use std::process::ExitCode;

use miette::Result;
use serde_json::json;

use crate::api::ClientArguments;
use crate::output::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// Why; it goes into the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    client: ClientArguments,
}

pub async fn run(arguments: Arguments, frozen: bool) -> Result<ExitCode> {
    let mutation =
        "mutation($frozen: Boolean!, $reason: String) { setFrozen(frozen: $frozen, reason: $reason) }";
    let variables = json!({ "frozen": frozen, "reason": arguments.reason });
    let mut api = arguments.client.connect()?;
    let frozen = api.call(mutation, variables).await?;
    let url = api.origin.origin().ascii_serialization();
    match (arguments.client.json, frozen == true) {
        (true, _) => print(json!({ "frozen": frozen, "apiUrl": url })),
        (false, true) => print(format_args!("Frozen at {url}: no change will run. Reads still do.")),
        (false, false) => print(format_args!("Unfrozen at {url}.")),
    }
    Ok(ExitCode::SUCCESS)
}
