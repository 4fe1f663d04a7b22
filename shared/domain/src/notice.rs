//! What a person is told, and the JSON that says it to both Slack and a program.
//!
//! Slack finds mentions, links and markup in `text` and in `mrkdwn`, and no escape stops all of
//! them. So those hold only Mnemose's words and an operation's declared name. What users wrote goes
//! into `plain_text`, and as it is into `data`, which Slack does not show.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    command::Command,
    id::{IncidentId, TenantId},
    lifecycle::State,
    source::Source,
};

const FORMAT: u32 = 1;
/// Escaping makes it up to five times as long, and Slack takes 2,000 characters in a field.
const SHOWN_CHARS: usize = 350;

#[derive(Debug, Clone, Copy)]
pub enum Topic<'a> {
    Approval(&'a Command),
    /// It did not end as those who asked for it or agreed to it expected.
    BadEnd(&'a Command),
    /// The command's run has suspended autonomy.
    Suspension(&'a Command),
    Countersignature(&'a str),
    DeadLetter(&'a str),
    Incident(IncidentId, &'a str),
    /// Holds the name of whoever asked for it.
    Test(&'a str),
}

#[derive(Debug, Clone, Copy)]
pub struct Notice<'a> {
    pub tenant: TenantId,
    pub topic: Topic<'a>,
    pub at: Timestamp,
}

impl Topic<'_> {
    pub fn needs_a_person(self, now: Timestamp) -> bool {
        match self {
            Self::Approval(Command { progress, gate, .. }) => {
                progress.state == State::AwaitingApproval && !gate.has_expired(now)
            }
            Self::BadEnd(command @ Command { request, progress, gate, terms, .. }) => match progress.state {
                // An audit that a server let down raises an alert of its own.
                State::Refused if request.audit && progress.lease.is_some() => false,
                State::Refused | State::Expired if is_scheduled(command) => true,
                State::Refused | State::Expired => {
                    gate.licence.is_some() || gate.approvals_needed(terms) == 0
                }
                state => state.is_bad_run() && gate.resolution.is_none(),
            },
            Self::Suspension(_)
            | Self::Countersignature(_)
            | Self::DeadLetter(_)
            | Self::Incident(..)
            | Self::Test(_) => true,
        }
    }
}

impl Notice<'_> {
    /// `console` is the console's origin.
    pub fn to_json(&self, console: &str) -> Value {
        let (kind, headline) = self.headline();
        let mut data = json!({ "tenantId": self.tenant });
        let page = match self.topic {
            Topic::Approval(command) | Topic::BadEnd(command) | Topic::Suspension(command) => {
                data["command"] = describe(command);
                format!("/commands/{}", command.id)
            }
            Topic::Countersignature(summary) => {
                data["summary"] = summary.into();
                "/approvals".into()
            }
            Topic::DeadLetter(summary) => {
                data["summary"] = summary.into();
                "/settings/dead-letters".into()
            }
            Topic::Incident(id, summary) => {
                (data["incidentId"], data["summary"]) = (json!(id), summary.into());
                format!("/incidents/{id}")
            }
            Topic::Test(name) => {
                data["summary"] = format!("{name} asked for this test").into();
                "/".into()
            }
        };
        let link = format!("{}{page}", console.trim_end_matches('/'));
        data["link"] = link.as_str().into();

        let labels = [
            ("Details", "/summary"),
            ("Target", "/command/target"),
            ("Environment", "/command/environment"),
            ("Risk", "/command/risk"),
            ("Requested by", "/command/requestedBy"),
            ("Reason", "/command/reason"),
            ("Cause", "/command/failure"),
        ];
        let field =
            |(label, path): (&str, &str)| Some(plain(&format!("{label}: {}", data.pointer(path)?.as_str()?)));
        let fields: Vec<_> = labels.into_iter().filter_map(field).collect();
        let button =
            json!({ "type": "mrkdwn", "verbatim": true, "text": format!("<{link}|Open in the console>") });
        json!({
            "format": FORMAT,
            "type": kind,
            "timestamp": self.at,
            "data": data,
            "text": format!("{headline}: {link}"),
            "mrkdwn": false,
            "unfurl_links": false,
            "blocks": [
                { "type": "section", "text": plain(&headline), "fields": fields },
                { "type": "section", "text": button },
            ],
        })
    }

    fn headline(&self) -> (&'static str, String) {
        let of = |command: &Command, words: &str| format!("{} {words}", command.request.operation);
        match self.topic {
            Topic::Approval(command) => ("approval.needed", of(command, "is waiting for approval")),
            Topic::BadEnd(command) => {
                let (kind, words) = match command.progress.state {
                    State::RolledBack => ("command.rolled_back", "did not verify, and was rolled back"),
                    State::Interrupted => {
                        ("command.interrupted", "was interrupted, and its outcome is unknown")
                    }
                    State::Refused if is_scheduled(command) => {
                        ("command.refused", "was scheduled, but refused")
                    }
                    State::Expired if is_scheduled(command) => {
                        ("command.expired", "was scheduled, but expired before it could run")
                    }
                    State::Refused => ("command.refused", "was approved, but then refused"),
                    State::Expired => ("command.expired", "was approved, but expired before it could run"),
                    _ => ("command.failed", "failed"),
                };
                (kind, of(command, words))
            }
            Topic::Suspension(command) => {
                ("autonomy.suspended", of(command, "will not run unattended until an approved run verifies"))
            }
            Topic::Countersignature(_) => {
                ("countersignature.needed", "A change to the rules is waiting for a second person".into())
            }
            Topic::DeadLetter(_) => ("message.dead", "One or more queue messages were given up".into()),
            Topic::Incident(..) => ("incident.needs_person", "An alert needs a person".into()),
            Topic::Test(_) => ("notification.test", "Mnemose can reach this webhook".into()),
        }
    }
}

fn is_scheduled(command: &Command) -> bool {
    matches!(command.request.source, Some(Source::Schedule { .. }))
}

/// The input is left out: a chat has more readers than the console.
fn describe(command: &Command) -> Value {
    let Command { request, terms, progress, .. } = command;
    json!({
        "id": command.id,
        "operation": request.operation,
        "state": progress.state,
        "risk": terms.risk,
        "target": terms.target.as_ref().map(|target| &target.id),
        "environment": terms.target.as_ref().map(|target| &target.environment),
        "requestedBy": command.requester.name,
        "reason": request.reason,
        "failure": progress.failure,
    })
}

/// One line, so that it cannot pass for another field.
fn plain(text: &str) -> Value {
    let mut shown = String::new();
    for (index, letter) in text.chars().take(SHOWN_CHARS + 1).enumerate() {
        match letter {
            _ if index == SHOWN_CHARS => shown.push('…'),
            '&' => shown += "&amp;",
            '<' => shown += "&lt;",
            '>' => shown += "&gt;",
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.push(' '),
            _ if letter.is_control() => shown.push(' '),
            _ => shown.push(letter),
        }
    }
    json!({ "type": "plain_text", "emoji": false, "text": shown })
}
