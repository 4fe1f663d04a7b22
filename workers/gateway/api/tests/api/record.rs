use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_store::{Runtime, WebReply, fakes::World};
use serde_json::{Value, json};

use crate::{code, scene::Actor, seeded};

/// Every match, read two at a time.
fn numbers(reader: &Actor, filter: &Value, newest_first: bool) -> Vec<u64> {
    let query = "query($filter: ReceiptFilter, $newest: Boolean!, $after: String) {
        receipts(filter: $filter, newestFirst: $newest, first: 2, after: $after) {
          nodes { number } pageInfo { hasNextPage endCursor } } }";
    let (mut numbers, mut after) = (Vec::new(), Value::Null);
    loop {
        let reply = reader.ask(query, json!({ "filter": filter, "newest": newest_first, "after": after }));
        assert_eq!(code(&reply), "OK", "{reply}");
        let page = &reply["data"]["receipts"];
        numbers.extend(page["nodes"].as_array().unwrap().iter().map(|node| node["number"].as_u64().unwrap()));
        if page["pageInfo"]["hasNextPage"] == false {
            return numbers;
        }
        after = page["pageInfo"]["endCursor"].clone();
    }
}

fn file(by: &Actor, input: Value) -> Value {
    let mutation =
        "mutation($input: FileReceiptInput!) { fileReceipt(input: $input) { number kind summary } }";
    by.ask(mutation, json!({ "input": input }))
}

/// Requests a command, approves it if it is held, and lets it finish.
fn run(root: &Actor, input: &str) -> Value {
    let id = root.get(&format!("mutation {{ requestCommand(input: {{ {input} }}) {{ id }} }}"))["id"].clone();
    block_on(root.world.deliver());
    let command = root.get(&format!("{{ command(id: {id}) {{ state gate {{ digest }} }} }}"));
    if command["state"] == "AWAITING_APPROVAL" {
        root.get(&format!(
            "mutation {{ approveCommand(id: {id}, digest: {}) {{ id }} }}",
            command["gate"]["digest"]
        ));
        block_on(root.world.deliver());
    }
    id
}

fn story(root: &Actor, id: &Value) -> Vec<String> {
    serde_json::from_value(root.get(&format!("{{ story(commandId: {id}) }}"))).unwrap()
}

