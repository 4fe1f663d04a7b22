//! What asked for a command, and the alert and evidence behind a remedy.

use console::Style;
use mnemose_domain::lifecycle::State;
use serde_json::{Map, Value};

use super::{evidence, look_of};
use crate::incident::{Alert, Finding, Sender, Source, SourceKind};
use crate::output::count;
use crate::output::sheet::Sheet;

/// How many lines of one read's answer are shown.
const ANSWER_LINES: usize = 15;

pub(super) fn add(sheet: &mut Sheet, source: &Source) {
    let name = |name: &Option<String>| format!("{:?}", name.as_deref().unwrap_or_default());
    let asker = match source.kind {
        SourceKind::Mcp => "an MCP client".to_owned(),
        SourceKind::Schedule => format!("the schedule {}", name(&source.schedule)),
        SourceKind::Evidence => "an incident, to gather evidence".to_owned(),
        SourceKind::Remedy if source.model.is_some() => {
            format!("the model {}, as a remedy", name(&source.model))
        }
        SourceKind::Remedy => format!("the rule {}, as a remedy", name(&source.rule)),
    };
    sheet.row("Asked for by", asker);
    sheet.optional("Incident", source.incident_id.as_ref());
    source.alert.iter().for_each(|alert| add_alert(sheet, alert));
    if source.evidence.is_empty() && !source.evidence_ids.is_empty() {
        sheet.rows("Read", &source.evidence_ids);
    } else if source.kind == SourceKind::Remedy {
        add_findings(sheet, &source.evidence);
    }
}

pub fn add_alert(sheet: &mut Sheet, alert: &Alert) {
    let sender = match alert.sender {
        Sender::Alertmanager => "Alertmanager",
        Sender::Grafana => "Grafana",
        Sender::HealthCheck => "a health check",
        Sender::Audit => "a drift audit",
    };
    let pair = |(name, value): (&String, &String)| format!("{name:?}: {value:?}");
    sheet.row("Alert", format_args!("{:?}, from {sender}", alert.name));
    sheet.rows("Labels", alert.labels.iter().filter(|(name, _)| *name != "alertname").map(pair));
    sheet.rows("Annotations", alert.annotations.iter().map(pair));
}

pub fn add_findings(sheet: &mut Sheet, findings: &[Finding]) {
    if findings.is_empty() {
        sheet.row("Read", "nothing: no evidence was gathered");
    }
    for Finding { id, state, operation, target, input, failure, evidence, unreadable } in findings {
        sheet.row("Read", step(operation, target.as_deref(), input));
        sheet.styled("", format_args!("{state} {id}"), &look_of(*state));
        sheet.optional("", failure.as_ref());
        if let Some(cause) = unreadable {
            sheet.styled("", format_args!("its answer cannot be read: {cause}"), &Style::new().yellow());
        } else if *state == State::Verified {
            sheet.abridged(
                ANSWER_LINES,
                |sheet| evidence::add_answer(sheet, &evidence["document"]),
                |lines| format!("… {} left out; see: mnemose show {id}", count(lines, "line")),
            );
        }
    }
}

pub fn step(operation: &str, target: Option<&str>, input: &Map<String, Value>) -> String {
    let target = target.map(|target| format!(" on {target}")).unwrap_or_default();
    let input =
        if input.is_empty() { String::new() } else { format!(" with {}", Value::from(input.clone())) };
    format!("{operation}{target}{input}")
}

/// The author comes first, since the text could claim another.
pub fn add_diagnosis(sheet: &mut Sheet, diagnosis: &str, model: Option<&str>) {
    match model {
        Some(model) => sheet.row("Diagnosis", format_args!("by the model {model:?}: {diagnosis:?}")),
        None => sheet.row("Diagnosis", format_args!("{diagnosis:?}")),
    }
}

pub fn add_caution(sheet: &mut Sheet) {
    let caution = "A model wrote the diagnosis, and the alert's text or the logs may have misled it. Judge by the evidence and the preview.";
    sheet.styled("Caution", caution, &Style::new().yellow().bold());
}
