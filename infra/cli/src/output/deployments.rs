//! Deployments: what is meant to run, beside what their servers report.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::sheet::{Sheet, age, moment};
use super::{one_line, table};
use crate::hosting::{Deployment, Disagreement, Instance, LogLine, Stage, Standing};

const UNKNOWN: &str = "unknown";

/// A row for each of a deployment's servers.
pub fn board(deployments: &[Deployment], now: Timestamp) -> String {
    if deployments.is_empty() {
        return "There is no deployment. Request one with: mnemose deployment new ID --template NAME".into();
    }
    let mut rows = Vec::new();
    for deployment in deployments {
        let edited = if awaits_provisioning(deployment) { " (edited)" } else { "" };
        let intent = json!({
            "id": deployment.name,
            "stage": format!("{}{edited}", stage(deployment)),
            "domain": deployment.domain,
            "release": deployment.releases.first().map(|commit| short(commit)),
        });
        rows.extend(deployment.instances.is_empty().then(|| intent.clone()));
        rows.extend(deployment.instances.iter().map(|instance| {
            let mut row = intent.clone();
            row["server"] = instance.server.as_str().into();
            row["reported"] = reported(instance, now).into();
            if instance.standing != Standing::NotReported {
                row["runs"] = instance.release.as_deref().map_or(UNKNOWN.into(), short).into();
                row["differences"] = differences(instance).join("; ").into();
            }
            row
        }));
    }
    table::render(&rows, "id stage domain release server reported runs differences")
}

pub fn details(deployment: &Deployment, now: Timestamp, width: Option<usize>) -> String {
    let Deployment { name, description, releases, .. } = deployment;
    let mut sheet = Sheet::new(width);
    sheet.row("Deployment", name);
    sheet.optional("Description", Some(description).filter(|text| !text.is_empty()));
    sheet.rows("Record", deployment.text.lines());
    if awaits_provisioning(deployment) {
        sheet.row(
            "Edited",
            format_args!("Its servers have an earlier record, until: mnemose deployment provision {name}"),
        );
    }
    sheet.optional("Branch", deployment.branch.as_ref());
    sheet.optional("Pull request", deployment.pull_request.as_ref());
    sheet.row("Stage", format_args!("{} since {}", stage(deployment), moment(deployment.since)));
    sheet.optional("Kept until", deployment.retained_until.map(moment));
    sheet.row("Release", releases.first().map_or("none", String::as_str));
    sheet.rows("Also kept", releases.iter().skip(1));
    for instance in &deployment.instances {
        sheet.row("Server", format_args!("{}: {}", instance.server, reported(instance, now)));
        if instance.standing != Standing::NotReported {
            sheet.row("  Runs", instance.release.as_deref().unwrap_or(UNKNOWN));
            sheet.rows("  Differences", differences(instance));
            let modules = instance.modules.iter().flatten();
            sheet.rows(
                "  Modules",
                modules.map(|module| {
                    format!("{} {}", module.name, module.version.as_deref().unwrap_or(UNKNOWN))
                }),
            );
        }
    }
    // A link that is wrapped cannot be followed.
    let mut logs = Sheet::new(None);
    let links = deployment.log_links.iter().map(|link| format!("{}: {}", link.title, link.url));
    logs.rows("Logs", links.chain(deployment.log_links_hint.clone()));
    format!("{sheet}\n{logs}")
}

pub fn disagreements(found: &[Disagreement], now: Timestamp) -> String {
    if found.is_empty() {
        return "No module differs between the instances that have reported. `mnemose deployment list` shows which have.".into();
    }
    let rows = found.iter().flat_map(|Disagreement { module, sightings }| {
        sightings.iter().map(move |seen| {
            json!({
                "module": module,
                "version": seen.version.as_deref().unwrap_or(UNKNOWN),
                "deployment": seen.deployment,
                "server": seen.server,
                "reported": freshness(seen.reported_at, seen.is_stale, now),
            })
        })
    });
    table::render(&rows.collect::<Vec<Value>>(), "module version deployment server reported")
}

pub fn log_line(LogLine { at, server, component, text }: &LogLine) -> String {
    one_line(&format!("{} {server} {component}: {text}", moment(*at)))
}

fn stage(deployment: &Deployment) -> String {
    format!("{:?}", deployment.stage).to_uppercase()
}

fn awaits_provisioning(deployment: &Deployment) -> bool {
    matches!(deployment.stage, Stage::Live | Stage::Suspended) && !deployment.is_provisioned
}

fn short(commit: &str) -> String {
    format!("{commit:.12}")
}

fn reported(instance: &Instance, now: Timestamp) -> String {
    instance
        .reported_at
        .map_or("not reported".into(), |at| freshness(at, instance.standing == Standing::Stale, now))
}

fn freshness(at: Timestamp, is_stale: bool, now: Timestamp) -> String {
    format!("{}{}", if is_stale { "STALE, " } else { "" }, age(at, now))
}

/// An old report is no evidence that all is well now.
fn differences(instance: &Instance) -> Vec<String> {
    match instance.standing {
        _ if !instance.differences.is_empty() => instance.differences.clone(),
        Standing::Current => vec!["none".into()],
        Standing::Stale | Standing::NotReported => vec![UNKNOWN.into()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosting::parse;

    #[test]
    fn what_is_old_unknown_or_not_reported_never_looks_like_agreement() {
        console::set_colors_enabled(false);
        let (now, commit) = ("2026-03-01T12:00:00Z".parse().unwrap(), "ab".repeat(20));
        let instances = json!([
            { "server": "web1", "standing": "CURRENT", "reportedAt": "2026-03-01T11:58:00Z", "release": commit, "differences": [],
              "modules": [{ "name": "flask", "version": "3.1" }, { "name": "x\nStage", "version": null }] },
            { "server": "web2", "standing": "STALE", "reportedAt": "2026-03-01T07:00:00Z", "release": commit, "differences": [] },
            { "server": "web3", "standing": "CURRENT", "reportedAt": "2026-03-01T11:59:30Z", "differences": ["web is failed\u{1b}[2K"] },
            { "server": "web4", "standing": "NOT_REPORTED", "differences": [] },
        ]);
        let deployments: Vec<Deployment> = parse(&json!([
            { "name": "shop", "description": "", "domain": "shop.example.com", "stage": "LIVE", "since": "2026-02-01T00:00:00Z",
              "isProvisioned": false, "releases": [commit, "cd".repeat(20)], "instances": instances,
              "text": "kind: Deployment\nname: \"shop\"\n", "logLinksHint": "Set `grafana.url`." },
            { "name": "wiki", "description": "", "stage": "DECOMMISSIONED", "since": "2026-02-01T00:00:00Z",
              "isProvisioned": false, "releases": [], "instances": [] },
        ]))
        .unwrap();
        let found: Vec<Disagreement> = parse(&json!([{ "module": "flask", "sightings": [
            { "version": "3.1", "deployment": "shop", "server": "web1", "reportedAt": "2026-03-01T11:58:00Z", "isStale": false },
            { "deployment": "shop", "server": "web2", "reportedAt": "2026-03-01T07:00:00Z", "isStale": true },
        ] }]))
        .unwrap();
        let screens =
            [board(&deployments, now), details(&deployments[0], now, Some(100)), disagreements(&found, now)];
        insta::assert_snapshot!(screens.join("\n\n"));
    }
}
