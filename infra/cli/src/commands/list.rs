use std::num::NonZeroUsize;
use std::process::ExitCode;

use jiff::{Span, Timestamp, civil::Date, tz::TimeZone};
use miette::Result;
use mnemose_domain::lifecycle::State;
use serde_json::{Value, json};

use crate::api::ClientArguments;
use crate::output::{note, table};

const QUERY: &str = "query($filter: CommandFilter, $first: Int!, $after: String) {
    commands(filter: $filter, first: $first, after: $after) {
        nodes {
            id state operation risk target environment reason requestedBy { name role person }
            requestedAt finishedAt failure blockedBy
        }
        pageInfo { hasNextPage endCursor }
    }
}";
const COLUMNS: &str = "id state operation target requestedBy requestedAt";
const PAGE: usize = 100;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only this operation
    #[arg(long)]
    operation: Option<String>,
    /// Only this target
    #[arg(long)]
    target: Option<String>,
    /// Only what this member requested or approved: their id, name or email address
    #[arg(long)]
    actor: Option<String>,
    /// Only these states, such as awaiting-approval or failed,interrupted
    #[arg(long, value_delimiter = ',', value_parser = state)]
    state: Vec<State>,
    /// Requested at or after: 2h or 7d (ago), 2026-03-01 (UTC) or 2026-03-01T09:30:00+01:00
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
    /// Requested before, written as for --since
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Timestamp>,
    /// How many to list, newest first
    #[arg(long, value_name = "COUNT", default_value = "50")]
    limit: NonZeroUsize,
    #[command(flatten)]
    client: ClientArguments,
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { operation, target, actor, state, since, until, limit, client } = arguments;
    let filter = json!({
        "operation": operation,
        "target": target,
        "actor": actor,
        "states": state,
        "since": since,
        "until": until,
    });
    let mut api = client.connect()?;
    let (mut commands, mut after, mut has_more) = (Vec::new(), Value::Null, true);
    while has_more && commands.len() < limit.get() {
        let first = PAGE.min(limit.get() - commands.len());
        let mut page = api.call(QUERY, json!({ "filter": filter, "first": first, "after": after })).await?;
        commands.extend(page["nodes"].as_array_mut().into_iter().flat_map(std::mem::take));
        (has_more, after) = (page["pageInfo"]["hasNextPage"] == true, page["pageInfo"]["endCursor"].take());
    }
    if !client.json {
        commands
            .iter_mut()
            .for_each(|command| command["requestedBy"] = command["requestedBy"]["name"].take());
    }
    table::show(&commands.into(), COLUMNS, client.json);
    if has_more {
        note("There are older ones too; raise --limit to see them.");
    }
    Ok(ExitCode::SUCCESS)
}

fn state(text: &str) -> Result<State, serde_json::Error> {
    serde_json::from_value(text.trim().to_uppercase().replace('-', "_").into())
}

pub(super) fn time(text: &str) -> Result<Timestamp, &'static str> {
    time_at(text, Timestamp::now()).ok_or("write it like 2h, 7d, 2026-03-01 or 2026-03-01T09:30:00+01:00")
}

/// A time of day with no offset is refused, since it could be taken for UTC or for local time.
fn time_at(text: &str, now: Timestamp) -> Option<Timestamp> {
    let day = || Some(Date::strptime("%F", text).ok()?.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp());
    let ago = || {
        Some(
            now.to_zoned_datetime(TimeZone::UTC)
                .checked_sub(text.parse::<Span>().ok()?.abs())
                .ok()?
                .timestamp(),
        )
    };
    text.parse().ok().or_else(day).or_else(ago)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_an_instant_a_day_or_a_while_ago() {
        let read = |text| time_at(text, "2026-03-10T12:00:00Z".parse().unwrap()).map(|time| time.to_string());
        assert_eq!(read("2026-03-01T09:30:00+01:00").unwrap(), "2026-03-01T08:30:00Z");
        assert_eq!(read("2026-03-01").unwrap(), "2026-03-01T00:00:00Z");
        assert_eq!(read("90m").unwrap(), "2026-03-10T10:30:00Z");
        assert_eq!(read("7d ago").unwrap(), "2026-03-03T12:00:00Z");
        assert_eq!([read("2026-03-01T09:30"), read("7"), read("")], [None, None, None]);
    }

    #[test]
    fn a_state_is_read_in_any_case_and_a_wrong_one_is_told_the_choices() {
        assert_eq!(state("awaiting-approval").unwrap(), State::AwaitingApproval);
        assert!(state("done").unwrap_err().to_string().contains("`VERIFIED`"));
    }
}
