//! Where a command stands, in a few lines, and what to type next.

use mnemose_domain::lifecycle::State;

use super::{evidence, look_of, preview};
use crate::gate::{Command, Risk};
use crate::output::{
    count, one_line,
    sheet::{Sheet, stdout_width},
};

pub fn render(command: &Command, width: Option<usize>) -> String {
    let mut sheet = Sheet::new(width);
    sheet.optional("Cause", command.failure.as_ref());
    if shows_preview(command) {
        preview::add(&mut sheet, command);
        sheet.optional(
            "Held because",
            command.gate.held_because.as_ref().filter(|_| !command.state.is_final()),
        );
    } else if command.state == State::Verified && command.risk == Risk::Read {
        evidence::add_answer(&mut sheet, &command.evidence["document"]);
    }
    let look = || format!("See {} with: mnemose show {}", sight(command.state), one_line(&command.id));
    let needs_a_look = !command.state.is_final() || command.state.is_bad_run();
    let next = next_step(command).or_else(|| needs_a_look.then(look));
    let parts = [heading(command), sheet.to_string(), next.unwrap_or_default()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

pub fn shows_preview(command: &Command) -> bool {
    let is_fresh = command.state == State::AwaitingApproval && command.gate.approvals.is_empty();
    command.gate.preview.is_some() && (is_fresh || command.state == State::Previewed)
}

/// For someone who is waiting.
pub fn progress(command: &Command) -> String {
    let next = next_step(command).map(|step| format!("\n{step}"));
    heading(command) + &next.unwrap_or_default()
}

/// For someone who has been shown what it would do.
pub fn briefly(command: &Command) -> String {
    let mut command = command.clone();
    command.gate.preview = None;
    render(&command, stdout_width())
}

pub fn next_step(command: &Command) -> Option<String> {
    let id = one_line(&command.id);
    let is_cancelled = command.execution.as_ref().is_some_and(|execution| execution.cancelled_by.is_some());
    Some(match (command.state, &command.blocked_by) {
        (State::Requested | State::Approved, None) if command.lacks_an_executor() => {
            "No executor is online, so it waits. Start one with: mnemose executor".to_owned()
        }
        (State::Running | State::Verifying, _) if is_cancelled => format!(
            "Its executor is told to stop the playbook, and nothing is rolled back. Unless it finishes first, it ends INTERRUPTED: check its servers, then free them with: mnemose resolve {id}"
        ),
        (State::AwaitingApproval, _) => {
            let more = if command.gate.approvals.is_empty() { "approval" } else { "more approval" };
            let needed = count(command.gate.approvals_needed as usize, more);
            format!("Nothing has changed yet: it awaits {needed}. An approver types: mnemose approve {id}")
        }
        (State::Approved, Some(holder)) => {
            format!("It waits for the command that holds its target: mnemose show {}", one_line(holder))
        }
        (State::Interrupted, _) if command.resolution.is_some() => {
            "It is resolved, so it no longer holds its target.".to_owned()
        }
        (State::Interrupted, _) if command.risk != Risk::Read => {
            format!(
                "It may or may not have taken effect. Check its target, then free that with: mnemose resolve {id}"
            )
        }
        (State::Previewed, _) => "This was a dry run, so nothing was changed.".to_owned(),
        _ => return None,
    })
}

fn sight(state: State) -> &'static str {
    if state.is_final() { "the evidence" } else { "how it ends" }
}

fn heading(Command { state, operation, id, .. }: &Command) -> String {
    format!("{} {}", look_of(*state).apply_to(state), one_line(&format!("{operation} {id}")))
}
