use std::process::ExitCode;

use miette::Result;
use serde_json::{Value, json};

use crate::login::LoginArguments;
use crate::output::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// Why; it goes into the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    login: LoginArguments,
}

pub async fn run(arguments: Arguments, frozen: bool) -> Result<ExitCode> {
    let mutation =
        "mutation($frozen: Boolean!, $reason: String) { setFrozen(frozen: $frozen, reason: $reason) }";
    let variables = json!({ "frozen": frozen, "reason": arguments.reason });
    arguments.login.client()?.graphql::<Value>(mutation, variables).await?;
    print(if frozen { "Frozen: no change will run. Reads still do." } else { "Unfrozen." });
    Ok(ExitCode::SUCCESS)
}
