use std::io::{self, IsTerminal, Read};

use miette::{IntoDiagnostic, Result, WrapErr, miette};
use serde_json::json;

use crate::api::Api;
use crate::output::table;
use crate::prompt;

const FIELDS: &str = "name origin setAt";
/// More than the API takes, so that it is the API that states the limit.
const MAX_READ_BYTES: u64 = 16 * 1024;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store a secret, read from a hidden prompt or from stdin
    Set {
        /// What the project calls it
        name: String,
        /// The only origin that it may be sent to, by name or URL [default: where the catalog sends it]
        #[arg(long)]
        origin: Option<String>,
        /// Taken only to be refused, since clap would repeat it in its own error.
        #[arg(hide = true)]
        value: Vec<String>,
    },
    /// List the secrets' names
    List,
    /// Remove a secret
    Remove { name: String },
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    let answer = match command {
        Command::List => api.list("secrets", FIELDS).await?.into(),
        Command::Set { name, value, .. } if !value.is_empty() || name.contains('=') => {
            return Err(miette!(
                help = "run `mnemose secret set NAME`, and type the value or pipe it in",
                "a secret's value is never an argument, which other users and the shell's history can see"
            ));
        }
        Command::Set { name, origin, .. } => {
            let mutation = format!(
                "mutation($name: String!, $value: String!, $origin: String) {{ setSecret(name: $name, value: $value, origin: $origin) {{ {FIELDS} }} }}"
            );
            api.call(&mutation, json!({ "name": name, "value": read_value()?, "origin": origin })).await?
        }
        Command::Remove { name } => {
            let mutation = format!("mutation($name: String!) {{ removeSecret(name: $name) {{ {FIELDS} }} }}");
            api.call(&mutation, json!({ "name": name })).await?
        }
    };
    table::show(&answer, FIELDS, json);
    Ok(())
}

fn read_value() -> Result<String> {
    if io::stdin().is_terminal() {
        return prompt::secret("The secret's value");
    }
    let text = io::read_to_string(io::stdin().take(MAX_READ_BYTES));
    let text = text.into_diagnostic().wrap_err("cannot read the secret from stdin")?;
    let text = text.trim_start_matches('\u{feff}');
    Ok(text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text).to_owned())
}
