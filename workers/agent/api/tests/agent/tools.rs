use std::collections::BTreeSet;

use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_domain::{
    playbook::ServerReport,
    principal::{Role, Scope},
};
use mnemose_store::Runtime;
use serde_json::{Value, json};

use crate::scene::{Member, SERVERS, catalog, installed, read, scaling};

#[test]
fn a_change_is_previewed_approved_by_a_person_verified_and_on_record() {
    let world = installed();
    let agent = Member::agent(&world);
    let command = agent.held();
    let held = agent.call("get_command", command.clone());
    assert_eq!(held["preview"]["before"], json!({ "replicas": 2 }));
    assert_eq!(
        held["approval"]["link"],
        format!("https://console.example.com/commands/{}", command["id"].as_str().unwrap())
    );

    Member::root(&world).approve(&command["id"]);
    block_on(world.deliver());
    let done = agent.call("wait_for_command", command.clone());
    assert_eq!((&done["state"], &done["approvedBy"]), (&json!("VERIFIED"), &json!(["root"])));
    assert_eq!(done["evidence"]["verify"]["exchanges"][0]["reply"]["json"], json!({ "replicas": 2 }));

    let record = agent.call("get_record", command);
    let approval = record["receipts"].as_array().unwrap().iter().find(|receipt| receipt["kind"] == "approve");
    assert_eq!(approval.unwrap()["actor"], "root");
    assert!(record["story"].to_string().contains("the sale begins"));
}

#[test]
fn each_operation_has_its_own_schema_and_its_risk() {
    let world = installed();
    let tools = Member::agent(&world).tools();
    let tool = |name: &str| tools.iter().find(|tool| tool["name"] == name).unwrap();
    let hints =
        |name| ["readOnlyHint", "destructiveHint"].map(|hint| tool(name)["annotations"][hint] == true);
    assert_eq!(
        ["run_shop_status", "run_shop_scale", "run_shop_wipe"].map(hints),
        [[true, false], [false, false], [false, true]]
    );

    let schema = &tool("run_shop_scale")["inputSchema"];
    assert_eq!(schema["required"], json!(["reason", "target", "input"]));
    assert_eq!(schema["properties"]["input"]["properties"]["replicas"]["maximum"], 9);
    assert_eq!(schema["properties"]["target"]["enum"], json!(["shop"]));
    assert_eq!(tool("run_shop_status")["inputSchema"]["required"], json!(["reason"]));
}

#[test]
fn every_list_in_a_schema_has_items() {
    let world = installed();
    let (mut catalog, mut operation) = (catalog(), read("look"));
    operation["input"] =
        json!({ "properties": { "grid": { "type": "array", "items": { "type": ["array", "null"] } } } });
    catalog["operations"] = json!([operation]);
    Member::root(&world).apply(catalog);
    let tool = Member::agent(&world).tools().into_iter().find(|tool| tool["name"] == "run_look").unwrap();
    assert_eq!(tool["inputSchema"]["properties"]["input"]["properties"]["grid"]["items"]["items"], json!({}));
}

#[test]
fn operations_with_like_or_long_names_get_distinct_tools_that_clients_accept() {
    let world = installed();
    let long = "x".repeat(63);
    let names = ["a.b", "a_b", "a-b", "system_ping", "list_fleet", &format!("{long}1"), &format!("{long}2")];
    let mut catalog = catalog();
    catalog["operations"] = names.map(read).into();
    Member::root(&world).apply(catalog);

    let agent = Member::agent(&world);
    let tools = agent.tool_names();
    assert_eq!(tools.iter().collect::<BTreeSet<_>>().len(), 8 + names.len() + 2);
    for tool in agent.tools() {
        let name = tool["name"].as_str().unwrap();
        assert!(
            name.len() <= 48
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
        );
        if names.contains(&tool["title"].as_str().unwrap_or_default()) {
            assert_eq!(agent.call(name, json!({ "reason": "r" }))["operation"], tool["title"]);
        }
    }
}

