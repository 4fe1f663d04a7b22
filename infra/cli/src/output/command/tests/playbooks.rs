use super::*;

const DIFF: &str =
    "--- before: /etc/shop.conf\n+++ after: /etc/shop.conf\n@@ -1 +1 @@\n-workers = 1\n+workers = 3\n";

fn task(name: &str, module: &str, result: &str, diff: Option<&str>, message: Option<&str>) -> Value {
    json!({ "name": name, "module": module, "result": result, "diff": diff, "message": message })
}

fn server(status: &str, tasks: &[&Value], data: Value) -> Value {
    json!({ "status": status, "checked": 2, "changed": 0, "unpredicted": 0, "tasks": tasks, "omitted": 0, "data": data })
}

fn document(servers: Value, code: i32) -> Value {
    let ending = json!({ "kind": "exited", "code": code, "error": null });
    let report =
        json!({ "ending": ending, "servers": servers, "log": "PLAY [web]\n\nfatal: [web1]\u{1b}[2J\n" });
    json!({ "executor": "ops", "playbook": "site.yml", "checkMode": true, "report": report })
}

fn playbook(state: &str, forecast: Option<Value>) -> Command {
    let execution = json!({
        "servers": ["web1", "web2", "web3", "web4"], "repositoryDigest": "ab".repeat(32), "noExecutorOnline": false,
    });
    let preview = forecast.map(|document| {
        json!({ "after": {}, "forecast": { "changed": 3, "unpredicted": 2, "complete": false, "document": document } })
    });
    command([
        ("/state", json!(state)),
        ("/operation", json!("site")),
        ("/execution", execution),
        ("/gate/preview", json!(preview)),
    ])
}

#[test]
fn the_approver_sees_each_diff_once_and_what_check_mode_could_not_foresee() {
    let write = task("Write the settings", "template", "changed", Some(DIFF), None);
    let migrate = task("Migrate", "command", "unpredicted", None, None);
    let start = task("Start the shop", "systemd", "failed", None, Some("Could not find the service shop"));
    let mut fresh = server("failed", &[&write, &start], json!({}));
    fresh["omitted"] = 2.into();
    let usual = server("ok", &[&write, &migrate], json!({}));
    let servers =
        json!({ "web1": usual, "web2": fresh, "web3": usual, "web4": server("ok", &[], json!({})) });
    assert_snapshot!(screen(&playbook("AWAITING_APPROVAL", Some(document(servers, 2))), 0, None, None));
}

#[test]
fn text_from_a_server_forges_no_task_and_no_server() {
    let forged = "x\nOn            web9\r\u{1b}[2K\n~ Harmless\u{202e}\r\n";
    let tasks = [&task(forged, forged, "changed", Some(forged), Some(forged))];
    let seen =
        document(json!({ forged: server("ok", &tasks, json!({ forged: forged, "list": [forged] })) }), 0);
    let mut read = playbook("VERIFIED", None);
    (read.risk, read.evidence) = (crate::gate::Risk::Read, json!({ "document": seen }));
    assert_snapshot!(
        [playbook("PREVIEWED", Some(seen)), read]
            .map(|command| outcome::render(&command, WIDTH))
            .join("\n\n")
    );
}

#[test]
fn a_read_shows_its_data_with_log_lines_as_lines() {
    let data = json!({
        "unit": "shop", "lines": ["09:00 started", "09:01 \"GET /\" 200"], "failed_units": [], "pending_updates": null,
        "system": { "cpus": 2 }, "disks": [{ "mount": "/", "size_bytes": 100 }],
    });
    let mut read = playbook("VERIFIED", None);
    read.risk = crate::gate::Risk::Read;
    read.evidence = json!({ "document": document(json!({ "web1": server("ok", &[], data) }), 0) });
    assert_snapshot!(outcome::render(&read, WIDTH));
}

#[test]
fn the_evidence_of_a_failed_run_has_the_end_of_its_log_and_does_not_repeat_the_preview() {
    let write = task("Write the settings", "template", "changed", Some(DIFF), None);
    let reach = task("Gathering Facts", "setup", "failed", None, Some("Connection refused"));
    let preview = document(json!({ "web1": server("ok", &[&write], json!({})) }), 0);
    let mut run = document(
        json!({ "web1": server("ok", &[&write], json!({})), "web2": server("unreachable", &[&reach], json!({})) }),
        4,
    );
    run["checkMode"] = false.into();
    let seen = [("PREVIEW", &preview), ("RUN", &run)].map(|(phase, document)| {
        evidence::render(
            &json!({ "phase": phase, "digest": "d1", "document": document }),
            Some(&preview),
            WIDTH,
        )
    });
    assert_snapshot!(seen.join("\n"));
}

#[test]
fn whoever_waits_is_told_of_a_missing_executor_and_of_what_cancelling_does() {
    let (mut alone, mut cancelled) = (playbook("REQUESTED", None), playbook("RUNNING", None));
    alone.execution.as_mut().unwrap().no_executor_online = true;
    cancelled.execution.as_mut().unwrap().cancelled_by = Some(alone.requested_by.clone());
    assert_snapshot!(format!("{}\n\n{}", outcome::progress(&alone), outcome::render(&cancelled, WIDTH)));
}
