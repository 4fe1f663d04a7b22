use std::process::ExitCode;

use jiff::Timestamp;
use miette::Result;
use serde_json::json;

use crate::api::ClientArguments;
use crate::gate::Command;
use crate::output::command::{details, evidence, outcome};
use crate::output::{error::describe, print, print_json, sheet, warn};

const EVIDENCE: &str = "query($id: ID!) { command(id: $id) {
    evidence { digest document }
    observations(first: 100) { nodes { phase late digest document } }
} }";

#[derive(clap::Args)]
pub struct Arguments {
    /// The command's id
    id: String,
    #[command(flatten)]
    client: ClientArguments,
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut api = arguments.client.connect()?;
    let mut command = Command::find(&mut api, &arguments.id).await?;
    let width = sheet::stdout_width();
    match command.clone().with_forecast(&mut api).await {
        Ok(whole) => command = whole,
        Err(error) => warn(&describe(&error)),
    }
    if let Err(error) = command.gather_findings(&mut api).await {
        warn(&describe(&error));
    }
    // This comes first, so that evidence which cannot be read does not hide the command.
    if !arguments.client.json {
        print(details::render(&command, Timestamp::now(), width));
    }
    let mut seen = api.call(EVIDENCE, json!({ "id": command.id })).await?;
    let observations = seen["observations"]["nodes"].take();
    if arguments.client.json {
        command.evidence = seen["evidence"].take();
        let mut document = json!(command);
        document["observations"] = observations;
        print_json(&document);
    } else {
        let forecast =
            command.gate.preview.as_ref().and_then(|preview| Some(&preview.forecast.as_ref()?.document));
        for observation in observations.as_array().into_iter().flatten() {
            print(evidence::render(observation, forecast, width));
        }
        outcome::next_step(&command).into_iter().for_each(print);
    }
    Ok(ExitCode::SUCCESS)
}