#[test]
fn a_wrong_call_is_told_how_to_put_it_right_and_requests_nothing() {
    let world = installed();
    let agent = Member::agent(&world);
    let with = |name: &str, value: Value| {
        let mut arguments = scaling();
        arguments[name] = value;
        ("run_shop_scale", arguments)
    };
    for ((tool, arguments), advice) in [
        (with("reason", Value::Null), "`reason` is missing"),
        (with("reason", json!(" ")), "`reason` is blank"),
        (with("dry_run", json!(true)), "this tool takes dryRun, "),
        (with("dryRun", json!("true")), r#""type":"boolean""#),
        (with("replicas", json!(2)), "`replicas` belongs inside the object `input`"),
        (with("input", json!("{}")), r#""type":"object""#),
        (with("input", json!({ "replicas": 10 })), "replicas"),
        (with("target", json!("moon")), "needs one of these targets: shop"),
        (("run_site", json!({ "reason": "r" })), "`target` is missing"),
        (("get_command", json!({ "id": "7" })), "a UUID"),
        (("list_commands", json!({ "state": "done" })), "AWAITING_APPROVAL"),
        (("list_commands", json!({ "limit": 0 })), r#""maximum":50"#),
    ] {
        let error = agent.error(tool, arguments);
        assert!(error.contains(advice), "{error}");
    }
    assert_eq!(agent.call("list_commands", json!({}))["commands"], json!([]));
}

#[test]
fn a_dry_run_ends_at_its_preview_and_a_repeat_with_the_same_key_is_the_same_command() {
    let world = installed();
    let agent = Member::agent(&world);
    let mut arguments = scaling();
    (arguments["dryRun"], arguments["idempotencyKey"]) = (true.into(), "k".into());
    let first = agent.call("run_shop_scale", arguments.clone());
    block_on(world.deliver());
    let again = agent.call("run_shop_scale", arguments);
    assert_eq!((&again["id"], &again["state"]), (&first["id"], &json!("PREVIEWED")));
    assert_eq!(again["preview"]["request"]["json"], json!({ "replicas": 2 }));
}

#[test]
fn a_call_whose_command_ends_badly_is_an_error_with_the_evidence() {
    let world = installed();
    world.serve(|_| Some(mnemose_store::WebReply { status: 500, body: b"disk full".into() }));
    let (agent, arguments) = (Member::agent(&world), json!({ "reason": "r", "idempotencyKey": "k" }));
    agent.call("run_shop_status", arguments.clone());
    block_on(world.deliver());
    let result = &agent.attempt("run_shop_status", arguments)["result"];
    assert_eq!((&result["isError"], &result["structuredContent"]["state"]), (&json!(true), &json!("FAILED")));
    assert!(result["structuredContent"]["evidence"]["run"].to_string().contains("disk full"));
}

#[test]
fn with_no_executor_online_a_call_says_so_without_waiting() {
    let world = installed();
    let (agent, start) = (Member::agent(&world), world.runtime.now());
    let asked = agent.call("run_site", json!({ "target": "web01", "reason": "r" }));
    assert!(asked["next"].as_str().unwrap().starts_with("No executor is online"));
    assert_eq!(world.runtime.now(), start);
}

#[test]
fn the_fleet_comes_in_pages_with_the_age_of_each_reading() {
    let world = installed();
    let agent = Member::agent(&world);
    agent.call("run_facts", json!({ "target": "web00", "reason": "r" }));
    let data = json!({ "load": 3 }).as_object().unwrap().clone();
    Member::new(&world, Role::Executor, Scope::Full).execute(|_| ServerReport {
        checked: 1,
        data: data.clone(),
        ..ServerReport::default()
    });
    world.wait(SignedDuration::from_hours(1));

    let first = agent.call("list_fleet", json!({ "limit": 50 }));
    let reading = &first["servers"][0]["readings"][0];
    assert_eq!((&reading["ageSeconds"], &reading["data"]), (&json!(3600), &json!(data)));
    assert_eq!(
        (&first["executors"][0]["online"], &first["targets"][0]["name"]),
        (&json!(false), &json!("shop"))
    );
    let last = agent.call("list_fleet", json!({ "limit": 50, "after": first["nextPage"] }));
    assert_eq!((last["servers"].as_array().unwrap().len(), &last["nextPage"]), (SERVERS - 50, &Value::Null));
}

#[test]
fn a_deployment_is_listed_once_it_is_approved_and_a_silent_server_is_not_reported() {
    let world = installed();
    let (root, agent) = (Member::root(&world), Member::agent(&world));
    let mut hosted = catalog();
    hosted["hosting"] = json!([{ "name": "main", "enabled": true }]);
    root.apply(hosted);
    let input = json!({ "record": { "name": "wiki", "servers": ["web00"] } });
    let command =
        agent.call("run_deployment_declare", json!({ "target": "wiki", "input": input, "reason": "r" }));
    block_on(world.deliver());
    assert_eq!(agent.call("list_deployments", json!({}))["deployments"], json!([]));
    assert_eq!(agent.error("list_deployments", json!({ "id": "wiki" })), "there is no deployment wiki");

    root.approve(&command["id"]);
    block_on(world.deliver());
    let listed = &agent.call("list_deployments", json!({}))["deployments"][0];
    assert_eq!([&listed["id"], &listed["stage"]], ["wiki", "PLANNED"]);
    assert_eq!(listed["isProvisioned"], false);
    assert_eq!(listed["instances"], json!([{ "server": "web00", "standing": "NOT_REPORTED" }]));
    let alone = &agent.call("list_deployments", json!({ "id": "wiki" }))["deployments"][0];
    assert_eq!((&alone["record"]["servers"], &alone["latestBackups"]), (&json!(["web00"]), &json!([])));
}
