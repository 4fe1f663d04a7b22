use miette::{Result, bail};
use serde_json::json;

use crate::api::Api;
use crate::output::{count, inert, print, print_json, table};

const FIELDS: &str = "name delivered failure";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the secret with which a receiver checks the tenant's notifications
    Key,
    /// Post a test to each of the applied catalog's notifications
    Test,
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    match command {
        Command::Key => {
            let key = api.call("{ notificationKey }", json!({})).await?;
            if json {
                print_json(&json!({ "key": key }));
            } else {
                print(inert(key.as_str().unwrap_or_default()));
            }
            Ok(())
        }
        Command::Test => test(api, json).await,
    }
}

async fn test(mut api: Api, json: bool) -> Result<()> {
    let answer = api.call(&format!("mutation {{ testNotifications {{ {FIELDS} }} }}"), json!({})).await?;
    let tests = answer.as_array().map_or(&[][..], Vec::as_slice);
    if tests.is_empty() {
        bail!(
            help = "declare one in the project's notifications/ folder, then run `mnemose apply`",
            "the applied catalog has no notification"
        );
    }
    table::show(&answer, FIELDS, json);
    match tests.iter().filter(|test| test["delivered"] != true).count() {
        0 => Ok(()),
        failed => bail!("the test did not reach {}", count(failed, "receiver")),
    }
}
