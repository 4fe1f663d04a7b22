//! Where a command stands, in a few lines, and what to type next.

use mnemose_domain::lifecycle::State;

use super::{evidence, look_of, preview};
use crate::gate::{Command, Risk};
use crate::output::{count, one_line, sheet::Sheet};

pub fn render(command: &Command, width: Option<usize>) -> String {
    let mut sheet = Sheet::new(width);
    sheet.optional("Cause", command.failure.as_ref());
    match (command.state, &command.gate.preview) {
        (State::Previewed, Some(preview)) => preview::add(&mut sheet, preview),
        (State::AwaitingApproval, Some(preview)) if command.gate.approvals.is_empty() => {
            preview::add(&mut sheet, preview);
            sheet.optional("Held because", command.gate.held_because.as_ref());
        }
        (State::Verified, _) if command.risk == Risk::Read => {
            evidence::add_answer(&mut sheet, &command.evidence["document"]);
        }
        _ => {}
    }
    let look = || format!("See {} with: mnemose show {}", sight(command.state), one_line(&command.id));
    let needs_a_look = !command.state.is_final() || command.state.is_bad_run();
    let next = next_step(command).or_else(|| needs_a_look.then(look));
    let parts = [heading(command), sheet.to_string(), next.unwrap_or_default()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// For someone who is waiting.
pub fn progress(command: &Command) -> String {
    let next = next_step(command).map(|step| format!("\n{step}"));
    heading(command) + &next.unwrap_or_default()
}

pub fn next_step(command: &Command) -> Option<String> {
    let id = one_line(&command.id);
    Some(match (command.state, &command.blocked_by) {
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
