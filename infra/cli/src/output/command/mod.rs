//! A command, for people. All of it is pure: the time and the terminal's width are arguments.

pub mod details;
pub mod evidence;
mod hosting;
pub mod outcome;
mod playbook;
mod preview;
pub mod source;

#[cfg(test)]
mod tests;

use console::Style;
use mnemose_domain::lifecycle::State;

use crate::gate::Actor;

/// The role comes first, since the name is its holder's to choose.
pub fn who(Actor { name, role, person }: &Actor) -> String {
    let person = person.as_ref().filter(|person| *person != name);
    let person = person.map(|person| format!(", counted as {person}")).unwrap_or_default();
    format!("{} {name:?}{person}", role.to_lowercase())
}

/// Green is for VERIFIED alone.
pub fn look_of(state: State) -> Style {
    match state {
        State::Verified => Style::new().green().bold(),
        State::Previewed => Style::new().bold(),
        _ if state.is_final() => Style::new().red().bold(),
        _ => Style::new().yellow().bold(),
    }
}
