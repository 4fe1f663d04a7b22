use std::num::NonZeroUsize;

use jiff::Timestamp;
use miette::Result;
use mnemose_client::ClientError;
use serde_json::{Value, json};

use crate::api::Api;
use crate::gate;
use crate::incident::{FIELDS, Finding, Incident};
use crate::output::{self, note, print, print_json, sheet};

const PAGE: usize = 100;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the open incidents, newest first
    List {
        /// Closed ones too
        #[arg(long)]
        all: bool,
        /// How many to list
        #[arg(long, value_name = "COUNT", default_value = "50")]
        limit: NonZeroUsize,
    },
    /// Show an incident's alert, evidence, diagnosis and remedy
    Show {
        /// The incident's id
        id: String,
    },
    /// Say that an alert has cleared, where its sender will never say so
    Clear {
        /// The incident's id
        id: String,
        /// Why, for the record
        #[arg(long)]
        reason: Option<String>,
    },
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    let found = match command {
        Command::List { all, limit } => return list(&mut api, all, limit.get(), json).await,
        Command::Show { id } => {
            let query = format!("query($id: ID!) {{ incident(id: $id) {{ {FIELDS} }} }}");
            api.call(&query, json!({ "id": id })).await?
        }
        Command::Clear { id, reason } => {
            let mutation = format!(
                "mutation($id: ID!, $reason: String) {{ clearIncident(id: $id, reason: $reason) {{ {FIELDS} }} }}"
            );
            api.call(&mutation, json!({ "id": id, "reason": reason })).await?
        }
    };
    show(&mut api, &serde_json::from_value(found).map_err(ClientError::Unexpected)?, json).await
}

async fn list(api: &mut Api, all: bool, limit: usize, as_json: bool) -> Result<()> {
    let query = format!(
        "query($open: Boolean, $first: Int!, $after: String) {{
            incidents(open: $open, first: $first, after: $after) {{
                nodes {{ {FIELDS} }} pageInfo {{ hasNextPage endCursor }}
            }}
        }}"
    );
    let (mut incidents, mut after, mut has_more) = (Vec::<Incident>::new(), Value::Null, true);
    while has_more && incidents.len() < limit {
        let first = PAGE.min(limit - incidents.len());
        let variables = json!({ "open": (!all).then_some(true), "first": first, "after": after });
        let mut page = api.call(&query, variables).await?;
        incidents.append(&mut serde_json::from_value(page["nodes"].take()).map_err(ClientError::Unexpected)?);
        (has_more, after) = (page["pageInfo"]["hasNextPage"] == true, page["pageInfo"]["endCursor"].take());
    }
    if as_json {
        print_json(&json!(incidents));
    } else {
        print(output::incident::list(&incidents, all, Timestamp::now()));
    }
    if has_more {
        note("There are older ones too; raise --limit to see them.");
    }
    Ok(())
}

async fn show(api: &mut Api, incident: &Incident, as_json: bool) -> Result<()> {
    let evidence = Finding::find_all(api, &incident.evidence_ids).await?;
    let remedy = match &incident.remedy_id {
        Some(id) => Some(gate::Command::find(api, id).await?),
        None => None,
    };
    if as_json {
        let mut document = json!(incident);
        (document["evidence"], document["remedy"]) = (json!(evidence), json!(remedy));
        print_json(&document);
    } else {
        print(output::incident::render(incident, &evidence, remedy.as_ref(), sheet::stdout_width()));
    }
    Ok(())
}
