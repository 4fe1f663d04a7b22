//! All about one command. What its requester wrote comes first, so that however long that is, the
//! facts stay next to the question.

use console::Style;
use jiff::Timestamp;
use mnemose_domain::lifecycle::State;
use serde::Deserialize;

use super::{hosting, look_of, preview, source, who};
use crate::gate::{Command, Decision, Risk};
use crate::incident::SourceKind;
use crate::output::count;
use crate::output::sheet::{Sheet, moment, time_left};

/// What the catalog and history say of a command's operation.
pub struct Background {
    pub description: Option<String>,
    pub record: TrackRecord,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TrackRecord {
    pub approved_and_verified: usize,
    pub unattended_and_verified: usize,
    pub not_verified: usize,
    pub runs_needed: Option<usize>,
    pub suspended_because: Option<String>,
}

pub fn render(command: &Command, now: Timestamp, width: Option<usize>) -> String {
    let mut sheet = request(command, None, width);
    add_standing(&mut sheet, command, now);
    sheet.to_string()
}

pub fn for_approver(
    command: &Command,
    background: &Background,
    now: Timestamp,
    width: Option<usize>,
) -> String {
    let mut sheet = request(command, background.description.as_deref(), width);
    sheet.rows("Track record", track_record(&background.record));
    add_standing(&mut sheet, command, now);
    sheet.to_string()
}

fn request(command: &Command, description: Option<&str>, width: Option<usize>) -> Sheet {
    let mut sheet = Sheet::new(width);
    let manner = match (command.audit, command.dry_run) {
        (true, _) => " (drift audit)",
        (_, true) => " (dry run)",
        _ => "",
    };
    sheet.row("Command", format_args!("{}{manner}", command.id));
    sheet.row("Requested by", who(&command.requested_by));
    sheet.row("Requested at", moment(command.requested_at));
    command.source.iter().for_each(|asker| source::add(&mut sheet, asker));
    let remedy = command.source.as_ref().filter(|source| source.kind == SourceKind::Remedy);
    let model = remedy.and_then(|remedy| remedy.model.as_deref());
    match &command.reason {
        Some(diagnosis) if remedy.is_some() => source::add_diagnosis(&mut sheet, diagnosis, model),
        Some(reason) => sheet.row("Their reason", format_args!("{reason:?}")),
        None => sheet.row("Their reason", "none given"),
    }
    // The preview has the whole of such a record, and is easier to read.
    let is_previewed = |name: &str| name == "record" && hosting::declared_text(command).is_some();
    let input = command.input.iter().filter(|(name, _)| !is_previewed(name));
    sheet.rows("Input", input.map(|(name, value)| format!("{name:?}: {value}")));
    sheet.rows("Operation", std::iter::once(command.operation.as_str()).chain(description));
    sheet.optional("Target", command.target.as_ref());
    sheet.optional("Environment", command.environment.as_ref());
    match command.risk {
        Risk::Read => sheet.row("Risk", "read"),
        Risk::Mutating => sheet.row("Risk", "mutating"),
        Risk::Destructive => sheet.styled("Risk", "DESTRUCTIVE", &Style::new().red().bold()),
    }
    preview::add(&mut sheet, command);
    model.iter().for_each(|_| source::add_caution(&mut sheet));
    sheet
}

fn add_standing(sheet: &mut Sheet, command: &Command, now: Timestamp) {
    let gate = &command.gate;
    sheet.optional("Held because", gate.held_because.as_ref());
    sheet.rows("Approved by", gate.approvals.iter().map(decision));
    if let Some(licence) = &gate.licence {
        let history = count(licence.history.len(), "approved and verified run");
        sheet.row("Licensed by", format_args!("the policy {}, after {history}", licence.policy));
    }
    sheet.styled("State", command.state, &look_of(command.state));
    if command.state == State::AwaitingApproval {
        sheet.row("Still needs", count(gate.approvals_needed as usize, "approval"));
    }
    if let Some(execution) = &command.execution {
        sheet.optional(
            "Executor",
            execution.executor.as_deref().or(execution.no_executor_online.then_some("none is online")),
        );
        sheet.optional("Cancelled by", execution.cancelled_by.as_ref().map(who));
    }
    sheet.optional("Cause", command.failure.as_ref());
    sheet.optional("Finished at", command.finished_at.map(moment));
    sheet.optional("Resolved by", command.resolution.as_ref().map(decision));
    sheet.optional(
        "Blocked by",
        command.blocked_by.as_ref().map(|id| format!("{id}, which holds the target")),
    );
    if matches!(command.state, State::AwaitingApproval | State::Approved) {
        sheet.optional("Time left", gate.expires_at.map(|until| time_left(until, now)));
    }
}

fn decision(Decision { by, at, reason }: &Decision) -> String {
    let reason = reason.as_ref().map(|text| format!(": {text:?}")).unwrap_or_default();
    format!("{} at {}{reason}", who(by), moment(*at))
}

fn track_record(record: &TrackRecord) -> Vec<String> {
    let (approved, unattended) = (record.approved_and_verified, record.unattended_and_verified);
    let runs = match (approved + unattended, record.not_verified) {
        (0, 0) => "it has never run in this environment as it is declared now".to_owned(),
        (verified, others) => {
            format!("{} verified ({unattended} unattended), {others} not verified", count(verified, "run"))
        }
    };
    let autonomy = record.runs_needed.map(|needed| match &record.suspended_because {
        _ if approved + 1 == needed => "if this run verifies, later ones may run unattended".to_owned(),
        Some(cause) if approved >= needed => {
            format!("autonomy is suspended, because {cause}; if this run verifies, it resumes")
        }
        None if approved >= needed => {
            "it has earned autonomy; if this run verifies, ones like it may run unattended too".to_owned()
        }
        _ => format!("it may run unattended after {needed} approved and verified runs, and has {approved}"),
    });
    std::iter::once(runs).chain(autonomy).collect()
}
