use futures::executor::block_on;
use mnemose_catalog::Catalog;
use mnemose_domain::{
    message::Arrival,
    request::Request,
    system::{self, Profile},
};
use mnemose_store::{
    consumer::Consumer,
    fakes::{Fault, World},
};
use serde_json::{Value, json};

use super::{approve, consume, letters, logged, pass_minutes, set_flag, settle, state};
use crate::{
    scene::{Actor, rows},
    seeded, token,
};

fn message(token: &str, changes: Value) -> Value {
    let mut message = set_flag();
    let envelope = json!({ "format": 1, "kind": "request", "token": token, "idempotencyKey": "k" });
    for fields in [envelope, changes] {
        message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    }
    message
}

fn publish(world: &World, messages: impl IntoIterator<Item = Value>) {
    world.commands.state.borrow_mut().extend(messages.into_iter().map(|message| message.to_string()));
    settle(world);
}

fn commands(by: &Actor) -> Vec<String> {
    let page = by.get("{ commands { nodes { id } } }");
    page["nodes"].as_array().unwrap().iter().map(|node| node["id"].as_str().unwrap().into()).collect()
}

fn is_flag_set(by: &Actor) -> bool {
    by.get("{ featureFlags { nodes { key } } }").to_string().contains("maintenance")
}

#[test]
fn a_request_is_its_tokens_makes_one_command_and_waits_at_the_gate() {
    let world = seeded();
    let root = Actor::root(&world);
    let owner = root.found("owner");
    let agent = owner.issue("role: AGENT");
    publish(&world, vec![message(&agent.secret, json!({})); 3]);

    let [id] = &commands(&owner)[..] else { panic!("not one command") };
    let stored = block_on(world.sql("SELECT requested_by FROM commands")).unwrap();
    assert_eq!(stored[0]["requested_by"].to_string(), agent.id());
    assert_eq!((state(&owner, id), is_flag_set(&owner)), (json!("AWAITING_APPROVAL"), false));

    approve(&owner, id);
    publish(&world, [message(&agent.secret, json!({}))]);
    assert_eq!((state(&owner, id), is_flag_set(&owner)), (json!("VERIFIED"), true));
    assert_eq!((commands(&owner).len(), commands(&root).len(), letters(&owner).len()), (1, 0, 0));
}

#[test]
fn a_forged_message_cannot_skip_the_gate() {
    let world = seeded();
    let root = Actor::root(&world);
    let agent = root.issue("role: AGENT");
    publish(&world, [message(&agent.secret, json!({}))]);
    let id = commands(&root).remove(0);
    let forged =
        |id: &str| json!({ "kind": "command", "tenantId": system::TENANT_ID, "id": id, "state": "APPROVED" });
    publish(
        &world,
        [
            message(&root.secret, forged(&id)),
            message(&root.secret, forged(system::TENANT_ID)),
            message(&agent.secret, json!({ "idempotencyKey": "other", "state": "APPROVED" })),
        ],
    );
    pass_minutes(&world, 5);
    assert_eq!((state(&root, &id), is_flag_set(&root)), (json!("AWAITING_APPROVAL"), false));
    assert_eq!((commands(&root).len(), letters(&root).len()), (1, 2));
}

#[test]
fn a_bad_request_is_recorded_without_its_token_and_does_not_hold_up_its_batch() {
    let world = seeded();
    let root = Actor::root(&world);
    let [agent, revoked] = [(); 2].map(|()| root.issue("role: AGENT"));
    root.get(&format!("mutation {{ revokeToken(id: {}) {{ id }} }}", revoked.token_id()));
    let with = |changes| message(&agent.secret, changes);
    let cases = [
        (json!(agent.secret), "its format is not 1"),
        (with(json!({ "format": 2 })), "its format is not 1"),
        (with(json!({ "token": null })), "it lacks a well-formed token"),
        (with(json!({ "idempotencyKey": null })), "it lacks an idempotencyKey"),
        (with(json!({ "dryRun": agent.secret })), "of the wrong type"),
        (with(json!({ "operation": "shop.wipe" })), "its request was refused"),
        (message(token(9).expose(), json!({})), "unknown, expired or revoked"),
        (message(&revoked.secret, json!({})), "unknown, expired or revoked"),
        (message(&root.secret, json!({})), "not an agent's"),
        (with(json!({})), ""),
        (with(json!({ "reason": "another" })), "the idempotency key already belongs"),
    ];
    world.commands.state.borrow_mut().extend(cases.iter().map(|(message, _)| message.to_string()));
    block_on(world.deliver());
    assert_eq!(commands(&root).len(), 1);
    settle(&world);

    let causes = block_on(world.sql("SELECT cause FROM dead_letters ORDER BY rowid")).unwrap();
    assert_eq!(causes.len(), cases.len() - 1);
    for (row, (_, cause)) in causes.iter().zip(cases.iter().filter(|(_, cause)| !cause.is_empty())) {
        assert!(row["cause"].as_str().unwrap().contains(cause), "{row:?} lacks {cause}");
    }
    let kept = format!("{} {} {:?}", rows(&world, None), logged(&world), world.reports.state.borrow());
    for secret in [&agent.secret, &revoked.secret, &root.secret] {
        assert!(!kept.contains(&secret[4..]));
    }
}

