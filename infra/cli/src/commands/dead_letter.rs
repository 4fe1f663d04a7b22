use miette::Result;
use serde_json::json;

use crate::api::Api;
use crate::output::table;

const FIELDS: &str = "recordedAt queue messageId subjectId replayable cause";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the queue messages that were given up, newest first
    List,
    /// Send again the command or event that a dead letter names
    Replay { queue: String, message_id: String },
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    let answer = match command {
        Command::List => api.list("deadLetters", FIELDS).await?.into(),
        Command::Replay { queue, message_id } => {
            let mutation = format!(
                "mutation($queue: String!, $id: String!) {{ replayDeadLetter(queue: $queue, messageId: $id) {{ {FIELDS} }} }}"
            );
            api.call(&mutation, json!({ "queue": queue, "id": message_id })).await?
        }
    };
    table::show(&answer, FIELDS, json);
    Ok(())
}
