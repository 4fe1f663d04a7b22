use std::process::ExitCode;

use jiff::Timestamp;
use miette::Result;
use mnemose_client::ClientError;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::ClientArguments;
use crate::output::triggers::{self, Triggers};
use crate::output::{print, print_json};

const QUERY: &str = "{
    schedules { name cron timeZone operation audit nextAt lastCommandId skippedBecause }
    healthChecks { name url checkedAt failures cause }
}";

pub async fn run(arguments: ClientArguments) -> Result<ExitCode> {
    let mut answer: Value = arguments.connect()?.client.graphql(QUERY, json!({})).await?;
    let (found, now) = (Triggers::deserialize(&answer).map_err(ClientError::Unexpected)?, Timestamp::now());
    if arguments.json {
        for (index, check) in found.health_checks.iter().enumerate() {
            answer["healthChecks"][index]["status"] = json!(check.status(now));
        }
        print_json(&answer);
    } else {
        print(triggers::render(&found, now));
    }
    Ok(ExitCode::SUCCESS)
}
