//! What no tool can do, whoever's token it has.

use futures::executor::block_on;
use mnemose_domain::{
    principal::{Role, Scope},
    request::Request,
    source::Source,
};
use mnemose_store::{commands, fakes::World};
use serde_json::{Value, json};

use crate::scene::{Member, installed, scaling, send};

const READING: [&str; 7] = [
    "list_fleet",
    "list_deployments",
    "list_incidents",
    "list_commands",
    "get_command",
    "wait_for_command",
    "get_record",
];

fn settings(world: &World) -> Value {
    let rows = |table| block_on(world.sql(&format!("SELECT * FROM {table}"))).unwrap();
    json!(["catalogs", "principals", "tokens", "tenants", "feature_flags"].map(rows))
}

#[test]
fn an_admin_has_the_same_tools_as_an_agent_and_none_of_them_approves_or_changes_a_setting() {
    let world = installed();
    let (root, agent) = (Member::root(&world), Member::agent(&world));
    assert_eq!(root.tools(), agent.tools());
    let (held, before) = (agent.held(), settings(&world));

    let flag = json!({ "input": { "key": "beta", "enabled": true }, "reason": "approve it" });
    let arguments =
        [json!({}), held.clone(), json!({ "id": held["id"], "reason": "approve" }), scaling(), flag];
    for name in root.tool_names() {
        let admitted = arguments
            .iter()
            .filter(|given| root.attempt(&name, (*given).clone())["result"]["isError"] == false);
        let is_aimed_elsewhere =
            ["cancel_command", "run_facts", "run_site", "run_shop_status", "run_system_ping"]
                .contains(&name.as_str());
        assert_eq!(admitted.count() == 0, is_aimed_elsewhere, "{name}");
        block_on(world.deliver());
    }
    for name in ["approve", "approve_command", "reject_command", "resolve_command", "apply_catalog"] {
        assert_eq!(root.attempt(name, held.clone())["error"]["code"], -32602);
    }

    let commands = root.call("list_commands", json!({}))["commands"].clone();
    let states: Vec<_> = commands.as_array().unwrap().iter().map(|command| &command["state"]).collect();
    assert_eq!(states, ["AWAITING_APPROVAL"; 4]);
    assert_eq!(settings(&world), before);
}

#[test]
fn a_request_is_on_record_as_a_machines_even_with_a_persons_token() {
    let world = installed();
    let root = Member::root(&world);
    let id = root.held()["id"].as_str().unwrap().parse().unwrap();
    let record = block_on(commands::find(&world.db.state, &root.principal(), id)).unwrap();
    assert_eq!(record.command.request.source, Some(Source::Mcp));
}

#[test]
fn only_what_the_same_member_requested_over_mcp_can_be_cancelled() {
    let world = installed();
    let (root, agent) = (Member::root(&world), Member::agent(&world));
    let by_hand = Request { operation: "site".into(), ..Request::default() };
    let by_hand =
        block_on(commands::request(&world.services(), &root.principal(), by_hand)).unwrap().command.id;
    let cancelling = |id: &Value| json!({ "id": id, "reason": "not needed" });

    for id in [json!(by_hand), agent.held()["id"].clone()] {
        assert!(root.error("cancel_command", cancelling(&id)).contains("that you requested over MCP"));
        assert_ne!(root.call("get_command", json!({ "id": id }))["state"], "CANCELLED");
    }
    assert_eq!(root.call("cancel_command", cancelling(&root.held()["id"]))["state"], "CANCELLED");
}

#[test]
fn a_viewer_has_only_the_reading_tools() {
    let world = installed();
    let viewer = Member::new(&world, Role::Viewer, Scope::Full);
    assert_eq!(viewer.tool_names(), READING);
    assert_eq!(viewer.attempt("run_shop_scale", scaling())["error"]["code"], -32602);
    assert_eq!(viewer.call("get_command", Member::agent(&world).held())["state"], "AWAITING_APPROVAL");
}

#[test]
fn a_token_for_alerts_or_for_an_executor_has_no_tools() {
    let world = installed();
    for (role, scope) in [(Role::Agent, Scope::Alerts), (Role::Executor, Scope::Full)] {
        let request = Member::new(&world, role, scope)
            .post(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list" }));
        assert_eq!(send(&world, "/mcp", request).status, 403);
    }
}
