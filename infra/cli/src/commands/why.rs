use std::process::ExitCode;

use miette::Result;
use serde_json::json;

use crate::api::ClientArguments;
use crate::output::{inert, print, print_json};

#[derive(clap::Args)]
pub struct Arguments {
    /// The command's id
    id: String,
    #[command(flatten)]
    client: ClientArguments,
}

pub async fn run(Arguments { id, client }: Arguments) -> Result<ExitCode> {
    let mut api = client.connect()?;
    let story = api.call("query($id: ID!) { story(commandId: $id) }", json!({ "id": id })).await?;
    if client.json {
        let mut command =
            api.call("query($id: ID!) { command(id: $id) { id state } }", json!({ "id": id })).await?;
        command["story"] = story;
        print_json(&command);
    } else {
        for sentence in story.as_array().into_iter().flatten() {
            print(inert(sentence.as_str().unwrap_or_default()));
        }
    }
    Ok(ExitCode::SUCCESS)
}
