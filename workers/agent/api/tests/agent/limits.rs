use jiff::SignedDuration;
use mnemose_domain::{
    playbook::{ServerReport, Task, TaskResult},
    principal::{Role, Scope},
};
use mnemose_store::{
    Runtime,
    fakes::{Fault, INJECTED},
};
use serde_json::{Map, Value, json};

use crate::scene::{Member, SERVERS, catalog, installed, scaling};

fn preview_of(diff: impl Fn(&str) -> String) -> Value {
    let world = installed();
    let agent = Member::agent(&world);
    let id = agent.call("run_site", json!({ "target": "all", "reason": "r" }))["id"].clone();
    Member::new(&world, Role::Executor, Scope::Full).execute(|server| {
        let (name, module) = ("Write it".into(), "copy".into());
        let task =
            Task { name, module, result: TaskResult::Changed, diff: Some(diff(server)), message: None };
        ServerReport { checked: 1, changed: 1, tasks: vec![task], ..ServerReport::default() }
    });
    agent.call("get_command", json!({ "id": id }))["preview"].clone()
}

#[test]
fn a_diff_that_servers_share_is_shown_once_and_whole() {
    let diff = "+listen 443\n".repeat(500);
    let outcomes = &preview_of(|_| diff.clone())["checkMode"]["outcomes"];
    assert_eq!(outcomes.as_array().unwrap().len(), 1);
    assert_eq!(outcomes[0]["servers"].as_array().unwrap().len(), SERVERS);
    assert_eq!(outcomes[0]["each"]["tasks"][0]["diff"], diff);
}

#[test]
fn large_diffs_are_cut_to_a_bound_and_each_cut_is_marked() {
    let preview = preview_of(|server| format!("+{server} é\n").repeat(1000));
    let text = preview.to_string();
    assert!(text.len() <= 32 * 1024 && text.contains("+web00 é"), "{}", text.len());
    assert!(text.contains("bytes left out]") && text.contains("more left out]"));
    assert_eq!(preview["changed"], SERVERS);
}

#[test]
fn the_longest_waits_end_on_time_and_stay_well_under_50_queries() {
    let world = installed();
    let agent = Member::agent(&world);
    let held = agent.held();
    for (tool, arguments, seconds) in [("wait_for_command", held, 45), ("run_shop_scale", scaling(), 20)] {
        let (calls, start) = (world.calls(), world.runtime.now());
        assert!(agent.call(tool, arguments)["next"].as_str().unwrap().contains("wait_for_command"));
        assert!(world.calls() - calls <= 35, "{tool} made {} calls", world.calls() - calls);
        let overrun = world.runtime.now().duration_since(start) - SignedDuration::from_secs(seconds);
        assert!(overrun.abs() < SignedDuration::from_millis(100));
    }
}

#[test]
fn a_failure_never_shows_its_cause_and_never_hides_the_id_of_a_recorded_request() {
    for step in 0..10 {
        let world = installed();
        let agent = Member::agent(&world);
        world.fail_after(step, Fault::Refused);
        let reply = agent.attempt("run_shop_scale", scaling());
        assert!(!reply.to_string().contains(INJECTED), "{reply}");
        let recorded = agent.call("list_commands", json!({}));
        assert_eq!(reply["result"]["structuredContent"]["id"], recorded["commands"][0]["id"], "step {step}");
    }
}

#[test]
fn a_full_page_of_large_readings_still_names_each_server_and_its_status() {
    let world = installed();
    let agent = Member::agent(&world);
    agent.call("run_facts", json!({ "target": "all", "reason": "r" }));
    let data: Map<_, _> =
        (0..40).map(|disk| (format!("disk{disk}"), json!({ "path": "x".repeat(90) }))).collect();
    Member::new(&world, Role::Executor, Scope::Full).execute(|_| ServerReport {
        checked: 1,
        data: data.clone(),
        ..ServerReport::default()
    });

    let servers = agent.call("list_fleet", json!({ "limit": 50 }))["servers"].clone();
    assert!(servers.to_string().len() <= 40 * 1024);
    assert_eq!([&servers[49]["name"], &servers[49]["readings"][0]["status"]], ["web49", "read"]);
    let alone = agent.call("list_fleet", json!({ "limit": 1 }));
    assert_eq!(alone["servers"][0]["readings"][0]["data"], json!(data));
}

#[test]
fn a_full_page_of_large_inputs_still_has_each_commands_id() {
    let world = installed();
    let mut catalog = catalog();
    catalog["operations"][2]["input"] = json!({ "additionalProperties": true });
    Member::root(&world).apply(catalog);
    let agent = Member::agent(&world);
    let input: Map<_, _> = (0..24).map(|key| (format!("key{key}"), "x".repeat(100).into())).collect();
    for _ in 0..50 {
        agent.call("run_shop_status", json!({ "input": input, "reason": "r" }));
    }
    let page = agent.call("list_commands", json!({ "limit": 50 }))["commands"].clone();
    assert!(page.to_string().len() <= 40 * 1024);
    assert_eq!(page.as_array().unwrap().iter().filter(|command| command["id"].is_string()).count(), 50);
}
