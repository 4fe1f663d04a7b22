//! The servers, each with what was last seen of it and how long ago, and the executors.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::sheet::age;
use super::{count, one_line, table};
use crate::fleet::{Executor, Reading, Server, Status};

const FACTS: &str = "server.facts";
const NO_SERVERS: &str = "There are no servers. Run `mnemose init` in an Ansible repository, or `mnemose add server NAME`; then `mnemose apply`.";
const NO_EXECUTORS: &str = "No executor has enrolled. Make a token with `mnemose token create --name NAME --role executor`, and run `mnemose executor` with it.";

pub fn render(servers: &[Server], executors: &[Executor], now: Timestamp) -> String {
    let rows: Vec<_> = servers.iter().map(|server| row(server, now)).collect();
    let fleet =
        table::render(&rows, "server environment groups system fullestDisk failedUnits updates facts drift");
    let causes = servers
        .iter()
        .flat_map(|server| &server.readings)
        .filter_map(|reading| Some(one_line(&format!("{}: {}", reading.operation, reading.cause.as_ref()?))));
    let rows = executors.iter().map(|executor| {
        json!({
            "executor": one_line(&executor.name),
            "state": if executor.online { "online" } else { "offline" },
            "lastSeen": age(executor.last_seen_at, now),
            "version": one_line(&executor.version),
            "ansible": one_line(&executor.ansible_version),
        })
    });
    let enrolled = table::render(&rows.collect::<Vec<_>>(), "executor state lastSeen version ansible");
    let parts = [
        if servers.is_empty() { NO_SERVERS.into() } else { fleet },
        causes.collect::<Vec<_>>().join("\n"),
        if executors.is_empty() { NO_EXECUTORS.into() } else { enrolled },
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// What one audit found of each of its servers.
pub fn audit(findings: &[(&str, Option<&Reading>)]) -> String {
    let rows = findings.iter().map(|(name, reading)| {
        let cause = reading.and_then(|reading| reading.cause.as_ref()).map(|cause| format!(": {cause}"));
        let drift = reading.map_or("unknown".into(), verdict) + &cause.unwrap_or_default();
        json!({ "server": one_line(name), "drift": one_line(&drift) })
    });
    table::render(&rows.collect::<Vec<_>>(), "server drift")
}

fn row(server: &Server, now: Timestamp) -> Value {
    let facts = server.readings.iter().find(|reading| reading.operation == FACTS);
    let data = facts.filter(|facts| facts.status == Status::Read).map_or(&Value::Null, |facts| &facts.data);
    let system = data["system"]["distribution"]
        .as_str()
        .map(|name| format!("{name} {}", plain(&data["system"]["version"])));
    let failed = data["failed_units"].as_array().map(|units| match &units[..] {
        [] => "none".into(),
        [unit] => plain(unit),
        units => units.len().to_string(),
    });
    let audits =
        server.readings.iter().filter(|reading| reading.operation != FACTS && reading.status != Status::Read);
    let drift: Vec<_> = audits
        .map(|reading| {
            format!("{}: {}, {}", reading.operation, verdict(reading), age(reading.observed_at, now))
        })
        .collect();
    let cells = [
        ("server", Some(server.name.clone())),
        ("environment", Some(server.environment.clone())),
        ("groups", Some(if server.groups.is_empty() { "-".into() } else { server.groups.join(",") })),
        ("system", system),
        ("fullestDisk", fullest_disk(&data["disks"])),
        ("failedUnits", failed),
        ("updates", data["pending_updates"].as_u64().map(|updates| updates.to_string())),
        (
            "facts",
            Some(facts.map_or("never read".into(), |facts| {
                format!(
                    "{} {}",
                    if facts.status == Status::Read { "read" } else { "failed" },
                    age(facts.observed_at, now)
                )
            })),
        ),
        ("drift", Some(if drift.is_empty() { "never audited".into() } else { drift.join("; ") })),
    ];
    cells.into_iter().map(|(column, text)| (column, one_line(text.as_deref().unwrap_or("?")))).collect()
}

fn verdict(reading: &Reading) -> String {
    let tasks = |key: &str| {
        reading.data[key].as_u64().filter(|&tasks| tasks > 0).map(|tasks| count(tasks as usize, "task"))
    };
    match (reading.status, tasks("changed"), tasks("unpredicted")) {
        (Status::Drifted, changed, _) => format!("DRIFTED in {}", changed.as_deref().unwrap_or("some tasks")),
        (Status::InSync, _, Some(unpredicted)) => format!("in sync but for {unpredicted} unchecked"),
        (Status::InSync, _, None) => "in sync".into(),
        (Status::Read | Status::Unknown, ..) => "unknown".into(),
    }
}

fn fullest_disk(disks: &Value) -> Option<String> {
    let used = |disk: &Value| {
        let (size, free) =
            (u128::from(disk["size_bytes"].as_u64()?), u128::from(disk["available_bytes"].as_u64()?));
        Some(((size.saturating_sub(free) * 100).checked_div(size)?, plain(&disk["mount"])))
    };
    disks.as_array()?.iter().filter_map(used).max().map(|(percent, mount)| format!("{percent}% {mount}"))
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(operation: &str, status: &str, at: &str, data: Value, cause: Option<&str>) -> Value {
        json!({ "operation": operation, "status": status, "observedAt": at, "commandId": "c1", "data": data, "cause": cause })
    }

    fn fleet() -> Vec<Server> {
        console::set_colors_enabled(false);
        let facts = json!({
            "system": { "distribution": "Debian\u{1b}[2J\n", "version": "12" }, "failed_units": ["shop.service"], "pending_updates": null,
            "disks": [
                { "mount": "/", "size_bytes": 100, "available_bytes": 60 },
                { "mount": "/var", "size_bytes": 200, "available_bytes": 18 },
                { "mount": "/empty", "size_bytes": 0, "available_bytes": 0 },
            ],
        });
        let server = |name: &str, readings: Value| json!({ "name": name, "fleet": "main", "environment": "staging", "groups": ["eu", "web"], "vars": {}, "readings": readings });
        let (lately, long_ago) = ("2026-03-01T09:00:00Z", "2026-02-20T09:00:00Z");
        let servers = json!([
            server(
                "web1",
                json!([
                    reading("site", "DRIFTED", long_ago, json!({ "changed": 2 }), None),
                    reading(FACTS, "READ", lately, facts, None)
                ])
            ),
            server(
                "web2",
                json!([reading(FACTS, "UNKNOWN", lately, json!({}), Some("web2 is unreachable\nweb3 ok"))])
            ),
            server("web3", json!([reading("site", "IN_SYNC", lately, json!({ "unpredicted": 1 }), None)])),
        ]);
        serde_json::from_value(servers).unwrap()
    }

    #[test]
    fn what_is_old_or_unknown_is_shown_as_such() {
        let executor = json!({
            "id": "e1", "name": "ops", "online": false, "lastSeenAt": "2026-03-01T06:00:00Z", "version": "0.1.0",
            "ansibleVersion": "2.19.1", "publicKey": "age1",
        });
        let executors = [serde_json::from_value(executor).unwrap()];
        insta::assert_snapshot!(render(&fleet(), &executors, "2026-03-01T09:05:30Z".parse().unwrap()));
    }

    #[test]
    fn an_audit_names_each_server_even_one_that_it_heard_nothing_of() {
        let fleet = fleet();
        let findings = fleet.iter().map(|server| (server.name.as_str(), server.readings.first()));
        insta::assert_snapshot!(audit(&findings.chain([("web4", None)]).collect::<Vec<_>>()));
    }
}
