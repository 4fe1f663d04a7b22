use std::process::ExitCode;
use std::time::Duration;

use miette::{IntoDiagnostic, Result, WrapErr};
use mnemose_domain::lifecycle::State;
use mnemose_installer::state::random;
use serde_json::{Value, json};

use crate::api::ClientArguments;
use crate::gate::{Command, FIELDS, Until};

/// Long enough for a preview, or for a quick operation that needs nobody.
const A_MOMENT: Until = Until::Briefly {
    at_most: Duration::from_secs(5),
    go_on: |command| command.state != State::AwaitingApproval && command.blocked_by.is_none(),
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The operation, such as system.ping
    operation: String,
    /// The operation's input, a JSON object
    #[arg(long, value_name = "JSON")]
    input: Option<String>,
    /// What it acts on [default: the operation's target, if it has only one]
    #[arg(long)]
    target: Option<String>,
    /// Why you ask; the approver sees it, and it goes into the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Check the preconditions and show the preview, and stop there
    #[arg(long)]
    dry_run: bool,
    /// Wait for the outcome, and fail unless it is verified
    #[arg(long)]
    wait: bool,
    /// Makes this safe to repeat: the same key gives the same command
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    #[command(flatten)]
    client: ClientArguments,
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { operation, input, target, reason, dry_run, wait, idempotency_key, client } = arguments;
    let input = input.as_deref().map(serde_json::from_str::<Value>).transpose();
    let input = input.into_diagnostic().wrap_err("--input is not JSON")?;
    let key = match idempotency_key {
        Some(key) => key,
        None => hex::encode(&random()?[..16]),
    };
    let mut api = client.connect()?;

    let mutation = format!(
        "mutation($request: RequestCommandInput!) {{ requestCommand(input: $request) {{ {FIELDS} }} }}"
    );
    let request = json!({
        "operation": operation,
        "input": input,
        "target": target,
        "reason": reason,
        "dryRun": dry_run,
        "idempotencyKey": key,
    });
    let command = Command::call(&mut api, &mutation, json!({ "request": request })).await?;
    let command = command.follow(&api, if wait || dry_run { Until::Final } else { A_MOMENT }).await?;
    command.conclude(&mut api, client.json).await
}
