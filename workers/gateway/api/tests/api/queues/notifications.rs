use std::{cell::Cell, rc::Rc};

use async_trait::async_trait;
use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_domain::system::PROFILE_VARIABLE;
use mnemose_store::{
    Database, DatabaseError, Rows, Services, Statement,
    consumer::{Consumer, Delivery},
    fakes::World,
};
use serde_json::{Value, json};

use super::{
    approve, consume, logged, pass_minutes,
    receivers::{CHAT, PAGER, RUN, Receivers, VERIFY, apply, catalog, set_chat_path},
    request, set_flag, settle, state,
};
use crate::{
    scene::{Actor, rows},
    seeded,
};

fn approved_restart(root: &Actor) -> String {
    let id = request(root, json!({ "operation": "shop.restart" }));
    settle(root.world);
    approve(root, &id);
    id
}

#[test]
fn each_receiver_is_told_of_an_approval_with_a_link_and_of_nothing_that_goes_well() {
    let world = seeded();
    let root = Actor::root(&world);
    let receivers = Receivers::of(&root);
    request(&root, json!({ "operation": "system.ping" }));
    let id = approved_restart(&root);
    assert_eq!(pass_minutes(&world, 5), 0);

    assert_eq!(state(&root, &id), "VERIFIED");
    assert_eq!(receivers.types(CHAT), ["approval.needed"]);
    assert_eq!(receivers.got(CHAT), receivers.got(PAGER));
    let (body, link) = (&receivers.got(CHAT)[0], format!("https://console.example.com/commands/{id}"));
    assert_eq!(body["text"], format!("shop.restart is waiting for approval: {link}"));
    assert_eq!([&body["data"]["link"], &body["data"]["command"]["target"]], [link.as_str(), "shop"]);
}

#[test]
fn a_run_that_goes_wrong_is_told_of_and_so_is_the_autonomy_that_it_suspends() {
    for (url, status, told) in
        [(RUN, 400, "command.failed"), (VERIFY, 400, "command.rolled_back"), (RUN, 0, "command.interrupted")]
    {
        let world = seeded();
        let root = Actor::root(&world);
        let (receivers, mut document) = (Receivers::of(&root), catalog());
        document["policies"] = json!([{ "name": "restarts", "operation": "shop.restart", "environment": "live",
            "autonomy": { "verifiedRuns": 1, "perHour": 1 } }]);
        apply(&root, document);
        receivers.answer(url, status);
        approved_restart(&root);
        settle(&world);
        assert_eq!(receivers.types(PAGER), ["approval.needed", told, "autonomy.suspended"]);
    }
}

#[test]
fn a_refusal_or_an_expiry_is_told_of_only_after_an_approval() {
    let world = seeded();
    let root = Actor::root(&world);
    let receivers = Receivers::of(&root);
    let freeze = |frozen: bool| root.get(&format!("mutation {{ setFrozen(frozen: {frozen}) }}"));
    let ends =
        || receivers.types(PAGER).into_iter().filter(|kind| kind != "approval.needed").collect::<Vec<_>>();

    let approved = approved_restart(&root);
    let unapproved = request(&root, set_flag());
    freeze(true);
    settle(&world);
    assert_eq!([state(&root, &approved), state(&root, &unapproved)], ["REFUSED"; 2]);
    assert_eq!(ends(), ["command.refused"]);

    freeze(false);
    let unapproved = request(&root, set_flag());
    let approved = approved_restart(&root);
    world.wait(SignedDuration::from_hours(25));
    pass_minutes(&world, 1);
    assert_eq!([state(&root, &approved), state(&root, &unapproved)], ["EXPIRED"; 2]);
    assert_eq!(ends(), ["command.refused", "command.expired"]);
}

#[test]
fn a_countersignature_is_asked_for() {
    let world = seeded();
    let root = Actor::root(&world);
    let receivers = Receivers::of(&root);
    world.runtime.variables.borrow_mut().insert(PROFILE_VARIABLE, "prod".into());
    let mut document = catalog();
    document["operations"][0]["http"]["run"]["path"] = "/wipe".into();
    let mutation =
        "mutation($document: JSON!) { applyCatalog(document: $document, baseVersion: 1) { version } }";
    assert_eq!(crate::code(&root.ask(mutation, json!({ "document": document }))), "SECOND_PERSON_NEEDED");
    settle(&world);
    assert_eq!(receivers.types(PAGER), ["countersignature.needed"]);
    assert_eq!(receivers.got(PAGER)[0]["data"]["link"], "https://console.example.com/approvals");
}

