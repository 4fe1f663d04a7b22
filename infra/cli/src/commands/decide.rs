//! `reject`, `cancel` and `resolve`. None of them lets the command itself run, so they ask only where
//! there is someone to ask.

use std::process::ExitCode;

use jiff::Timestamp;
use miette::Result;
use mnemose_domain::lifecycle::State;
use serde_json::json;

use crate::api::ClientArguments;
use crate::gate::{Command, FIELDS, Risk};
use crate::output::{command::details, note, sheet};
use crate::prompt;

#[derive(Clone, Copy)]
pub enum Decision {
    Reject,
    Cancel,
    Resolve,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The command's id
    id: String,
    /// Why, or what you found; it goes into the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Do not ask
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    client: ClientArguments,
}

pub async fn run(arguments: Arguments, decision: Decision) -> Result<ExitCode> {
    let (field, question) = match decision {
        Decision::Reject => ("rejectCommand", "Reject it?"),
        Decision::Cancel => ("cancelCommand", "Cancel it?"),
        Decision::Resolve => {
            ("resolveCommand", "Have you checked its target, and may other commands change it?")
        }
    };
    let mut api = arguments.client.connect()?;
    if !arguments.yes && prompt::is_attended() {
        let command = Command::find(&mut api, &arguments.id).await?;
        note(details::render(&command, Timestamp::now(), sheet::stderr_width()));
        let is_under_way = matches!(command.state, State::Running | State::Verifying);
        if matches!(decision, Decision::Cancel)
            && is_under_way
            && command.execution.is_some()
            && command.risk != Risk::Read
        {
            note("Its playbook is running. Cancelling stops it midway, and undoes nothing.");
        }
        prompt::confirm(question).await?;
    }
    let mutation =
        format!("mutation($id: ID!, $reason: String) {{ {field}(id: $id, reason: $reason) {{ {FIELDS} }} }}");
    let variables = json!({ "id": arguments.id, "reason": arguments.reason });
    Command::call(&mut api, &mutation, variables).await?.report(arguments.client.json);
    Ok(ExitCode::SUCCESS)
}
