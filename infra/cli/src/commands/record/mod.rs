//! `mnemose record`.

mod export;
mod pin;
mod receipts;
mod remote;
mod verify;

use std::process::ExitCode;

use miette::Result;
use serde_json::json;

use self::{pin::Pin, remote::Standing};
use crate::api::ClientArguments;
use crate::output::{print, print_json};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    client: ClientArguments,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write the tenant's receipts and their checkpoints as JSON lines
    Export(export::Arguments),
    /// Check an export offline, or the install's record as it is now
    Verify(verify::Arguments),
    /// Print the public key that signs the install's checkpoints
    Key,
    /// List receipts, newest first
    List(receipts::Search),
    /// Put on record a change that you made by hand
    File(receipts::Change),
}

pub async fn run(Arguments { command, client }: Arguments) -> Result<ExitCode> {
    match command {
        Command::Export(arguments) => export::run(arguments, &client).await,
        Command::Verify(arguments) => verify::run(arguments, &client).await,
        Command::Key => key(&client).await,
        Command::List(search) => receipts::list(search, &client).await,
        Command::File(change) => receipts::file(change, &client).await,
    }
    .map(|()| ExitCode::SUCCESS)
}

async fn key(client: &ClientArguments) -> Result<()> {
    let standing = Standing::read(&mut client.connect()?).await?;
    let pin = Pin::meet(&standing)?;
    pin.require_key(standing.public_key)?;
    if client.json {
        let (key, tenant) = (pin.public_key, pin.tenant_id);
        let answer =
            json!({ "publicKey": key, "keyId": key.id(), "tenantId": tenant, "checkpoint": pin.checkpoint });
        print_json(&answer);
    } else {
        print(pin.public_key);
    }
    Ok(())
}