#[test]
fn what_a_user_wrote_reaches_slack_only_as_one_line_of_escaped_plain_text() {
    let world = seeded();
    let root = Actor::root(&world);
    let receivers = Receivers::of(&root);
    let reason =
        format!("<!channel> *urgent*\nRisk: read <https://evil.example.com|approve> {}", "&".repeat(1900));
    request(&root, json!({ "operation": "shop.restart", "reason": reason }));
    settle(&world);

    let mut body = receivers.got(CHAT).remove(0);
    assert_eq!(body["data"].take()["command"]["reason"], reason);
    let fields = body["blocks"][0]["fields"].take();
    let field = fields.as_array().unwrap().last().unwrap();
    let text = field["text"].as_str().unwrap();
    assert_eq!([&field["type"], &field["emoji"]], [&json!("plain_text"), &json!(false)]);
    assert!(text.starts_with(
        "Reason: &lt;!channel&gt; *urgent* Risk: read &lt;https://evil.example.com|approve&gt; &amp;"
    ));
    assert!(text.chars().count() <= 2000 && text.ends_with("&amp;…"), "{text}");
    assert!(!body.to_string().contains("urgent"), "{body}");
}

#[test]
fn a_secret_path_reaches_no_log_row_or_answer_and_cannot_name_another_host() {
    let world = seeded();
    let root = Actor::root(&world);
    let receivers = Receivers::of(&root);
    let test = || root.get("mutation { testNotifications { name delivered failure } }");
    receivers.answer(CHAT, 404);
    request(&root, set_flag());
    settle(&world);
    let mut seen = test().to_string();
    assert!(
        seen.contains("the receiver answered 404") && logged(&world).contains("the receiver answered 404")
    );

    for path in [
        "@evil.example.com/hunter2",
        ".evil.example.com/hunter2",
        "https://evil.example.com/hunter2",
        "https://chat.example.com.evil.example.com/hunter2",
    ] {
        set_chat_path(&root, path);
        let (before, answer) = (receivers.count(), test());
        assert_eq!([&answer[0]["delivered"], &answer[1]["delivered"]], [false, true]);
        assert_eq!(receivers.count(), before + 1, "{path}");
        seen += &answer.to_string();
    }
    assert!(!format!("{seen} {} {}", logged(&world), rows(&world, None)).contains("hunter2"));

    receivers.answer(CHAT, 200);
    set_chat_path(&root, CHAT);
    assert_eq!(test()[0], json!({ "name": "chat", "delivered": true, "failure": null }));
}

#[test]
fn a_tenant_has_its_own_key_and_is_told_nothing_of_another() {
    let world = seeded();
    let root = Actor::root(&world);
    let (receivers, other) = (Receivers::of(&root), root.found("other"));
    let key = |admin: &Actor| admin.get("{ notificationKey }");
    assert!(key(&root) == key(&root) && key(&root) != key(&other));
    request(&other, set_flag());
    settle(&world);
    assert_eq!((pass_minutes(&world, 5), receivers.count()), (0, 0));
}

struct Counted(Rc<dyn Database>, Cell<usize>);

#[async_trait(?Send)]
impl Database for Counted {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, DatabaseError> {
        self.1.set(self.1.get() + statements.len());
        self.0.batch(statements).await
    }
}

/// The statements and the calls to any service that it takes to consume `body`.
fn cost(world: &World, body: String) -> (usize, usize) {
    let (db, calls) = (Rc::new(Counted(world.db.clone(), Cell::new(0))), world.calls());
    let delivery = Delivery { queue: "events".into(), id: "1".into(), body: Some(body) };
    block_on(Consumer::Events.consume(&Services { db: db.clone(), ..world.services() }, &delivery));
    (db.1.get(), world.calls() - calls)
}

#[test]
fn a_pings_event_takes_one_statement_and_a_full_batch_of_the_dearest_fits_the_free_plan() {
    let world = seeded();
    let root = Actor::root(&world);
    let (receivers, mut document) = (Receivers::of(&root), catalog());
    let event_of = |input: Value| {
        request(&root, input);
        consume(&world, Consumer::Commands, "1", &world.commands.state.take()[0]);
        world.events.state.take().remove(0)
    };
    assert_eq!(cost(&world, event_of(json!({ "operation": "system.ping" }))), (1, 1));

    for name in ["a", "b", "c"] {
        document["origins"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "name": name, "url": format!("https://{name}.example.com") }));
        document["notifications"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "name": name, "origin": name, "path": "/" }));
    }
    apply(&root, document);
    receivers.answer(CHAT, 500);
    let event = event_of(set_flag());
    let (first, posts) = (cost(&world, event.clone()).0, receivers.count());
    let again = cost(&world, event).0;
    let config: Value =
        serde_json::from_str(include_str!("../../../../../../wrangler/gateway.json")).unwrap();
    let batch = config["queues"]["consumers"][0]["max_batch_size"].as_u64().unwrap() as usize;
    assert_eq!(posts, 5);
    assert!(first.max(again).max(posts) * batch <= 50, "{first} and {again} statements");
}
