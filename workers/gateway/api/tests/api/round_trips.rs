//! How often a request waits for the database, and that the early start of a query gives nothing away.

use std::{cell::Cell, rc::Rc};

use async_trait::async_trait;
use futures::executor::block_on;
use mnemose_api::Endpoint;
use mnemose_store::{Database, DatabaseError, Rows, Services, Statement, fakes::Fault};
use serde_json::{Value, json};

use crate::{ANONYMOUS, PROBE, ask, body, code, post, scene::Actor, seeded};

const PING: &str = r#"mutation { requestCommand(input: { operation: "system.ping" }) { id } }"#;

struct Counter(Rc<dyn Database>, Cell<usize>);

#[async_trait(?Send)]
impl Database for Counter {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, DatabaseError> {
        self.1.update(|count| count + 1);
        self.0.batch(statements).await
    }
}

/// The reply, and the round trips that it took.
pub fn counted(actor: &Actor, query: &str) -> (Value, usize) {
    let counter = Rc::new(Counter(actor.world.db.clone(), Cell::new(0)));
    let services = Services { db: counter.clone(), ..actor.world.services() };
    let request = post(ANONYMOUS, &json!({ "query": query }))
        .with_header("authorization", format!("Bearer {}", actor.secret));
    (body(&block_on(Endpoint::GraphQl.answer(&services, request))), counter.1.get())
}

#[test]
fn fields_share_one_round_trip_and_the_check_of_a_token_in_use_joins_it() {
    let world = seeded();
    let root = Actor::root(&world);
    let query = "{ commands { nodes { id } } members { nodes { name } } record { receipts } }";
    let [(first, first_took), (second, second_took)] = [(); 2].map(|()| counted(&root, query));
    assert_eq!((code(&first), &first["data"]["members"]["nodes"][0]["name"]), ("OK", &json!("root")));
    assert_eq!((first_took, second_took), (2, 1));
    assert_eq!(first, second);
}

#[test]
fn a_page_of_commands_takes_one_more_for_all_their_receipts() {
    let world = seeded();
    let root = Actor::root(&world);
    for _ in 0..100 {
        root.get(PING);
    }
    block_on(world.deliver());
    let fields = "nodes { number at kind commandId summary }";
    let (reply, took) = counted(
        &root,
        &format!("{{ commands(first: 100) {{ nodes {{ id receipts(first: 10) {{ {fields} }} }} }} }}"),
    );
    let commands = reply["data"]["commands"]["nodes"].as_array().unwrap();
    assert_eq!((commands.len(), took), (100, 2));
    for command in commands.iter().step_by(33) {
        let (id, receipts) = (&command["id"], &command["receipts"]);
        let search =
            format!("{{ receipts(filter: {{ commandId: {id} }}, newestFirst: false) {{ {fields} }} }}");
        assert!(receipts["nodes"].as_array().unwrap().len() > 1);
        assert_eq!(*receipts, root.get(&search));
    }
}

#[test]
fn a_commands_receipts_are_paged_and_are_not_for_the_installers_probe() {
    let world = seeded();
    let root = Actor::root(&world);
    let id = ask(&world, PROBE, PING)["data"]["requestCommand"]["id"].clone();
    block_on(world.deliver());
    let query = |arguments: &str| {
        let page = "nodes { kind } pageInfo { hasNextPage endCursor }";
        format!("{{ command(id: {id}) {{ receipts({arguments}) {{ {page} }} }} }}")
    };
    let page = |arguments: &str| root.get(&query(arguments))["receipts"].take();
    let (all, first) = (page("first: 100"), page("first: 1"));
    let rest = page(&format!("after: {}", first["pageInfo"]["endCursor"]));
    assert_eq!([&first, &rest].map(|page| &page["pageInfo"]["hasNextPage"]), [true, false]);
    assert_eq!(first["nodes"], json!([{ "kind": "request" }]));
    assert_eq!(rest["nodes"].as_array().unwrap()[..], all["nodes"].as_array().unwrap()[1..]);
    assert_eq!(code(&ask(&world, PROBE, &query("first: 1"))), "FORBIDDEN");
}

#[test]
fn a_query_is_answered_as_whom_the_token_stands_for_now() {
    let world = seeded();
    let root = Actor::root(&world);
    let admin = root.issue("role: ADMIN");
    let (id, token) = (admin.id(), admin.token_id());
    let query = "{ tenants { nodes { slug } } }";
    assert_eq!(admin.code(query), "OK");
    for (role, verdict) in [("VIEWER", "FORBIDDEN"), ("ADMIN", "OK")] {
        root.get(&format!("mutation {{ setMemberRole(id: {id}, role: {role}) {{ id }} }}"));
        assert_eq!(admin.code(query), verdict);
    }
    root.get(&format!("mutation {{ revokeToken(id: {token}) {{ id }} }}"));
    let (reply, _) = counted(&admin, query);
    assert_eq!((code(&reply), reply.get("data")), ("UNAUTHENTICATED", None));
}

#[test]
fn a_check_that_fails_takes_the_early_answer_with_it() {
    let world = seeded();
    let root = Actor::root(&world);
    assert!(root.works());
    world.fail_after(0, Fault::Refused);
    let (reply, _) = counted(&root, "{ viewer { scope } }");
    assert_eq!((code(&reply), reply.get("data")), ("INTERNAL", None));
}

#[test]
fn a_mutation_reads_with_its_check_and_then_commits_once() {
    let world = seeded();
    let root = Actor::root(&world);
    assert!(root.works());
    let (reply, took) = counted(&root, r#"mutation { setFeatureFlag(key: "a", enabled: true) { enabled } }"#);
    assert_eq!((code(&reply), took), ("OK", 2));
}

#[test]
fn a_mutation_that_was_started_as_the_wrong_caller_runs_once_as_the_right_one() {
    let world = seeded();
    let root = Actor::root(&world);
    let admin = root.issue("role: ADMIN");
    root.get(&format!("mutation {{ setMemberRole(id: {}, role: OPERATOR) {{ id }} }}", admin.id()));
    admin.get(PING);
    let commands = root.get("{ commands { nodes { requestedBy { role } } } }");
    assert_eq!(commands["nodes"], json!([{ "requestedBy": { "role": "OPERATOR" } }]));
}