#[test]
fn receipts_are_found_by_each_filter_in_either_order() {
    let world = seeded();
    let root = Actor::root(&world);
    let operator = root.issue("role: OPERATOR");
    let mut times = Vec::new();
    for (by, summary) in [(&operator, r#"Said "100%""#), (&root, "b"), (&operator, "c"), (&operator, "d")] {
        world.wait(SignedDuration::from_secs(1));
        times.push(world.runtime.now());
        file(by, json!({ "summary": summary }));
    }
    world.wait(SignedDuration::from_secs(1));
    let ping = run(&root, r#"operation: "system.ping""#);

    for (filter, expected) in [
        (json!({}), (1..=11).collect()),
        (json!({ "kind": "manual-change" }), vec![3, 4, 5, 6]),
        (json!({ "actor": "t" }), vec![3, 5, 6]),
        (json!({ "commandId": ping }), (7..=11).collect()),
        (json!({ "commandId": ping, "since": times[0], "kind": "verify" }), vec![11]),
        (json!({ "since": times[0], "until": times[3] }), vec![3, 4, 5]),
        (json!({ "since": times[1], "actor": "t" }), vec![5, 6]),
        (json!({ "since": times[3] }), (6..=11).collect()),
        (json!({ "text": r#"said "100%"# }), vec![3]),
        (json!({ "actor": "nobody" }), vec![]),
    ] {
        assert_eq!(numbers(&root, &filter, false), expected, "{filter}");
        assert_eq!(numbers(&root, &filter, true), expected.into_iter().rev().collect::<Vec<_>>(), "{filter}");
    }
}

#[test]
fn a_change_made_by_hand_is_filed_even_during_a_freeze() {
    let world = seeded();
    let root = Actor::root(&world);
    root.get("mutation { setFrozen(frozen: true) }");
    let filed = file(&root, json!({ "summary": "Restarted it", "target": "db", "reason": "it hung" }));
    let summary = r#"root (admin) reported an unverified change to db, made by hand: "Restarted it", saying "it hung"."#;
    assert_eq!(
        filed["data"]["fileReceipt"],
        json!({ "number": 2, "kind": "manual-change", "summary": summary })
    );
    for summary in [" ".into(), "a\nb".into(), "x".repeat(501)] {
        assert_eq!(code(&file(&root, json!({ "summary": summary }))), "BAD_INPUT");
    }
}

#[test]
fn sealing_on_request_leaves_nothing_unsealed_and_repeats_harmlessly() {
    let world = seeded();
    let root = Actor::root(&world);
    for count in 1..=3 {
        file(&root, json!({ "summary": "x" }));
        assert_eq!(root.get("{ record { sealedThrough } }")["sealedThrough"], count - 1);
        for _ in 0..2 {
            let record = root.get("mutation { sealRecord { receipts sealedThrough fault } }");
            assert_eq!(record, json!({ "receipts": count, "sealedThrough": count, "fault": null }));
        }
    }
    let page = root.get("{ checkpoints(first: 2) { nodes { number } pageInfo { endCursor } } }");
    assert_eq!(page["nodes"], json!([{ "number": 3 }, { "number": 2 }]));
    let rest =
        format!("{{ checkpoints(after: {}) {{ nodes {{ number }} }} }}", page["pageInfo"]["endCursor"]);
    assert_eq!(root.get(&rest)["nodes"], json!([{ "number": 1 }]));
}

/// `web.restart` has no preview, and may run unattended after one verified run.
fn with_service(health: &'static str) -> World {
    let world = seeded();
    world.serve(move |request| {
        let body =
            if request.method == "GET" { json!({ "health": health }).to_string() } else { String::new() };
        Some(WebReply { status: 200, body: body.into() })
    });
    let catalog = json!({
        "format": 1,
        "origins": [{ "name": "web", "url": "https://web.example.com" }],
        "targets": [{ "name": "web", "environment": "staging", "origin": "web" }],
        "operations": [{ "name": "web.restart", "risk": "mutating", "targets": ["web"], "http": {
            "run": { "method": "POST", "path": "/restart" },
            "verify": { "path": "/health", "expect": { "json": { "/health": "up" } } },
        } }],
        "policies": [{ "name": "routine", "operation": "web.restart", "environment": "staging",
            "autonomy": { "verifiedRuns": 1, "perHour": 5 } }],
    });
    let apply = "mutation($catalog: JSON!) { applyCatalog(document: $catalog, baseVersion: 0) { version } }";
    assert_eq!(code(&Actor::root(&world).ask(apply, json!({ "catalog": catalog }))), "OK");
    world
}

#[test]
fn the_story_of_a_run_that_answers_well_and_fails_its_verification_is_no_success() {
    let world = with_service("down");
    let root = Actor::root(&world);
    let id = run(&root, r#"operation: "web.restart", reason: "it is slow""#);
    assert_eq!(
        story(&root, &id),
        [
            r#"At 2027-01-15T08:00:00Z, root (admin) asked to run web.restart on web in staging, saying "it is slow"."#,
            "The operation was declared as mutating, and its input was empty.",
            "There was no preview, as the operation has no way to look beforehand.",
            "Its request would be POST https://web.example.com/restart.",
            "It was held for a person, because its policy needs 1 verified runs that a person approved, and there are 0.",
            "At 2027-01-15T08:00:00Z, root (admin) approved it.",
            "An attempt to run it began.",
            "For the run, Mnemose sent POST https://web.example.com/restart and got 200.",
            "It ran and got the answer that it expected, which was not yet verified.",
            r#"For the verification, Mnemose sent GET https://web.example.com/health and got 200 with {"health":"down"}."#,
            r#"The attempt failed: the verification failed: /health is "down", not "up"."#,
            r#"It ended as FAILED: it did not work, and nothing is known to have been undone (the verification failed: /health is "down", not "up")."#,
        ]
    );
}

#[test]
fn the_story_of_an_unattended_run_names_its_policy_and_history_and_any_lost_evidence() {
    let world = with_service("up");
    let root = Actor::root(&world);
    let [first, second] = [(); 2].map(|()| run(&root, r#"operation: "web.restart""#));
    world.reports.state.take();
    let told = story(&root, &second).join("\n");
    for part in [
        "The policy routine licensed it to run with no person's approval.",
        &format!("approved and verified commands: {};", first.as_str().unwrap()),
        "is missing from the reports bucket",
        "It ended as VERIFIED",
    ] {
        assert!(told.contains(part), "{part} in:\n{told}");
    }
}

#[test]
fn a_story_says_what_the_preview_showed() {
    let world = seeded();
    let root = Actor::root(&world);
    let told = story(&root, &run(&root, r#"operation: "flag.set", input: { key: "beta", enabled: true }"#));
    for sentence in
        ["The preview showed enabled = false.", r#"The verification found {"enabled":true,"key":"beta"}."#]
    {
        assert!(told.iter().any(|line| line == sentence), "{sentence} in {told:#?}");
    }
}
