use super::*;
use crate::incident::{Finding, Incident};
use crate::output::incident;

const FORGED: &str = "ok\nRisk          read\r\u{1b}[2K\u{9b}1A\u{202e}";

fn alert() -> Value {
    json!({
        "name": "ServiceSlow", "sender": "ALERTMANAGER",
        "labels": { "alertname": "ServiceSlow", "service": "web" }, "annotations": { "summary": "web is slow" },
    })
}

fn forged_alert() -> Value {
    json!({ "name": FORGED, "sender": "GRAFANA", "labels": { FORGED: FORGED }, "annotations": { "a": FORGED } })
}

fn finding(id: &str, text: &str) -> Value {
    let document = json!({ "exchanges": [{ "reply": { "status": 200, "text": text } }] });
    json!({
        "id": id, "state": "VERIFIED", "operation": "service.log", "target": "web", "input": { "lines": 50 },
        "evidence": { "document": document },
    })
}

fn remedy(model: Option<&str>, alert: Value, diagnosis: &str, evidence: Value) -> Command {
    let source = json!({
        "kind": "REMEDY", "incidentId": "i1", "alert": alert, "rule": "slow", "model": model,
        "evidenceIds": ["e1"], "evidence": evidence,
    });
    let operator = json!({ "name": "operator", "role": "AGENT" });
    command([("/source", source), ("/reason", json!(diagnosis)), ("/requestedBy", operator)])
}

fn an_incident(changes: Value) -> Incident {
    console::set_colors_enabled(false);
    let mut incident = json!({
        "id": "i1", "alert": alert(), "state": "PROPOSED", "firing": true, "repeats": 3, "rule": "slow",
        "openedAt": "2026-03-01T08:59:00Z", "lastSeenAt": "2026-03-01T09:04:00Z", "evidenceIds": [],
    });
    incident.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(incident).unwrap()
}

#[test]
fn the_approver_of_a_rules_remedy_sees_its_alert_and_evidence() {
    let log: String = (1..=50).map(|line| format!("line {line}\n")).collect();
    let mut unreadable = finding("e3", "");
    unreadable["unreadable"] = json!("the bucket is gone");
    let failed =
        json!({ "id": "e2", "state": "FAILED", "operation": "ping", "input": {}, "failure": "no reply" });
    let evidence = json!([finding("e1", &log), failed, unreadable]);
    assert_snapshot!(screen(&remedy(None, alert(), "web needs more replicas", evidence), 0, None, None));
}

#[test]
fn a_models_remedy_is_labelled_and_neither_it_nor_its_alert_forges_a_line() {
    let command = remedy(Some("triage-1"), forged_alert(), FORGED, json!([finding("e1", FORGED)]));
    assert_snapshot!(screen(&command, 0, None, None));
}

#[test]
fn a_command_says_what_asked_for_it() {
    for (source, words) in [
        (json!({ "kind": "MCP", "evidenceIds": [] }), "an MCP client"),
        (json!({ "kind": "SCHEDULE", "schedule": "nightly", "evidenceIds": [] }), "the schedule \"nightly\""),
        (json!({ "kind": "EVIDENCE", "evidenceIds": [] }), "an incident, to gather evidence"),
    ] {
        let text = details::render(&command([("/source", source)]), now(), WIDTH);
        assert!(text.contains(&format!("\nAsked for by  {words}\nTheir reason")), "{text}");
    }
}

#[test]
fn an_incident_is_shown_from_its_alert_to_its_remedy() {
    let evidence: Finding = serde_json::from_value(finding("e1", "queue: 900")).unwrap();
    let proposed = an_incident(json!({ "model": "triage-1", "diagnosis": "web is overloaded" }));
    assert_snapshot!(incident::render(&proposed, &[evidence], Some(&command([])), WIDTH));
}

#[test]
fn each_state_of_an_incident_says_what_comes_next() {
    let until = "2026-03-01T09:15:00Z";
    let interrupted = command([("/state", json!("INTERRUPTED"))]);
    let cases = [
        (json!({ "state": "NEW" }), None),
        (json!({ "state": "COOLING_DOWN", "until": until }), None),
        (json!({ "state": "GATHERING" }), None),
        (json!({ "state": "DIAGNOSING" }), None),
        (json!({}), Some(&command([("/state", json!("RUNNING"))]))),
        (json!({ "state": "WATCHING", "until": until }), None),
        (json!({ "state": "NEEDS_PERSON", "cause": "the remedy ended INTERRUPTED" }), Some(&interrupted)),
        (json!({ "state": "CLOSED", "firing": false, "clearedAt": until, "closedAt": until }), None),
    ];
    let ends = cases.map(|(changes, remedy)| {
        let text = incident::render(&an_incident(changes), &[], remedy, WIDTH);
        text[text.find("State").unwrap()..].to_owned()
    });
    assert_snapshot!(ends.join("\n\n"));
}

#[test]
fn a_list_gives_each_incident_one_line() {
    let forged = json!({ "id": "i2", "alert": forged_alert(), "state": "CLOSED", "firing": false });
    assert_snapshot!(incident::list(&[an_incident(json!({})), an_incident(forged)], true, now()));
}
