use std::process::ExitCode;

use jiff::Timestamp;
use miette::Result;
use serde_json::json;

use crate::api::ClientArguments;
use crate::fleet;
use crate::output::{self, print, print_json};

pub async fn run(arguments: ClientArguments) -> Result<ExitCode> {
    let mut api = arguments.connect()?;
    let (servers, executors) = (fleet::servers(&mut api).await?, fleet::executors(&mut api).await?);
    if arguments.json {
        print_json(&json!({ "servers": servers, "executors": executors }));
    } else {
        print(output::servers::render(&servers, &executors, Timestamp::now()));
    }
    Ok(ExitCode::SUCCESS)
}
