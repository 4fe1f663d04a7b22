use std::process::ExitCode;
use std::time::Duration;

use jiff::Timestamp;
use miette::{Result, miette};
use mnemose_client::ClientError;
use mnemose_domain::lifecycle::State;
use serde_json::json;

use crate::api::{Api, ClientArguments};
use crate::gate::{Command, FIELDS, Risk, Until};
use crate::output::command::details::{self, Background};
use crate::output::{note, one_line, sheet};
use crate::prompt;

const PREVIEWED: Until = Until::Briefly {
    at_most: Duration::from_secs(30),
    go_on: |command| command.state == State::Requested && !command.lacks_an_executor(),
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The command's id
    id: String,
    /// Do not ask. A destructive command needs --confirm instead
    #[arg(long)]
    yes: bool,
    /// The target's id, in place of typing it at the prompt
    #[arg(long, value_name = "TARGET")]
    confirm: Option<String>,
    /// Wait for the outcome, and fail unless it is verified
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    client: ClientArguments,
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut api = arguments.client.connect()?;
    let shown = Command::find(&mut api, &arguments.id).await?.follow(&api, PREVIEWED).await?;
    if let Some(objection) = &shown.gate.objection {
        let failure = shown.failure.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
        let help = if shown.lacks_an_executor() {
            "no executor is online; start one with `mnemose executor`".to_owned()
        } else {
            format!("see where it stands with `mnemose show {}`", arguments.id)
        };
        return Err(miette!(help = help, "{}", one_line(&format!("{objection}{failure}"))));
    }
    let mut shown = shown.with_forecast(&mut api).await?;
    shown.gather_findings(&mut api).await?;
    let background = background(&mut api, &shown).await?;
    note(details::for_approver(&shown, &background, Timestamp::now(), sheet::stderr_width()));
    let typed = consent(&arguments, &shown).await?;

    let mutation = format!(
        "mutation($id: ID!, $digest: String!, $typed: String) {{
            approveCommand(id: $id, digest: $digest, typedTarget: $typed) {{ {FIELDS} }}
        }}"
    );
    let variables = json!({ "id": shown.id, "digest": shown.gate.digest, "typed": typed });
    let mut command = Command::call(&mut api, &mutation, variables).await?;
    if arguments.wait {
        command = command.follow(&api, Until::FinalWithLog).await?;
    }
    command.conclude(&mut api, arguments.client.json).await
}

async fn background(api: &mut Api, command: &Command) -> Result<Background> {
    let query = "query($operation: String!, $environment: String!) { catalog {
        document
        trackRecord(operation: $operation, environment: $environment) {
            approvedAndVerified unattendedAndVerified notVerified runsNeeded suspendedBecause
        }
    } }";
    let variables = json!({ "operation": command.operation, "environment": command.environment });
    let mut catalog = api.call(query, variables).await?;
    let record = serde_json::from_value(catalog["trackRecord"].take()).map_err(ClientError::Unexpected)?;
    let mut operations = catalog["document"]["operations"].as_array().into_iter().flatten();
    let declared = operations.find(|operation| operation["name"] == command.operation);
    let description = declared.and_then(|operation| operation["description"].as_str()).map(str::to_owned);
    Ok(Background { description, record })
}

/// Gives the target's id if the approver typed it. It is never filled in for them.
async fn consent(arguments: &Arguments, command: &Command) -> Result<Option<String>> {
    let typed = match (&arguments.confirm, command.risk) {
        (Some(typed), _) => typed.clone(),
        (None, Risk::Destructive) if prompt::is_attended() => {
            prompt::line("This is destructive. Type the target's id to approve it:").await?
        }
        (None, Risk::Destructive) => {
            return Err(miette!(
                help = "run this in a terminal, or pass --confirm with the target's id",
                "the command is destructive, so its target's id must be typed"
            ));
        }
        (None, _) if arguments.yes => return Ok(None),
        (None, _) => return prompt::confirm("Approve it?").await.map(|()| None),
    };
    if command.target.as_ref() == Some(&typed) {
        Ok(Some(typed))
    } else {
        Err(miette!("{typed:?} is not the id of the command's target, so nothing was approved"))
    }
}
