//! Incidents, for people. Whoever can raise an alert wrote its text, so all of it is escaped.

use console::Style;
use jiff::Timestamp;
use mnemose_domain::incident::State;
use serde_json::json;

use super::command::{look_of, outcome, source};
use super::sheet::{Sheet, age, moment};
use super::{count, one_line, table};
use crate::gate::Command;
use crate::incident::{Finding, Incident};

/// How much of an alert's name, and of its labels, a list shows.
const CELL: usize = 60;

pub fn list(incidents: &[Incident], has_closed_ones: bool, now: Timestamp) -> String {
    if incidents.is_empty() {
        let none = "No incident is open. See closed ones with: mnemose incident list --all";
        return if has_closed_ones { "There have been no incidents." } else { none }.into();
    }
    let row = |incident: &Incident| {
        let labels = incident.alert.labels.iter().filter(|(name, _)| *name != "alertname");
        let labels: Vec<_> = labels.map(|(name, value)| format!("{name}={value}")).collect();
        json!({
            "id": one_line(&incident.id),
            "state": incident.state,
            "firing": if incident.firing { "yes" } else { "no" },
            "opened": age(incident.opened_at, now),
            "alert": cell(&incident.alert.name),
            "labels": cell(&labels.join(" ")),
        })
    };
    table::render(&incidents.iter().map(row).collect::<Vec<_>>(), "id state firing opened alert labels")
}

fn cell(text: &str) -> String {
    console::truncate_str(&one_line(text), CELL, "…").into_owned()
}

pub fn render(
    incident: &Incident,
    evidence: &[Finding],
    remedy: Option<&Command>,
    width: Option<usize>,
) -> String {
    let mut sheet = Sheet::new(width);
    sheet.row("Incident", &incident.id);
    source::add_alert(&mut sheet, &incident.alert);
    sheet.row("Opened at", moment(incident.opened_at));
    let repeats = count(incident.repeats, "repeat");
    sheet.row("Last seen at", format_args!("{}, with {repeats}", moment(incident.last_seen_at)));
    sheet.optional("Rule", incident.rule.as_ref());
    if !evidence.is_empty() {
        source::add_findings(&mut sheet, evidence);
    }
    if let Some(diagnosis) = &incident.diagnosis {
        source::add_diagnosis(&mut sheet, diagnosis, incident.model.as_deref());
        incident.model.iter().for_each(|_| source::add_caution(&mut sheet));
    }
    if let Some(Command { id, state, operation, target, input, failure, .. }) = remedy {
        sheet.row("Remedy", source::step(operation, target.as_deref(), input));
        sheet.styled("", format_args!("{state} {id}"), &look_of(*state));
        sheet.optional("", failure.as_ref());
    }
    let look = match incident.state {
        State::Closed => Style::new(),
        State::NeedsPerson => Style::new().red(),
        _ => Style::new().yellow(),
    };
    let alert = if incident.firing { "is firing" } else { "has cleared" };
    let state = json!(incident.state);
    sheet.styled(
        "State",
        format_args!("{}; the alert {alert}", state.as_str().unwrap_or_default()),
        &look.bold(),
    );
    sheet.optional("Cause", incident.cause.as_ref());
    sheet.optional("Cleared at", incident.cleared_at.map(moment));
    sheet.optional("Closed at", incident.closed_at.map(moment));
    format!("{sheet}{}", next_step(incident, remedy).map(|step| format!("\n{step}")).unwrap_or_default())
}

fn next_step(incident: &Incident, remedy: Option<&Command>) -> Option<String> {
    let until = incident.until.map(|time| format!(" until {}", moment(time))).unwrap_or_default();
    let of_remedy = remedy.and_then(outcome::next_step);
    Some(match incident.state {
        State::New => "The operator is about to take it up.".to_owned(),
        State::CoolingDown => {
            format!("This alert was answered a short while ago, so the operator waits{until}.")
        }
        State::Gathering => "The operator is gathering evidence.".to_owned(),
        State::Diagnosing => "The operator is asking the model.".to_owned(),
        State::Proposed => of_remedy.or_else(|| {
            Some(format!("See how the remedy ends with: mnemose show {}", one_line(&remedy?.id)))
        })?,
        State::Watching => {
            format!("The remedy verified. The alert has{until} to clear; after that, a person is told.")
        }
        State::NeedsPerson => format!(
            "{}The operator will do no more. Mend the fault, and this closes when the alert clears.\n\
             If its sender will never say so: mnemose incident clear {}",
            of_remedy.map(|step| step + "\n").unwrap_or_default(),
            one_line(&incident.id)
        ),
        State::Closed => return None,
    })
}
