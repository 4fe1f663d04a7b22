//! A command's story, told from its receipts and their evidence and from nothing else.

use serde::Deserialize;
use serde_json::Value;

use super::{
    UNREADABLE,
    phrase::{listed, one_line, quoted, shown, time, values},
    sentence,
    sentence::{Asked, Subject},
};
use crate::{
    autonomy::Licence,
    evidence::{BrokenEvidence, Evidence},
    gate::{Forecast, Preview},
    lifecycle::{State, Step},
    playbook::{Report, TaskResult},
    receipt::Receipt,
    terms::Risk,
};

pub struct Chapter {
    /// `None` if this release cannot read it.
    pub receipt: Option<Receipt>,
    pub evidence: Option<Result<Evidence, BrokenEvidence>>,
}

/// The sentences for one command's receipts, oldest first. The last says where it stands.
pub fn story(chapters: &[Chapter]) -> Vec<String> {
    let (mut lines, mut latest) = (Vec::new(), None);
    for Chapter { receipt, evidence } in chapters {
        let Some(receipt) = receipt else {
            lines.push(UNREADABLE.into());
            latest = None;
            continue;
        };
        let seen = evidence.iter().flat_map(observations);
        let told = match &receipt.actor {
            Some(_) => format!("At {}, {}", time(receipt.at), sentence(receipt)),
            None => sentence(receipt),
        };
        match Subject::of(receipt) {
            Some(Subject::Request(asked)) => lines.extend([told, terms(&asked)]),
            Some(Subject::Step(step)) => {
                lines.extend(seen);
                match &*step {
                    Step::Preview { preview } | Step::Hold { preview, .. } => {
                        lines.extend(previewed(preview).chain([told]));
                    }
                    Step::License { preview, licence } => {
                        lines.extend(previewed(preview).chain([told, earned(licence)]));
                    }
                    Step::AdmitRead => {
                        lines.push("It only reads, so it needed no preview and no approval.".into())
                    }
                    _ => lines.push(told),
                }
            }
            Some(Subject::Act) | None => lines.extend([told].into_iter().chain(seen)),
        }
        latest = receipt.state.map(|state| (state, receipt.failure.as_deref())).or(latest);
    }
    lines.push(latest.map_or_else(|| "Where it stands is unknown.".into(), conclusion));
    lines.iter().map(|line| one_line(line)).collect()
}

fn terms(Asked { terms, .. }: &Asked) -> String {
    let risk = match terms.risk {
        Risk::Read => "only reading",
        Risk::Mutating => "mutating",
        Risk::Destructive => "destructive",
    };
    let input = if terms.input.is_empty() { "empty".into() } else { values(&terms.input) };
    let scope = terms.repository.as_ref().map(|digest| {
        format!(" It was for {}, with the repository at {digest}.", listed(terms.servers().iter().cloned()))
    });
    format!("The operation was declared as {risk}, and its input was {input}.{}", scope.unwrap_or_default())
}

fn previewed(Preview { before, after, request, forecast }: &Preview) -> impl Iterator<Item = String> {
    let found = match (before, forecast) {
        (_, Some(Forecast { changed, unpredicted, complete, .. })) => format!(
            "Of the tasks, check mode foresaw a change in {changed} and could not predict {unpredicted}{}.",
            if *complete { "" } else { ", and it stopped before the end" }
        ),
        (None, _) => "There was no preview, as the operation has no way to look beforehand.".into(),
        (Some(before), _) if before.is_empty() => "The preview named no values to show.".into(),
        (Some(before), _) => format!("The preview showed {}.", values(before)),
    };
    let expected = (!after.is_empty()).then(|| format!("The run was expected to leave {}.", values(after)));
    let request = request.as_ref().map(|request| format!("Its request would be {}.", http_request(request)));
    [found].into_iter().chain(expected).chain(request)
}

fn earned(Licence { history, precedent, .. }: &Licence) -> String {
    let history = listed(history.iter().map(ToString::to_string));
    format!(
        "It was earned by these approved and verified commands: {history}; its precedent was {precedent}."
    )
}

/// What one evidence document says was sent and seen.
fn observations(evidence: &Result<Evidence, BrokenEvidence>) -> Vec<String> {
    let document: Value = match evidence {
        Ok(evidence) => serde_json::from_slice(&evidence.document).unwrap_or_default(),
        Err(broken) => return vec![format!("What was seen here cannot be shown: {broken}.")],
    };
    let looker = match document["phase"].as_str() {
        Some("verify") => "The verification",
        Some("run") => "The attempt",
        _ => "The preview",
    };
    let exchanges = document["exchanges"].as_array().into_iter().flatten().map(exchange);
    let found = document.get("found").map(|found| format!("{looker} found {}.", shown(found)));
    let set = document.get("set").map(|set| format!("The run set {}.", shown(set)));
    exchanges.chain(found).chain(set).chain(played(&document)).collect()
}

fn played(document: &Value) -> Option<String> {
    let report = Report::deserialize(document.get("report")?).ok()?;
    let is_check = document["checkMode"] == true;
    let outcomes = report.servers.iter().map(|(name, server)| {
        let changed = server.tasks.iter().filter(|task| task.result == TaskResult::Changed);
        let tasks = || listed(changed.collect::<Vec<_>>().iter().map(|task| quoted(&task.name)));
        match server.failure() {
            Some(failure) => format!("{name} {failure}"),
            None if server.changed == 0 => format!("{name} had nothing to change"),
            None => format!("{name} {} at {}", if is_check { "would change" } else { "changed" }, tasks()),
        }
    });
    let [executor, playbook] =
        ["executor", "playbook"].map(|field| document[field].as_str().unwrap_or_default());
    let mode = if is_check { " in check mode" } else { "" };
    (!report.servers.is_empty()).then(|| format!("{executor} ran {playbook}{mode}: {}.", listed(outcomes)))
}

fn exchange(exchange: &Value) -> String {
    let answer = match exchange.get("reply") {
        Some(reply) => match reply.get("json").or(reply.get("text").filter(|text| *text != "")) {
            Some(body) => format!("{} with {}", reply["status"], shown(body)),
            None => reply["status"].to_string(),
        },
        None => format!("no reply: {}", shown(&exchange["error"])),
    };
    let purpose = exchange["for"].as_str().unwrap_or_default();
    format!("For {purpose}, Mnemose sent {} and got {answer}.", http_request(&exchange["request"]))
}

fn http_request(request: &Value) -> String {
    let [method, url] = ["method", "url"].map(|field| request[field].as_str().unwrap_or_default());
    let body = request.get("json").map(|body| format!(" with {}", shown(body)));
    format!("{method} {url}{}", body.unwrap_or_default())
}

fn conclusion((state, failure): (State, Option<&str>)) -> String {
    let meaning = match state {
        State::Requested | State::AwaitingApproval | State::Approved => "it is waiting to run",
        State::Running | State::Verifying => "its outcome is not yet known",
        State::Verified => "it succeeded",
        State::Failed => "it did not work, and nothing is known to have been undone",
        State::RolledBack => "it did not work, and was undone",
        State::Interrupted => "nobody can tell from the record whether it took effect",
        State::Rejected | State::Expired | State::Cancelled | State::Refused | State::Previewed => {
            "it changed nothing"
        }
    };
    let cause = failure.map(|failure| format!(" ({failure})")).unwrap_or_default();
    format!("It {} {state}: {meaning}{cause}.", if state.is_final() { "ended as" } else { "is now" })
}
