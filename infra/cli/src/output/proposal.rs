//! A change that waits for a second person.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::command::who;
use super::sheet::{Sheet, time_left};
use crate::gate::Actor;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    id: String,
    summary: String,
    details: Map<String, Value>,
    proposed_by: Actor,
    countersigned_by: Option<Actor>,
    expires_at: Timestamp,
}

pub fn render(proposal: &Proposal, now: Timestamp, width: Option<usize>) -> serde_json::Result<String> {
    let mut sheet = Sheet::new(width);
    sheet.row("Proposal", &proposal.id);
    sheet.row("Proposed by", who(&proposal.proposed_by));
    sheet.row("Change", &proposal.summary);
    sheet.rows("Details", proposal.details.iter().map(|(name, value)| format!("{name}: {value}")));
    sheet.optional("Countersigned", proposal.countersigned_by.as_ref().map(who));
    sheet.row("Time left", time_left(proposal.expires_at, now));
    Ok(sheet.to_string())
}
