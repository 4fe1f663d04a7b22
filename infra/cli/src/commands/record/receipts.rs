use jiff::Timestamp;
use miette::Result;
use serde_json::{Value, json};

use crate::api::ClientArguments;
use crate::commands::list::time;
use crate::output::{note, table};

const FIELDS: &str = "number at kind commandId actor { id name role person } summary body";
const COLUMNS: &str = "number at commandId summary";

#[derive(clap::Args)]
pub struct Search {
    /// Only those of this command
    #[arg(long, value_name = "ID")]
    command: Option<String>,
    /// Only those of this kind, such as approve or apply-catalog
    #[arg(long)]
    kind: Option<String>,
    /// Only those of this member, by id, name or email address
    #[arg(long)]
    actor: Option<String>,
    /// Only those at or after: 2h or 7d (ago), 2026-03-01 (UTC) or 2026-03-01T09:30:00+01:00
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
    /// Only those before, written as for --since
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Timestamp>,
    /// Only those that hold this text
    #[arg(long)]
    text: Option<String>,
    /// How many to show
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
}

#[derive(clap::Args)]
pub struct Change {
    /// What you did, in one line
    summary: String,
    /// What you did it to
    #[arg(long)]
    target: Option<String>,
    /// Why
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

pub async fn list(search: Search, client: &ClientArguments) -> Result<()> {
    let Search { command, kind, actor, since, until, text, limit } = search;
    let filter = json!({ "commandId": command, "kind": kind, "actor": actor, "since": since, "until": until, "text": text });
    let query = format!(
        "query($filter: ReceiptFilter, $first: Int!, $after: String) {{
           receipts(filter: $filter, first: $first, after: $after) {{
             nodes {{ {} }} pageInfo {{ hasNextPage endCursor }} }} }}",
        if client.json { FIELDS } else { COLUMNS }
    );
    let (mut api, limit) = (client.connect()?, limit as usize);
    let (mut receipts, mut after, mut has_more) = (Vec::new(), Value::Null, true);
    while has_more && receipts.len() < limit {
        let first = (limit - receipts.len()).min(100);
        let mut page = api.call(&query, json!({ "filter": filter, "first": first, "after": after })).await?;
        receipts.extend(page["nodes"].as_array_mut().into_iter().flat_map(std::mem::take));
        (has_more, after) = (page["pageInfo"]["hasNextPage"] == true, page["pageInfo"]["endCursor"].take());
    }
    table::show(&receipts.into(), COLUMNS, client.json);
    if has_more {
        note("There are older ones; raise --limit to see them.");
    }
    Ok(())
}

pub async fn file(Change { summary, target, reason }: Change, client: &ClientArguments) -> Result<()> {
    let mutation =
        format!("mutation($input: FileReceiptInput!) {{ fileReceipt(input: $input) {{ {FIELDS} }} }}");
    let input = json!({ "summary": summary, "target": target, "reason": reason });
    let receipt = client.connect()?.call(&mutation, json!({ "input": input })).await?;
    table::show(&receipt, "number at summary", client.json);
    Ok(())
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    #[test]
    fn a_search_takes_the_times_that_the_list_of_commands_takes() {
        let words = ["list", "--since", "2026-03-01", "--until", "2h"];
        let matches = Search::augment_args(Command::new("list")).try_get_matches_from(words).unwrap();
        let search = Search::from_arg_matches(&matches).unwrap();
        assert_eq!(search.since.unwrap().to_string(), "2026-03-01T00:00:00Z");
        assert!(search.until.unwrap() < Timestamp::now());
    }
}
