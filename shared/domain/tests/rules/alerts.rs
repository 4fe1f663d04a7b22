use mnemose_domain::{
    alert::{MAX_ALERTS, MAX_BODY_BYTES, MalformedAlerts, Sender, Signal},
    message::{Arrival, MalformedMessage},
    principal::{Permission, Principal, Scope},
};
use serde_json::{Value, json};

use crate::root;

fn signals(alerts: Value) -> Result<Vec<Signal>, MalformedAlerts> {
    Signal::all_in(Sender::Grafana, json!({ "alerts": alerts, "truncatedAlerts": 0 }).to_string().as_bytes())
}

#[test]
fn of_one_alerts_copies_the_latest_spell_counts_in_any_order() {
    let copy = |status: &str, hour: u32| json!({ "status": status, "labels": { "a": "b" }, "startsAt": format!("2027-01-01T0{hour}:00:00Z") });
    let cases =
        [(copy("firing", 1), copy("resolved", 1), false), (copy("resolved", 1), copy("firing", 2), true)];
    for (one, other, is_firing) in cases {
        for alerts in [json!([one, other]), json!([other, one])] {
            let found = signals(alerts).unwrap();
            assert_eq!(
                found.iter().map(|signal| (signal.is_firing, signal.copies)).collect::<Vec<_>>(),
                [(is_firing, 2)]
            );
        }
    }
}

#[test]
fn too_much_text_loses_no_alert_and_merges_none() {
    let long = |letter: &str| {
        let annotations = json!({ "summary": "é".repeat(9000), "nul": "a\0b" });
        json!({ "status": "firing", "labels": { "alertname": "A", "query": letter.repeat(9000) }, "annotations": annotations })
    };
    let found = signals(json!([long("x"), long("y")])).unwrap();
    assert_ne!(found[0].fingerprint, found[1].fingerprint);
    let alert = &found[0].alert;
    assert_eq!(
        (json!(alert.labels), alert.annotations["summary"].chars().count()),
        (json!({ "alertname": "A" }), 500)
    );
    assert_eq!(alert.annotations["nul"], "a\u{fffd}b");
}

#[test]
fn a_body_that_is_no_webhooks_is_refused_with_the_cause() {
    let firing = |number: usize| json!({ "status": "firing", "labels": { "n": number.to_string() } });
    assert_eq!(signals((0..=MAX_ALERTS).map(firing).collect()), Err(MalformedAlerts::TooMany));
    assert_eq!(signals(json!([{ "status": "firing", "labels": {} }])), Err(MalformedAlerts::Unlabelled));
    assert_eq!(signals(json!(" ".repeat(MAX_BODY_BYTES))), Err(MalformedAlerts::TooLarge));
    assert!(
        signals(json!([{ "status": "pending" }]))
            .unwrap_err()
            .to_string()
            .contains("unknown variant `pending`")
    );
}

#[test]
fn a_token_for_alerts_can_do_nothing_else() {
    use Permission::*;
    let sender = Principal { scope: Scope::Alerts, ..root() };
    assert!(sender.may(SendAlerts) && !Principal { scope: Scope::Request, ..root() }.may(SendAlerts));
    let others = [
        ListTokens,
        Attend,
        ReadCommands,
        RequestCommands,
        Approve,
        ReadSettings,
        ActAsPerson,
        IssueTokens,
        Administer,
        ReadSystem,
    ];
    assert!(!others.into_iter().any(|permission| sender.may(permission)));
}

#[test]
fn a_producer_cannot_pass_its_request_off_as_the_operators() {
    let token = format!("mnm_{}", "0".repeat(64));
    let mut message =
        json!({ "format": 1, "kind": "request", "token": token, "operation": "o", "idempotencyKey": "k" });
    assert!(Arrival::decode(&message.to_string()).is_ok());
    message["source"] = json!({ "kind": "schedule", "name": "nightly" });
    assert_eq!(Arrival::decode(&message.to_string()), Err(MalformedMessage::WrongRequest));
}