#[test]
fn a_request_makes_one_command_whichever_call_fails_and_even_from_the_dead_letter_queue() {
    for (step, fault) in (0..4).flat_map(|step| [(step, Fault::Refused), (step, Fault::ReplyLost)]) {
        let world = seeded();
        let root = Actor::root(&world);
        let request = message(&root.issue("role: AGENT").secret, json!({}));
        world.fail_after(step, fault);
        publish(&world, [request]);
        pass_minutes(&world, 1);
        let states: Vec<_> = commands(&root).iter().map(|id| state(&root, id)).collect();
        assert_eq!(states, ["AWAITING_APPROVAL"], "{fault:?} at {step}");
    }

    let world = seeded();
    let root = Actor::root(&world);
    let request = message(&root.issue("role: AGENT").secret, json!({}));
    consume(&world, Consumer::DeadLetters, "m1", &request.to_string());
    assert_eq!((commands(&root).len(), letters(&root).len()), (1, 0));
}

/// The catalog's validator judges a message as the input of an operation that has the schema.
#[test]
fn the_published_schema_admits_just_what_the_decoder_does() {
    let mut schema: Value =
        serde_json::from_str(include_str!("../../../../../../schemas/v1/request-message.json")).unwrap();
    schema.as_object_mut().unwrap().remove("$schema");
    let catalog: Catalog = serde_json::from_value(json!({
        "format": 1,
        "origins": [{ "name": "o", "url": "https://example.com" }],
        "operations": [{ "name": "check", "risk": "read", "input": schema, "http": { "origin": "o", "run": { "path": "/" } } }],
    }))
    .unwrap();
    let is_valid = |message: &Value| {
        let input = message.as_object().unwrap().clone();
        let request = Request { operation: "check".into(), input, ..Request::default() };
        catalog.plan(system::TENANT_ID.parse().unwrap(), &request, Profile::Solo).is_ok()
    };
    let is_decoded = |message: &Value| matches!(Arrival::decode(&message.to_string()), Ok(Arrival::Produced { request, .. }) if request.check().is_ok());

    // Every field that a request has, so that a new one must be published.
    let mut whole = message(token(9).expose(), json!({}));
    for (name, value) in json!(Request::default()).as_object().unwrap() {
        whole.as_object_mut().unwrap().entry(name).or_insert(value.clone());
    }
    assert!(is_valid(&whole) && is_decoded(&whole));

    let mut values =
        vec![json!(null), json!(true), json!(1), json!(2), json!([]), json!({ "a": 1 }), json!("Upper")];
    values.extend([0, 1, 64, 65, 128, 129, 2000, 2001].map(|length| json!("x".repeat(length))));
    values.extend([json!(token(8).expose()), json!(format!("{}0", token(8).expose())), json!("command")]);
    let names = schema["properties"].as_object().unwrap().keys().map(String::as_str);
    for name in names.chain(["tenantId"]) {
        let mut changed = whole.clone();
        changed.as_object_mut().unwrap().remove(name);
        assert_eq!(is_valid(&changed), is_decoded(&changed), "without {name}");
        for value in &values {
            changed[name] = value.clone();
            assert_eq!(is_valid(&changed), is_decoded(&changed), "{name}: {value}");
        }
    }
}
