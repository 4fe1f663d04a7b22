use futures::executor::block_on;
use mnemose_store::fakes::World;
use serde_json::{Value, json};

use crate::{Caller, PROBE, ROOT, ask_with, code, seeded};

fn request(world: &World, caller: Caller, input: Value) -> Value {
    let mutation = "mutation($input: RequestCommandInput!) { requestCommand(input: $input) { id state } }";
    ask_with(world, caller, mutation, json!({ "input": input }))
}

fn request_ping(world: &World, caller: Caller) -> Value {
    request(world, caller, json!({ "operation": "system.ping" }))["data"]["requestCommand"]["id"].clone()
}

fn show(world: &World, caller: Caller, id: &Value) -> Value {
    let query = "query($id: ID!) { command(id: $id) {
        operation state input reason requestedAt finishedAt failure evidence { document } events { nodes { kind deliveredAt } }
    } }";
    ask_with(world, caller, query, json!({ "id": id }))
}

#[test]
fn a_ping_is_followed_to_its_evidence_and_its_text_comes_back_unchanged() {
    let world = seeded();
    let text = "'); DROP TABLE commands; -- \"🦀\" \\n\n?1";
    let reply = request(
        &world,
        PROBE,
        json!({ "operation": "system.ping", "input": { "nonce": text }, "reason": text }),
    );
    let requested = &reply["data"]["requestCommand"];
    assert_eq!(requested["state"], "REQUESTED");
    block_on(world.deliver());

    let now = "2027-01-15T08:00:00Z";
    assert_eq!(
        show(&world, PROBE, &requested["id"])["data"]["command"],
        json!({
            "operation": "system.ping",
            "state": "VERIFIED",
            "input": { "nonce": text },
            "reason": text,
            "requestedAt": now,
            "finishedAt": now,
            "failure": null,
            "evidence": { "document": {
                "format": 1,
                "commandId": requested["id"],
                "input": { "nonce": text },
                "runnerBuild": "test-build",
                "observedAt": now,
                "phase": "run",
            } },
            "events": { "nodes": [{ "kind": "command.finished", "deliveredAt": now }] },
        })
    );
}

#[test]
fn the_probe_cannot_see_another_principals_command() {
    let world = seeded();
    assert_eq!(code(&show(&world, PROBE, &request_ping(&world, ROOT))), "NOT_FOUND");
    assert_eq!(code(&show(&world, ROOT, &request_ping(&world, PROBE))), "OK");
}

#[test]
fn evidence_that_was_altered_later_is_not_shown() {
    let world = seeded();
    let id = request_ping(&world, ROOT);
    block_on(world.deliver());
    world.reports.state.borrow_mut().values_mut().for_each(|document| *document = br#""altered""#.into());
    let reply = show(&world, ROOT, &id);
    assert_eq!(code(&reply), "NOT_FOUND");
    assert!(!reply.to_string().contains("altered"));
}

#[test]
fn a_bad_request_names_its_fault_and_makes_no_command() {
    let world = seeded();
    for (input, fault) in [
        (json!({ "operation": "system.pong" }), "declares no operation system.pong"),
        (json!({ "operation": "system.ping", "input": { "once": 1 } }), "has no property \"once\""),
        (json!({ "operation": "system.ping", "input": "{}" }), "must be a JSON object"),
        (json!({ "operation": "system.ping", "reason": "r".repeat(2001) }), "limit of 2000"),
        (json!({ "operation": "system.ping", "idempotencyKey": "k".repeat(129) }), "limit of 128"),
        (json!({ "operation": 7 }), "String"),
        (json!(null), "RequestCommandInput"),
    ] {
        let reply = request(&world, ROOT, input);
        assert_eq!(code(&reply), "BAD_INPUT", "{reply}");
        assert!(reply["errors"][0]["message"].as_str().unwrap().contains(fault), "{reply}");
    }
    assert_eq!(code(&show(&world, ROOT, &json!("7"))), "BAD_INPUT");
    assert!(block_on(world.sql("SELECT id FROM commands")).unwrap().is_empty());
}

#[test]
fn an_idempotency_key_repeats_the_command_and_is_refused_with_another_reason() {
    let world = seeded();
    let keyed = |reason| {
        request(&world, ROOT, json!({ "operation": "system.ping", "idempotencyKey": "k", "reason": reason }))
    };
    let first = keyed("one");
    assert_eq!((code(&first), &first), ("OK", &keyed("one")));
    assert_eq!(code(&keyed("two")), "BAD_INPUT");
}
