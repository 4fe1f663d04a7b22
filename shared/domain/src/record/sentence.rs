//! One plain sentence for each receipt.

use serde::Deserialize;

use super::{
    acts,
    phrase::{one_line, quoted, saying, who},
};
use crate::{
    lifecycle::{State, Step},
    receipt::Receipt,
    source::Source,
    terms::Terms,
};

/// Stands in for the sentence of a receipt of an unknown format or kind.
pub const UNREADABLE: &str = "This release cannot read this receipt.";

/// What a request's receipt holds.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Asked {
    pub operation: String,
    pub reason: Option<String>,
    pub dry_run: bool,
    #[serde(default)]
    pub audit: bool,
    pub source: Option<Source>,
    pub terms: Terms,
}

pub(super) enum Subject {
    Request(Box<Asked>),
    Step(Box<Step>),
    Act,
}

impl Subject {
    /// Gives `None` if this release cannot read it.
    pub fn of(receipt: &Receipt) -> Option<Self> {
        match receipt.command_version {
            None => Some(Self::Act),
            Some(1) => Deserialize::deserialize(&receipt.step).ok().map(Self::Request),
            Some(_) => Deserialize::deserialize(&receipt.step).ok().map(Self::Step),
        }
    }
}

pub fn sentence(receipt: &Receipt) -> String {
    let who = who(receipt.actor.as_ref());
    let words = Subject::of(receipt).and_then(|subject| match subject {
        Subject::Request(asked) => Some(of_request(&who, &asked)),
        Subject::Step(step) => Some(of_step(&who, &step, receipt)),
        Subject::Act => acts::sentence(&who, &receipt.step),
    });
    let full_stop = |words: &str| if words.ends_with(".\"") { "" } else { "." };
    words.map_or_else(|| UNREADABLE.into(), |words| one_line(&words) + full_stop(&words))
}

fn of_request(who: &str, Asked { operation, reason, dry_run, audit, source, terms }: &Asked) -> String {
    let wish = match (audit, dry_run) {
        (true, _) => "for a drift audit of",
        (false, true) => "for a dry run of",
        (false, false) => "to run",
    };
    let target = terms.target.as_ref().map(|target| format!(" on {} in {}", target.id, target.environment));
    let reason = reason.as_deref().map_or_else(|| ", giving no reason".into(), |reason| saying(Some(reason)));
    let through = match source {
        None => String::new(),
        Some(Source::Mcp) => ", through an MCP client,".into(),
        Some(Source::Schedule { name }) => format!(", by the schedule {name},"),
        Some(Source::Evidence { incident }) => format!(", for evidence on the incident {incident},"),
        Some(Source::Remedy(grounding)) => {
            let model = grounding.model.as_ref().map(|model| format!("on the word of the model {model}"));
            let author = model
                .unwrap_or_else(|| format!("by the rule {}", grounding.rule.as_deref().unwrap_or_default()));
            format!(
                ", {author} and for the alert {} of the incident {},",
                quoted(&grounding.alert.name()),
                grounding.incident
            )
        }
    };
    format!("{who}{through} asked {wish} {operation}{}{reason}", target.unwrap_or_default())
}

fn of_step(who: &str, step: &Step, receipt: &Receipt) -> String {
    let state = receipt.state;
    let again =
        if state == Some(State::Approved) { "; it is idempotent, so it will be tried again" } else { "" };
    match step {
        Step::AdmitRead => "It only reads, so it needed no approval".into(),
        Step::Inspect { .. } => format!("{who} began its preview"),
        Step::Preview { .. } => "The dry run stopped after its preview".into(),
        Step::Hold { because, .. } => format!("It was held for a person, because {because}"),
        Step::License { licence, .. } => {
            format!("The policy {} licensed it to run with no person's approval", licence.policy)
        }
        Step::Follow { command } => format!("The approval of command {command} covered it"),
        Step::Refer { because } => {
            format!("Its licence lapsed and it was held for a person, because {because}")
        }
        Step::Approve(_) if state == Some(State::AwaitingApproval) => {
            format!("{who} approved it, and it needed another approval still")
        }
        Step::Approve(_) => format!("{who} approved it"),
        Step::Reject { reason } => format!("{who} rejected it{}", saying(reason.as_deref())),
        Step::Cancel { reason } => format!("{who} cancelled it{}", saying(reason.as_deref())),
        Step::Stop { reason, .. } => format!("{who} cancelled it while it ran{}", saying(reason.as_deref())),
        Step::Expire => "Its time at the gate ran out".into(),
        Step::Refuse { cause } => format!("It was refused: {cause}"),
        Step::Start { .. } if receipt.actor.is_some() => format!("{who} began an attempt to run it"),
        Step::Start { .. } => "An attempt to run it began".into(),
        Step::Withdraw { cause, .. } => format!("The attempt withdrew without acting: {cause}"),
        Step::Report { .. } => {
            "It ran and got the answer that it expected, which was not yet verified".into()
        }
        Step::Verify { .. } => "It was verified".into(),
        Step::Fail { cause, .. } => format!("The attempt failed: {cause}"),
        Step::StartRollback { cause, .. } => format!("It did not verify, so a rollback began: {cause}"),
        Step::RollBack { .. } => "It was rolled back".into(),
        Step::Interrupt { cause, .. } => format!("The attempt was interrupted: {cause}{again}"),
        Step::ExpireLease if state == Some(State::Refused) => "The preview fell silent".into(),
        Step::ExpireLease => format!("The attempt fell silent, so its outcome is unknown{again}"),
        Step::Abandon => "No runner moved it on, so Mnemose gave up on it".into(),
        Step::Restore => "It came back unfinished from a backup, so its outcome is unknown".into(),
        Step::Resolve(resolution) => {
            format!("{who} looked into it and freed its target{}", saying(resolution.reason.as_deref()))
        }
    }
}
