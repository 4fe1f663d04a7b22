use std::io::Write;

use jiff::{Span, Timestamp, tz::TimeZone};
use miette::{IntoDiagnostic, Result, WrapErr, miette};
use serde_json::{Value, json};

use super::member::{self, Role};
use crate::api::Api;
use crate::output::{note, table};

const FIELDS: &str = "id name memberName role scope expiresAt revokedAt";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token, and print it this once
    Create {
        /// What it is for
        #[arg(long)]
        name: String,
        /// Make a new member with this role to hold it [default: it is your own]
        #[arg(long, value_enum, ignore_case = true, group = "holder")]
        role: Option<Role>,
        /// An existing agent or executor to hold it
        #[arg(long, group = "holder")]
        member: Option<String>,
        /// It can deliver alerts and do nothing else; for an agent, such as Alertmanager
        #[arg(long, requires = "holder")]
        alerts_only: bool,
        /// How long it lasts, such as 12h or 90d [default: for ever]
        #[arg(long, value_name = "SPAN")]
        expires_in: Option<Span>,
    },
    /// List your tokens, or as an admin all of the tenant's
    List,
    /// Stop a token at once
    Revoke { id: String },
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    let answer = match command {
        Command::Create { name, role, member, alerts_only, expires_in } => {
            let member_id = match member {
                Some(member) => Some(member::find(&mut api, &member).await?),
                None => None,
            };
            let input = json!({
                "name": name,
                "role": role,
                "memberId": member_id,
                "scope": if alerts_only { "ALERTS" } else { "FULL" },
                "expiresAt": expires_in.map(from_now).transpose()?,
            });
            let mutation = format!(
                "mutation($input: CreateTokenInput!) {{ createToken(input: $input) {{ {ISSUED} }} }}"
            );
            return show_issued(api.call(&mutation, json!({ "input": input })).await?, json);
        }
        Command::List => api.list("tokens", FIELDS).await?.into(),
        Command::Revoke { id } => {
            if id.trim().starts_with("mnm_") {
                return Err(miette!(
                    help = "`mnemose token list` shows the ids",
                    "give the token's id, not its text"
                ));
            }
            api.call(
                &format!("mutation($id: ID!) {{ revokeToken(id: $id) {{ {FIELDS} }} }}"),
                json!({ "id": id }),
            )
            .await?
        }
    };
    table::show(&answer, FIELDS, json);
    Ok(())
}

pub(super) const ISSUED: &str = "secret token { id name memberId role scope expiresAt }";

/// Stdout holds the token alone, so that a script can take it as it is.
pub(super) fn show_issued(mut issued: Value, json: bool) -> Result<()> {
    let mut record = issued["token"].take();
    record["token"] = issued["secret"].take();
    let text =
        if json { format!("{record:#}") } else { record["token"].as_str().unwrap_or_default().to_owned() };
    note(format_args!("Made the token {}. It is shown only now.", record["id"].as_str().unwrap_or_default()));
    writeln!(std::io::stdout(), "{text}")
        .into_diagnostic()
        .wrap_err("cannot print the token; revoke it and make another")
}

fn from_now(span: Span) -> Result<Timestamp> {
    Ok(Timestamp::now()
        .to_zoned_datetime(TimeZone::UTC)
        .checked_add(span)
        .into_diagnostic()
        .wrap_err("--expires-in is too far off")?
        .timestamp())
}
