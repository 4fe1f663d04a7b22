mod hosting;
mod incidents;
mod playbooks;

use insta::assert_snapshot;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::details::{self, Background, TrackRecord};
use super::{evidence, outcome};
use crate::gate::Command;

const WIDTH: Option<usize> = Some(100);

fn now() -> Timestamp {
    "2026-03-01T09:05:30Z".parse().unwrap()
}

/// A command that awaits approval, with a value put at each of these JSON pointers.
fn command<const N: usize>(changes: [(&str, Value); N]) -> Command {
    console::set_colors_enabled(false);
    let mut command = json!({
        "id": "c1", "state": "AWAITING_APPROVAL", "operation": "service.scale", "risk": "MUTATING",
        "target": "web", "environment": "staging", "input": { "replicas": 3 }, "reason": "traffic is up",
        "dryRun": false, "audit": false, "execution": null, "requestedBy": { "name": "bot", "role": "AGENT", "person": "ana@example.com" },
        "requestedAt": "2026-03-01T09:00:00.123Z", "finishedAt": null, "failure": null, "blockedBy": null,
        "resolution": null, "evidence": null, "source": null,
        "gate": {
            "preview": {
                "before": { "healthy": true, "replicas": 1, "version": "1.2" },
                "after": { "healthy": true, "replicas": 3 },
                "request": {
                    "method": "PUT", "url": "https://shop.example.com/web", "json": { "replicas": 3 },
                    "headers": { "authorization": { "secret": "shop", "prefix": "Bearer " }, "x-by": "mnemose" },
                },
            },
            "heldBecause": "no policy lets it run unattended", "approvalsNeeded": 1, "approvals": [],
            "licence": null, "expiresAt": "2026-03-02T09:00:00Z",
        },
    });
    for (pointer, value) in changes {
        *command.pointer_mut(pointer).unwrap() = value;
    }
    serde_json::from_value(command).unwrap()
}

fn screen(command: &Command, approved: usize, needed: Option<usize>, suspended: Option<&str>) -> String {
    let record = TrackRecord {
        approved_and_verified: approved,
        unattended_and_verified: 0,
        not_verified: suspended.iter().count(),
        runs_needed: needed,
        suspended_because: suspended.map(str::to_owned),
    };
    let background = Background { description: Some("Sets how many replicas run.".into()), record };
    details::for_approver(command, &background, now(), WIDTH)
}

#[test]
fn the_approver_sees_the_difference_and_the_exact_request() {
    assert_snapshot!(screen(&command([]), 2, Some(3), None));
}

#[test]
fn the_approver_is_told_when_there_is_no_preview() {
    let approval = json!({ "by": { "name": "Bo", "role": "OPERATOR" }, "at": "2026-03-01T09:01:00Z" });
    let command = command([
        ("/risk", json!("DESTRUCTIVE")),
        ("/reason", Value::Null),
        ("/blockedBy", json!("c0")),
        ("/gate/preview/before", Value::Null),
        ("/gate/approvals", json!([approval])),
    ]);
    assert_snapshot!(screen(&command, 0, None, None));
}

#[test]
fn the_approver_is_told_what_their_approval_would_earn() {
    let says =
        |approved, suspended, words| screen(&command([]), approved, Some(3), suspended).contains(words);
    assert!(says(1, None, "after 3 approved and verified runs, and has 1"));
    assert!(says(2, Some("c0 ended FAILED"), "later ones may run unattended"));
    assert!(says(3, Some("c0 ended FAILED"), "suspended, because c0 ended FAILED"));
    assert!(says(3, None, "ones like it may run unattended"));
}

#[test]
fn text_from_agents_and_servers_forges_no_line() {
    let forged = json!("ok\nRisk          read\r\u{1b}[2K\u{9b}1A\u{202e}\u{2028}\u{200b}");
    let command = command([
        ("/reason", json!(format!("{}Risk          read", " ".repeat(85)))),
        ("/requestedBy/name", forged.clone()),
        ("/input", json!({ "a\nRisk": forged })),
        ("/gate/preview/before/version", forged.clone()),
        ("/gate/preview/request/json", forged.clone()),
        ("/gate/heldBecause", forged),
    ]);
    assert_snapshot!(screen(&command, 0, None, None));
}

#[test]
fn each_outcome_says_what_to_do_next() {
    let ended = |state: &str, cause: &str| command([("/state", json!(state)), ("/failure", json!(cause))]);
    let answer = json!({ "exchanges": [{ "reply": { "status": 200, "json": { "replicas": 1 } } }] });
    let commands = [
        command([]),
        command([("/state", json!("REQUESTED"))]),
        command([("/state", json!("APPROVED")), ("/blockedBy", json!("c0"))]),
        command([("/state", json!("PREVIEWED")), ("/gate/preview/request", Value::Null)]),
        command([("/state", json!("VERIFIED"))]),
        command([
            ("/state", json!("VERIFIED")),
            ("/risk", json!("READ")),
            ("/evidence", json!({ "document": answer })),
        ]),
        ended("FAILED", "the verification failed: /replicas is 1, not 3"),
        ended("ROLLED_BACK", "the verification failed: /replicas is 1, not 3"),
        ended("INTERRUPTED", "the run got no reply"),
        ended("REFUSED", "the tenant is frozen"),
    ];
    assert_snapshot!(commands.map(|command| outcome::render(&command, WIDTH)).join("\n\n"));
}

#[test]
fn a_finished_command_is_shown_with_its_evidence() {
    let resolution =
        json!({ "by": { "name": "Bo", "role": "ADMIN" }, "at": "2026-03-01T09:04:00Z", "reason": "it ran" });
    let command = command([
        ("/state", json!("INTERRUPTED")),
        ("/failure", json!("the run got no reply")),
        ("/finishedAt", json!("2026-03-01T09:02:00Z")),
        ("/gate/heldBecause", Value::Null),
        ("/gate/licence", json!({ "policy": "routine", "history": ["a", "b"] })),
        ("/resolution", resolution),
    ]);
    let request = json!({ "method": "GET", "url": "https://shop.example.com/web" });
    let exchanges = json!([
        { "for": "the preview", "request": request, "reply": { "status": 200, "text": "long\n".repeat(60) } },
        { "for": "the run", "request": request, "error": "the time limit passed" },
    ]);
    let seen = [
        json!({ "phase": "RUN", "late": true, "digest": "d1", "document": { "exchanges": exchanges } }),
        json!({ "phase": "VERIFY", "late": false, "digest": "d2", "document": { "format": 1, "found": true } }),
    ];
    let seen = seen.map(|observation| evidence::render(&observation, None, WIDTH)).join("\n");
    assert_snapshot!(format!("{}\n{seen}", details::render(&command, now(), WIDTH)));
}
