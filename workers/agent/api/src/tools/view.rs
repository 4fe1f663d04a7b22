//! A command, as a model is told of it.

use mnemose_domain::{
    command::Command, digest::Digest, evidence::Phase, gate::Preview, lifecycle::State,
    system::CONSOLE_URL_VARIABLE,
};
use mnemose_store::{commands::Record, evidence};
use serde_json::{Map, Value, json};

use super::{Toolbox, fit::fit, waiting::lacks_executor};
use crate::admission::conceal;

const MAX_FINDINGS_BYTES: usize = 32 * 1024;
const MAX_ASIDE_BYTES: usize = 4 * 1024;

pub(super) fn in_brief(command: &Command) -> Value {
    let Command { request, terms, progress, .. } = command;
    let target = terms.target.as_ref();
    without_nulls(json!({
        "id": command.id,
        "operation": request.operation,
        "state": progress.state,
        "risk": terms.risk,
        "target": target.map(|target| &target.id),
        "environment": target.map(|target| &target.environment),
        "input": fit(terms.input.clone().into(), MAX_ASIDE_BYTES),
        "reason": request.reason,
        "dryRun": request.dry_run.then_some(true),
        "requestedBy": command.requester.name,
        "requestedAt": command.requested_at,
        "finishedAt": progress.finished_at,
        "failure": fit(json!(progress.failure), MAX_ASIDE_BYTES),
    }))
}

/// With its preview until it has run, and from then on with its evidence.
pub(super) async fn in_full(tools: &Toolbox<'_>, record: &Record) -> Value {
    let Command { id, gate, terms, progress, .. } = &record.command;
    let mut view = in_brief(&record.command);
    let console = tools.services.runtime.variable(CONSOLE_URL_VARIABLE);
    let link = console.map(|origin| format!("{}/commands/{id}", origin.trim_end_matches('/')));
    view["link"] = json!(link.map_err(|error| conceal(tools.services, error)).ok());
    view["next"] = next(tools, record).into();
    if progress.state == State::AwaitingApproval {
        view["approval"] = json!({
            "link": view["link"],
            "peopleNeeded": gate.approvals_needed(terms),
            "because": gate.held_because,
            "expiresAt": gate.expires_at,
        });
    }
    if !gate.approvals.is_empty() {
        view["approvedBy"] = gate.approvals.iter().map(|approval| approval.by.name.as_str()).collect();
    }
    if let Some(underway) = record.execution.as_ref().and_then(|execution| execution.underway.as_ref()) {
        view["logSoFar"] = fit(underway.log.text.as_str().into(), MAX_ASIDE_BYTES);
    }
    match &gate.preview {
        Some(preview) if record.result().is_none() && progress.state != State::Refused => {
            view["preview"] = previewed(tools, preview).await;
        }
        _ => view["evidence"] = observed(tools, record).await,
    }
    without_nulls(view)
}

fn next(tools: &Toolbox, record: &Record) -> String {
    match (record.command.progress.state, record.locked_by) {
        _ if lacks_executor(tools, record) => {
            "No executor is online, so it cannot go on yet. Ask a person to start `mnemose executor`, then call `wait_for_command`."
        }
        (State::Requested, _) => "It has no preview or result yet. Call `wait_for_command`; do not request it again.",
        (State::AwaitingApproval, _) => {
            "Nothing has changed yet, and only a person can approve. Give them the preview and the approval link, then call `wait_for_command`."
        }
        (State::Approved, Some(holder)) => {
            return format!("It waits for command {holder}, which holds its target. Call `wait_for_command`.");
        }
        (State::Approved | State::Running | State::Verifying, _) => {
            "It is under way. Call `wait_for_command`; do not request it again."
        }
        (State::Verified, _) => "It ran, and was verified. `get_record` has its receipts.",
        (State::Previewed, _) => "This was a dry run, so nothing ran. To request it, call again without `dryRun`, and not with the same `idempotencyKey`.",
        (State::Failed, _) => "It failed, and may have got part of the way. Read `failure` and the evidence before you request anything more.",
        (State::RolledBack, _) => "It failed, and was undone. Read `failure` and the evidence before you request anything more.",
        (State::Interrupted, _) => "Its outcome is unknown. Do not request it again; a person must look into it.",
        (State::Rejected, _) => "A person turned it down; `get_record` has their reason. Do not request it again unless they ask.",
        (State::Expired, _) => "It waited too long, and did not run. Request it again if it is still needed, and not with the same `idempotencyKey`.",
        (State::Cancelled, _) => "It was withdrawn.",
        (State::Refused, _) => "It was ruled out; `failure` says why.",
    }
    .into()
}

