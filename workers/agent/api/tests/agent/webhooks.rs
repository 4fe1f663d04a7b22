use mnemose_domain::{
    alert::MAX_BODY_BYTES,
    principal::{Role, Scope},
};
use mnemose_http::Request;
use mnemose_store::fakes::{Fault, INJECTED};
use serde_json::{Value, json};

use crate::scene::{Member, body, installed, send};

const PATH: &str = "/webhooks/alertmanager";

fn firing() -> Value {
    json!({ "alerts": [{ "status": "firing", "labels": { "alertname": "UnitDown" } }] })
}

#[test]
fn an_alert_from_either_sender_opens_an_incident_that_a_model_can_read() {
    let world = installed();
    let (sender, agent) = (Member::new(&world, Role::Agent, Scope::Alerts), Member::agent(&world));
    for path in [PATH, "/webhooks/grafana"] {
        let response = send(&world, path, sender.post(&firing()));
        assert_eq!((response.status, &body(&response)["firing"]), (200, &json!(1)));
    }
    let open = agent.call("list_incidents", json!({ "open": true }))["incidents"].clone();
    let mut senders: Vec<_> = open
        .as_array()
        .unwrap()
        .iter()
        .map(|incident| incident["alert"]["sender"].as_str().unwrap())
        .collect();
    senders.sort_unstable();
    assert_eq!(senders, ["alertmanager", "grafana"]);
    assert_eq!(agent.call("list_incidents", json!({ "id": open[1]["id"] }))["incidents"], json!([open[1]]));
    assert_eq!(agent.call("list_incidents", json!({ "open": false }))["incidents"], json!([]));
}

#[test]
fn each_refusal_has_its_status_and_opens_nothing() {
    let world = installed();
    let sender = Member::new(&world, Role::Agent, Scope::Alerts);
    let post = || sender.post(&firing());
    for (path, request, status) in [
        (PATH, post().with_header("authorization", "Basic YTpi"), 401),
        (PATH, Member::new(&world, Role::Viewer, Scope::Full).post(&firing()), 403),
        (PATH, sender.post(&json!({ "alerts": 1 })), 400),
        (PATH, Request { method: "GET".into(), ..post() }, 405),
        (PATH, Request { body: vec![b' '; MAX_BODY_BYTES + 1], ..post() }, 413),
        ("/webhooks/nagios", post(), 404),
    ] {
        assert_eq!(send(&world, path, request).status, status);
    }
    world.fail_after(1, Fault::Refused);
    let failed = send(&world, PATH, post());
    assert!(failed.status == 500 && !failed.body.contains(INJECTED));
    assert_eq!(Member::root(&world).call("list_incidents", json!({}))["incidents"], json!([]));
}

#[test]
fn the_deployments_inbox_takes_no_token_in_place_of_a_signature() {
    let world = installed();
    let inbox = format!("/webhooks/deployments/{}/shop/web1", mnemose_domain::system::TENANT);
    let unsigned = |path: &str| Request {
        url: format!("https://example.com{path}"),
        ..Member::root(&world).post(&json!({}))
    };
    let signed = || {
        let headers =
            [("webhook-id", "1"), ("webhook-timestamp", "1800000000"), ("webhook-signature", "v1a,AAAA")];
        headers.into_iter().fold(unsigned(&inbox), |request, (name, value)| request.with_header(name, value))
    };
    for (request, status) in [
        (unsigned(&inbox), 401),
        (signed(), 401),
        (Request { method: "GET".into(), ..signed() }, 405),
        (Request { body: vec![b' '; mnemose_domain::sighting::MAX_BODY_BYTES + 1], ..signed() }, 413),
        (unsigned("/webhooks/deployments/shop"), 404),
    ] {
        assert_eq!(send(&world, &inbox, request).status, status);
    }
}
