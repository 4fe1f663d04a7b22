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
    #[command(flatten)]
    filing: Filing,
}

/// What goes with any request.
#[derive(clap::Args, Default)]
pub struct Filing {
    /// Why you ask; the approver sees it, and it goes into the record
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
    /// Makes this safe to repeat: the same key gives the same command
    #[arg(long, value_name = "KEY")]
    pub idempotency_key: Option<String>,
}

/// How far a request goes, and how long it is followed.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Course {
    /// Check the preconditions and show the preview, and stop there
    #[arg(long)]
    pub dry_run: bool,
    /// Wait for the outcome, showing a playbook's log, and fail unless it is verified
    #[arg(long)]
    wait: bool,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    course: Course,
    #[command(flatten)]
    client: ClientArguments,
}

impl Request {
    /// `manner` says whether it is a dry run or an audit.
    pub async fn send(self, client: &ClientArguments, manner: (&str, bool)) -> Result<(Api, Command)> {
        let Self { operation, input, target, filing } = self;
        let input = input.as_deref().map(serde_json::from_str::<Value>).transpose();
        let input = input.into_diagnostic().wrap_err("--input is not JSON")?;
        let mut api = client.connect()?;
        let request = json!({ "operation": operation, "input": input, "target": target, manner.0: manner.1 });
        let command = filing.send(&mut api, request).await?;
        Ok((api, command))
    }
}

impl Filing {
    /// `request` is the rest of a `RequestCommandInput`.
    pub async fn send(self, api: &mut Api, mut request: Value) -> Result<Command> {
        request["reason"] = self.reason.into();
        request["idempotencyKey"] = match self.idempotency_key {
            Some(key) => key.into(),
            None => hex::encode(&random()?[..16]).into(),
        };
        let mutation = format!(
            "mutation($request: RequestCommandInput!) {{ requestCommand(input: $request) {{ {FIELDS} }} }}"
        );
        Command::call(api, &mutation, json!({ "request": request })).await
    }
}

impl Course {
    pub fn until(self) -> Until {
        match (self.wait, self.dry_run) {
            (true, _) => Until::FinalWithLog,
            (_, true) => Until::Final,
            _ => A_MOMENT,
        }
    }
}

pub async fn run(Arguments { request, course, client }: Arguments) -> Result<ExitCode> {
    let (mut api, command) = request.send(&client, ("dryRun", course.dry_run)).await?;
    command.follow(&api, course.until()).await?.conclude(&mut api, client.json).await
}
