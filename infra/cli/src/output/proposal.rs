//! A change that waits for a second person.

use jiff::Timestamp;
use mnemose_catalog::diff::Change;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::sheet::{Sheet, time_left};
use super::{changes, command::who};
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
    let mut details = proposal.details.clone();
    let catalog: Option<Vec<Change>> = details.remove("changes").map(serde_json::from_value).transpose()?;

    let mut sheet = Sheet::new(width);
    sheet.row("Proposal", &proposal.id);
    sheet.row("Proposed by", who(&proposal.proposed_by));
    sheet.row("Change", &proposal.summary);
    sheet.rows("Details", details.iter().map(|(name, value)| format!("{name}: {value}")));
    sheet.optional("Countersigned", proposal.countersigned_by.as_ref().map(who));
    sheet.row("Time left", time_left(proposal.expires_at, now));
    let difference = catalog.map(|catalog| format!("\n\n{}", changes::render(&catalog)));
    Ok(format!("{sheet}{}", difference.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(summary: &str, details: &Value) -> String {
        console::set_colors_enabled(false);
        let proposal = json!({
            "id": "p1", "summary": summary, "details": details, "expiresAt": "2026-03-01T10:00:00Z",
            "proposedBy": { "name": "Ana", "role": "ADMIN", "person": "ana@example.com" },
        });
        render(&serde_json::from_value(proposal).unwrap(), "2026-03-01T09:00:00Z".parse().unwrap(), None)
            .unwrap()
    }

    #[test]
    fn a_change_of_membership_is_shown_whole() {
        let details = json!({ "name": "bot\nRole", "role": "agent" });
        insta::assert_snapshot!(shown("add bot as agent", &details), @r#"
        Proposal      p1
        Proposed by   admin "Ana", counted as ana@example.com
        Change        add bot as agent
        Details       name: "bot\nRole"
                      role: "agent"
        Time left     1h (until 2026-03-01 10:00:00 UTC)
        "#);
    }

    #[test]
    fn a_change_of_the_catalog_is_shown_as_apply_shows_it() {
        let changes = json!([{
            "kind": "Policy", "name": "careful", "before": { "approvers": 2 }, "after": { "approvers": 1 },
            "loosens": true, "warnings": [],
        }]);
        let text = shown("apply version 2 of the catalog", &json!({ "changes": changes }));
        assert!(text.contains("approvers: 2 → 1") && !text.contains("Details"), "{text}");
    }
}
