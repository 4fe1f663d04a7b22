use futures::executor::block_on;
use mnemose_api::Endpoint;
use mnemose_domain::executor::MAX_CALL_BYTES;
use mnemose_store::fakes::{Fault, INJECTED};
use serde_json::{Value, json};

use crate::{ANONYMOUS, body, post, scene::Actor, seeded};

fn send(actor: &Actor, envelope: Value) -> (u16, Value) {
    let request = post(ANONYMOUS, &envelope).with_header("authorization", format!("Bearer {}", actor.secret));
    let response = block_on(Endpoint::Executor.answer(&actor.world.services(), request));
    (response.status, body(&response))
}

fn call(actor: &Actor, call: Value) -> Value {
    let (status, answer) = send(actor, json!({ "format": 1, "call": call }));
    assert_eq!(status, 200, "{answer}");
    answer
}

#[test]
fn a_call_that_cannot_be_served_is_told_why_and_whether_to_try_again() {
    let world = seeded();
    let root = Actor::root(&world);
    let executor = root.issue("role: EXECUTOR");
    let stranger = Actor { world: &world, secret: format!("mnm_{}", "0".repeat(64)) };
    let leave = json!({ "format": 1, "call": "leave" });
    let cases = [
        (&stranger, leave.clone(), 401, "unknown, expired or revoked"),
        (&root, leave.clone(), 403, "--role executor"),
        (&executor, json!({ "format": 2, "call": "dance" }), 400, "knows only format 1"),
        (&executor, json!({ "format": 1, "call": "dance" }), 400, "malformed"),
        (&executor, json!("x".repeat(MAX_CALL_BYTES)), 413, "larger than the limit"),
    ];
    for (actor, envelope, status, cause) in cases {
        let (found, answer) = send(actor, envelope);
        assert!(found == status && answer["error"].as_str().unwrap().contains(cause), "{found} {answer}");
    }
    world.fail_after(1, Fault::Refused);
    let (status, answer) = send(&executor, leave);
    assert!(status == 500 && !answer.to_string().contains(INJECTED), "{answer}");
}

#[test]
fn a_playbooks_servers_log_and_forecast_are_shown_to_its_tenant_alone() {
    let world = seeded();
    let root = Actor::root(&world);
    root.get(
        r#"mutation { applyCatalog(baseVersion: 0, document: {
            format: 1, fleets: [{ name: "main" }], servers: [{ name: "www1", fleet: "main" }], repository: { digest: "d" },
            operations: [{ name: "site", risk: "mutating", targets: ["all"], ansible: { playbook: "s.yml", verify: "unchanged" } }]
        }) { version } }"#,
    );
    let asked = root.get(r#"mutation { requestCommand(input: { operation: "site", audit: true }) { id dryRun execution { noExecutorOnline } } }"#);
    assert_eq!((&asked["dryRun"], &asked["execution"]["noExecutorOnline"]), (&json!(true), &json!(true)));
    let show = |fields: &str| root.get(&format!("{{ command(id: {}) {{ {fields} }} }}", asked["id"]));

    let attempt = "00000000-0000-4000-8000-00000000000a";
    let other = root.found("other");
    let [foreign, own] = [&other, &root].map(|admin| {
        let executor = admin.issue("role: EXECUTOR");
        call(&executor, json!({ "enrol": { "publicKey": "age1a", "version": "1", "ansibleVersion": "2" } }));
        executor
    });
    assert_eq!(call(&foreign, json!({ "claim": { "attempt": attempt } })), "nothing");
    assert_eq!(call(&own, json!({ "claim": { "attempt": attempt } }))["job"]["checkMode"], true);
    call(&own, json!({ "heartbeat": { "attempt": attempt, "log": { "text": "TASK", "offset": 3 } } }));
    assert_eq!(
        show("execution { servers noExecutorOnline log { phase text offset } }")["execution"],
        json!({ "servers": ["www1"], "noExecutorOnline": false, "log": { "phase": "PREVIEW", "text": "TASK", "offset": 3 } }),
    );

    let task = json!({ "name": "Greet", "module": "copy", "result": "changed", "diff": "+hello" });
    let server = json!({ "status": "ok", "checked": 1, "changed": 1, "unpredicted": 0, "tasks": [task], "omitted": 0, "data": {} });
    let report =
        json!({ "ending": { "kind": "exited", "code": 0 }, "servers": { "www1": server }, "log": "" });
    call(&own, json!({ "report": { "attempt": attempt, "phase": "preview", "report": report } }));
    let forecast = &show("gate { preview { forecast { changed document } } }")["gate"]["preview"]["forecast"];
    assert_eq!(forecast["document"]["report"]["servers"]["www1"]["tasks"][0]["diff"], "+hello");
    let story = root.get(&format!("{{ story(commandId: {}) }}", asked["id"])).to_string();
    assert!(
        story.contains("a drift audit of site")
            && story.contains("ran s.yml in check mode: www1 would change at"),
        "{story}"
    );

    let servers = |admin: &Actor| {
        admin.get("{ servers { nodes { environment readings { status } } } }")["nodes"].clone()
    };
    assert_eq!(
        servers(&root),
        json!([{ "environment": "production", "readings": [{ "status": "DRIFTED" }] }])
    );
    assert_eq!(servers(&other), json!([]));
}
