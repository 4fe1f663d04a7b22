use mnemose_catalog::triggers::Schedule;
use mnemose_domain::alert::{Alert, Sender};
use serde_json::{Value, from_value, json};

use crate::edited;

fn faults(list: &str, mut resource: Value, edits: Value) -> Vec<String> {
    resource.as_object_mut().unwrap().extend(edits.as_object().unwrap().clone());
    resource["name"] = "it".into();
    edited(json!({ format!("/{list}"): [resource] })).check().iter().map(ToString::to_string).collect()
}

#[test]
fn what_would_fail_when_it_is_needed_is_refused_when_it_is_declared() {
    let rule = (
        "alertRules",
        json!({ "match": { "alertname": "A" }, "target": "web", "remedy": { "operation": "scale" } }),
    );
    let schedule = ("schedules", json!({ "cron": "0 3 * * MON", "operation": "scale", "target": "web" }));
    let check = ("healthChecks", json!({ "origin": "shop", "path": "/" }));
    let model = ("models", json!({ "origin": "shop", "model": "m" }));
    let cases = [
        (&rule, json!({ "match": {} }), "match: name at least one"),
        (
            &rule,
            json!({ "evidence": [{ "operation": "scale" }] }),
            "evidence.0.operation: evidence is gathered with no approval",
        ),
        (&rule, json!({ "remedy": { "operation": "look" } }), "remedy.operation: a read mends nothing"),
        (&rule, json!({ "remedy": { "operation": "scal" } }), "remedy.operation: there is no operation"),
        (
            &rule,
            json!({ "remedy": { "operation": "scale", "input": { "sise": 1 } } }),
            "remedy.input.sise: scale has no such",
        ),
        (
            &rule,
            json!({ "remedy": { "operation": "flag.set", "input": { "key": "k" } } }),
            "remedy.input: flag.set needs the input enabled",
        ),
        (&rule, json!({ "target": null }), "remedy: its operation has several targets"),
        (&rule, json!({ "diagnosis": "{{ labels.job }}" }), "diagnosis: labels.job is not known"),
        (&rule, json!({ "target": "wbe" }), "remedy.target: scale needs one of"),
        (
            &rule,
            json!({ "remedy": { "operation": "scale", "input": { "size": "{{ alert.labels.n }}" } } }),
            "remedy.input.size: this input takes no text",
        ),
        (&rule, json!({ "coolDown": "25h" }), "coolDown: it must be from"),
        (&schedule, json!({ "cron": "0 0 3 * * *" }), "cron: it is five fields"),
        (&schedule, json!({ "cron": "0 0 30 2 *" }), "cron: it names no time"),
        (&schedule, json!({ "timeZone": "Europe/Berln" }), "timeZone: a time zone is named"),
        (&schedule, json!({ "input": { "size": "2" } }), "input: the input of scale is not valid"),
        (&schedule, json!({ "target": "moon" }), "target: scale needs one of"),
        (&schedule, json!({ "audit": true }), "audit: scale cannot be audited"),
        (&check, json!({ "path": "https://elsewhere.example" }), "path: a path starts with"),
        (
            &check,
            json!({ "expect": { "contains": "{{ input.x }}" } }),
            "expect.contains: a health check has no placeholders",
        ),
        (&check, json!({ "labels": { "check": "x" } }), "labels.check: Mnemose sets"),
        (&model, json!({ "callsPerDay": 0 }), "callsPerDay: it must be from 1"),
        (&model, json!({ "origin": "llm" }), "origin: there is no origin"),
    ];
    for ((list, sound), edits, expected) in cases {
        assert_eq!(faults(list, sound.clone(), json!({})), [""; 0]);
        let found = faults(list, sound.clone(), edits);
        assert!(matches!(&found[..], [fault] if fault.starts_with(expected)), "{expected}: {found:?}");
    }
}

#[test]
fn the_rule_that_names_the_most_labels_answers_and_a_label_is_never_a_template() {
    let rule = |name: &str, labels: Value| json!({ "name": name, "match": labels, "diagnosis": "It is {{ alert.labels.job }}" });
    let rules = [
        rule("b", json!({ "job": "x" })),
        rule("a", json!({ "env": "p" })),
        rule("c", json!({ "env": "p", "tier": "1" })),
    ];
    let catalog = edited(json!({ "/alertRules": rules }));
    let alert = |labels| Alert {
        sender: Sender::Grafana,
        labels: from_value(labels).unwrap(),
        annotations: [].into(),
    };
    let chosen = |labels| catalog.rule_for(&alert(labels)).map(|rule| rule.name.as_str());
    assert_eq!(chosen(json!({ "job": "x", "env": "p", "tier": "1" })), Some("c"));
    assert_eq!(chosen(json!({ "job": "x", "env": "p" })), Some("a"));
    assert_eq!(chosen(json!({ "tier": "1" })), None);
    assert_eq!(catalog.alert_rules[0].diagnose(&alert(json!({ "job": "{{ alert }}" }))), "It is {{ alert }}");
}

#[test]
fn a_daily_time_comes_once_on_the_days_that_the_clocks_change() {
    let schedule: Schedule = from_value(
        json!({ "name": "n", "cron": "30 2 * * *", "timeZone": "Europe/Berlin", "operation": "o" }),
    )
    .unwrap();
    let turns = |from: &str| {
        let all = std::iter::successors(from.parse().ok(), |time| schedule.next_after(*time));
        all.skip(1).take(3).map(|time| time.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(
        turns("2027-03-27T00:00Z"),
        ["2027-03-27T01:30:00Z", "2027-03-28T01:00:00Z", "2027-03-29T00:30:00Z"]
    );
    assert_eq!(
        turns("2027-10-30T00:00Z"),
        ["2027-10-30T00:30:00Z", "2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z"]
    );
}

#[test]
fn apply_warns_of_a_schedule_that_would_use_up_the_free_plan() {
    let warnings = |cron: &str| {
        let scheduled = edited(json!({ "/schedules": [{ "name": "s", "cron": cron, "operation": "look" }] }));
        edited(json!({})).changes_to(&scheduled).remove(0).warnings.len()
    };
    assert_eq!(["*/15 * * * *", "*/5 * * * MON"].map(warnings), [0, 1]);
}
