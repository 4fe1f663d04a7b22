//! Shows a playbook's log while it runs. The API has only the end of a running one's, so what comes
//! after the last look is taken from its evidence.

use std::collections::BTreeMap;

use console::style;
use mnemose_domain::lifecycle::State;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::Api;
use crate::gate::Command;
use crate::output::{note, one_line};

const EVIDENCE: &str =
    "query($id: ID!) { command(id: $id) { observations(first: 100) { nodes { phase document } } } }";
const GAP: &str = "(some of the log is left out here)";

#[derive(Clone, Deserialize)]
pub struct Tail {
    phase: String,
    text: String,
    offset: usize,
}

pub struct LiveLog {
    /// The command's state and its running phase, at the last look.
    last: (State, Option<String>),
    phases: BTreeMap<String, Shown>,
}

#[derive(Default)]
struct Shown {
    bytes: usize,
    /// The text that was shown last, which ends at `bytes`.
    end: String,
    is_over: bool,
}

impl LiveLog {
    /// Whoever comes after the preview has seen that.
    pub fn from(state: State) -> Self {
        let preview = Shown { is_over: state != State::Requested, ..Shown::default() };
        Self { last: (state, None), phases: [("PREVIEW".into(), preview)].into() }
    }

    pub async fn show(&mut self, api: &Api, command: &Command) {
        let tail = command.execution.as_ref().and_then(|execution| execution.log.as_ref());
        let now = (command.state, tail.map(|tail| tail.phase.clone()));
        if now != self.last {
            self.last = now;
            // The outcome does not depend on the log, and `show` has it too.
            let found: Value =
                api.client.graphql(EVIDENCE, json!({ "id": command.id })).await.unwrap_or_default();
            for seen in found["command"]["observations"]["nodes"].as_array().into_iter().flatten() {
                if let Some((phase, log)) =
                    seen["phase"].as_str().zip(seen["document"]["report"]["log"].as_str())
                {
                    write(&self.phases.entry(phase.into()).or_default().finish(log));
                }
            }
        }
        if let Some(tail) = tail {
            write(&self.phases.entry(tail.phase.clone()).or_default().advance(tail));
        }
    }
}

impl Shown {
    /// The whole lines that are new.
    fn advance(&mut self, Tail { text, offset, .. }: &Tail) -> String {
        let start = self.bytes.saturating_sub(*offset);
        let new =
            text.get(start..).filter(|_| !self.is_over).and_then(|rest| Some(&rest[..=rest.rfind('\n')?]));
        let Some(new) = new else { return String::new() };
        let shown = if *offset > self.bytes { format!("{GAP}\n{new}") } else { new.into() };
        (self.bytes, self.end) = (offset + start + new.len(), new.into());
        shown
    }

    /// A very long log has lost its middle, and offsets mean nothing after that.
    fn finish(&mut self, log: &str) -> String {
        if std::mem::replace(&mut self.is_over, true) {
            return String::new();
        }
        let aligned = log.split_at_checked(self.bytes).filter(|(seen, _)| seen.ends_with(&self.end));
        aligned.or_else(|| log.rsplit_once(&self.end)).map_or(GAP, |(_, rest)| rest).into()
    }
}

fn write(text: &str) {
    for line in text.lines() {
        note(format_args!("  {} {}", style("│").dim().for_stderr(), one_line(line)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tail(text: &str, offset: usize) -> Tail {
        Tail { phase: "RUN".into(), text: text.into(), offset }
    }

    #[test]
    fn each_line_is_shown_once_and_whole() {
        let mut shown = Shown::default();
        assert_eq!(shown.advance(&tail("één\ntw", 0)), "één\n");
        assert_eq!(shown.advance(&tail("één\ntw", 0)), "");
        assert_eq!(shown.advance(&tail("n\ntwo\nthree\n", 4)), "two\nthree\n");
        assert_eq!(shown.finish("één\ntwo\nthree\nrecap"), "recap");
        assert_eq!((shown.finish("again"), shown.advance(&tail("late\n", 16))), Default::default());
    }

    #[test]
    fn what_was_missed_is_owned_up_to() {
        let mut shown = Shown::default();
        assert_eq!(shown.advance(&tail("far\n", 900)), format!("{GAP}\nfar\n"));
        assert_eq!(shown.finish("start\n(cut)\nfar\nrecap\n"), "recap\n");
        let mut shown = Shown::default();
        shown.advance(&tail("far\n", 900));
        assert_eq!(shown.finish("start\n(cut)\nrecap\n"), GAP);
    }

    #[test]
    fn a_playbook_that_ends_between_two_looks_is_shown_from_its_evidence() {
        assert_eq!(Shown::default().finish("all\nof it\n"), "all\nof it\n");
    }
}