async fn previewed(tools: &Toolbox<'_>, Preview { before, after, request, forecast }: &Preview) -> Value {
    let preview = match forecast {
        None => json!({ "before": before, "after": after, "request": request }),
        Some(forecast) => json!({
            "changed": forecast.changed,
            "unpredicted": forecast.unpredicted,
            "complete": forecast.complete,
            "checkMode": document(tools, &forecast.evidence, false).await,
        }),
    };
    fit(preview, MAX_FINDINGS_BYTES)
}

/// By phase, from the latest attempt that counted. Null if nothing has been seen.
async fn observed(tools: &Toolbox<'_>, record: &Record) -> Value {
    let latest = |phase| record.evidence.iter().rfind(|seen| seen.phase == phase && !seen.is_late);
    let mut shown: Vec<_> =
        [Phase::Run, Phase::Verify, Phase::Rollback].into_iter().filter_map(latest).collect();
    if shown.is_empty() {
        shown.extend(latest(Phase::Preview));
    }
    let mut by_phase = Value::Null;
    for seen in &shown {
        let found = document(tools, &seen.digest, record.command.progress.failure.is_some()).await;
        by_phase[json!(seen.phase).as_str().unwrap_or_default()] =
            fit(found, MAX_FINDINGS_BYTES / shown.len());
    }
    by_phase
}

async fn document(tools: &Toolbox<'_>, digest: &Digest, with_log: bool) -> Value {
    let found = match evidence::read(&*tools.services.reports, tools.by.tenant, digest.clone()).await {
        Ok(Ok(found)) => {
            serde_json::from_slice(&found.document).map_err(|error| conceal(tools.services, error))
        }
        Ok(Err(broken)) => Err(broken.to_string()),
        Err(error) => Err(conceal(tools.services, error)),
    };
    let mut document: Map<String, Value> = match found {
        Ok(document) => document,
        Err(cause) => return json!({ "unreadable": cause }),
    };
    document.retain(|key, _| !matches!(key.as_str(), "format" | "commandId" | "phase" | "repository"));
    if let Some(Value::Object(mut report)) = document.remove("report") {
        report.retain(|key, _| with_log || key != "log");
        if let Some(Value::Object(servers)) = report.remove("servers") {
            document.insert("outcomes".into(), grouped(servers));
        }
        document.extend(report);
    }
    document.into()
}

/// A diff that a hundred servers share is shown once. Those that failed come first, so no cut drops them.
fn grouped(servers: Map<String, Value>) -> Value {
    let mut groups: Vec<(Value, Vec<String>)> = Vec::new();
    for (name, outcome) in servers {
        match groups.iter_mut().find(|(known, _)| *known == outcome) {
            Some((_, names)) => names.push(name),
            None => groups.push((outcome, vec![name])),
        }
    }
    groups.sort_by_key(|(outcome, _)| outcome["status"] == "ok");
    groups.into_iter().map(|(outcome, names)| json!({ "servers": names, "each": outcome })).collect()
}

fn without_nulls(mut view: Value) -> Value {
    if let Some(fields) = view.as_object_mut() {
        fields.retain(|_, field| !field.is_null());
    }
    view
}
