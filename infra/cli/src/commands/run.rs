use std::process::ExitCode;
use std::time::Duration;

use miette::{IntoDiagnostic, Result, WrapErr};
use mnemose_client::{Client, ClientError};
use mnemose_installer::state::random;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::ClientArguments;
use crate::output::{inert, note, print};

const FIELDS: &str = "id operation state input requestedAt finishedAt failure evidence { digest document }";

/// How many looks in a row may go unanswered, as they do while a Worker is deployed.
const MISSED_LOOKS: u32 = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// The operation, such as system.ping
    operation: String,
    /// The operation's input
    #[arg(long, value_name = "JSON")]
    input: Option<String>,
    /// Why you ask; it goes into the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Wait for the outcome, and fail unless it is verified
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    client: ClientArguments,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Command {
    id: String,
    operation: String,
    state: String,
    finished_at: Option<String>,
    failure: Option<String>,
    #[serde(flatten)]
    rest: Value,
}

#[derive(Deserialize)]
struct Answer {
    command: Command,
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let input = arguments.input.as_deref().map(serde_json::from_str::<Value>).transpose();
    let input = input.into_diagnostic().wrap_err("--input is not JSON")?;
    let client = arguments.client.connect()?.client;

    let mutation = format!(
        "mutation($operation: String!, $input: JSON, $reason: String, $key: String) {{
            command: requestCommand(input: {{ operation: $operation, input: $input, reason: $reason, idempotencyKey: $key }}) {{ {FIELDS} }}
        }}"
    );
    let key = hex::encode(&random()?[..16]);
    let variables =
        json!({ "operation": arguments.operation, "input": input, "reason": arguments.reason, "key": key });
    let Answer { mut command } = client.graphql(&mutation, variables).await?;
    if arguments.wait {
        let id = command.id.clone();
        command = outcome(&client, command).await.wrap_err_with(|| format!("lost sight of command {id}"))?;
    }

    if arguments.client.json {
        print(format_args!("{:#}", json!(command)));
    } else {
        let failure = command.failure.as_ref().map(|cause| format!("\n{cause}")).unwrap_or_default();
        print(inert(&format!("{} {} {}{failure}", command.state, command.operation, command.id)));
    }
    let has_failed = command.finished_at.is_some() && command.state != "VERIFIED";
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

async fn outcome(client: &Client, mut command: Command) -> Result<Command> {
    let query = format!("query($id: ID!) {{ command(id: $id) {{ {FIELDS} }} }}");
    let mut pause = Duration::from_millis(25);
    let mut missed = 0;
    let mut shown = String::new();
    while command.finished_at.is_none() {
        if shown != command.state {
            shown.clone_from(&command.state);
            note(inert(&format!("{shown} {} {}", command.operation, command.id)));
        }
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(Duration::from_secs(2));
        match client.graphql::<Answer>(&query, json!({ "id": command.id })).await {
            Ok(answer) => (command, missed) = (answer.command, 0),
            Err(ClientError::Unreachable { .. } | ClientError::NotTheApi { .. }) if missed < MISSED_LOOKS => {
                missed += 1
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(command)
}
