use std::process::ExitCode;
use std::time::Duration;

use miette::{IntoDiagnostic, Result, WrapErr};
use mnemose_domain::lifecycle::State;
use mnemose_installer::state::random;
use serde_json::{Value, json};

use crate::api::{Api, ClientArguments};
use crate::gate::{Command, FIELDS, Until};

/// Long enough for a preview, or for a quick operation that needs nobody.
const A_MOMENT: Until = Until::Briefly {
    at_most: Duration::from_secs(5),
    go_on: |command| {
        command.state != State::AwaitingApproval
            && command.blocked_by.is_none()
            && !command.lacks_an_executor()
    },
};

#[derive(clap::Args)]
pub struct Request {
    /// The operation, such as system.ping
    operation: String,
    /// The operation's input, a JSON object
    #[arg(long, value_name = "JSON")]
    input: Option<String>,
    /// What it acts on; for a playbook, a server, a group or a fleet [default: the operation's target, if it has only one]
    #[arg(long)]
    target: Option<String>,
    /// Why you ask; the approver sees it, and it goes into the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Makes this safe to repeat: the same key gives the same command
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    request: Request,
    /// Check the preconditions and show the preview, and stop there
    #[arg(long)]
    dry_run: bool,
    /// Wait for the outcome, showing a playbook's log, and fail unless it is verified
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    client: ClientArguments,
}

impl Request {
    /// `manner` says whether it is a dry run or an audit.
    pub async fn send(self, client: &ClientArguments, manner: (&str, bool)) -> Result<(Api, Command)> {
        let Self { operation, input, target, reason, idempotency_key } = self;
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
            "idempotencyKey": key,
            manner.0: manner.1,
        });
        let command = Command::call(&mut api, &mutation, json!({ "request": request })).await?;
        Ok((api, command))
    }
}

pub async fn run(Arguments { request, dry_run, wait, client }: Arguments) -> Result<ExitCode> {
    let (mut api, command) = request.send(&client, ("dryRun", dry_run)).await?;
    let until = match (wait, dry_run) {
        (true, _) => Until::FinalWithLog,
        (_, true) => Until::Final,
        _ => A_MOMENT,
    };
    command.follow(&api, until).await?.conclude(&mut api, client.json).await
}
