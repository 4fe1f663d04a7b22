//! What crosses the queues: producers' requests, dead letters and notifications.

mod dead_letters;
mod notifications;
mod outages;
mod producers;
mod receivers;

use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_store::{
    consumer::{Consumer, Delivery, Disposition},
    fakes::World,
    sweep::sweep,
};
use serde_json::{Value, json};

use crate::{code, scene::Actor};

/// Delivers until both queues are empty.
fn settle(world: &World) {
    for _ in 0..1000 {
        if world.commands.state.borrow().is_empty() && world.events.state.borrow().is_empty() {
            return;
        }
        block_on(world.deliver());
    }
    panic!("the queues never empty");
}

/// Fires the cron each minute, and gives how many events it sent again.
fn pass_minutes(world: &World, minutes: usize) -> usize {
    let minute = |_| {
        world.wait(SignedDuration::from_mins(1));
        block_on(sweep(&world.services())).unwrap();
        let sent = world.events.state.borrow().len();
        settle(world);
        sent
    };
    (0..minutes).map(minute).sum()
}

fn consume(world: &World, consumer: Consumer, id: &str, body: &str) {
    let delivery = Delivery { queue: "queue".into(), id: id.into(), body: Some(body.into()) };
    assert_eq!(block_on(consumer.consume(&world.services(), &delivery)), Disposition::Acknowledge);
}

fn logged(world: &World) -> String {
    format!("{:?}", world.runtime.log.borrow())
}

/// Gives the command's id, and delivers nothing.
#[track_caller]
fn request(by: &Actor, input: Value) -> String {
    let mutation = "mutation($input: RequestCommandInput!) { requestCommand(input: $input) { id } }";
    let reply = by.ask(mutation, json!({ "input": input }));
    assert_eq!(code(&reply), "OK", "{reply}");
    reply["data"]["requestCommand"]["id"].as_str().unwrap().into()
}

fn set_flag() -> Value {
    json!({ "operation": "flag.set", "input": { "key": "maintenance", "enabled": true } })
}

fn state(by: &Actor, id: &str) -> Value {
    by.get(&format!(r#"{{ command(id: "{id}") {{ state }} }}"#))["state"].take()
}

fn approve(by: &Actor, id: &str) {
    let digest =
        by.get(&format!(r#"{{ command(id: "{id}") {{ gate {{ digest }} }} }}"#))["gate"]["digest"].take();
    by.get(&format!(r#"mutation {{ approveCommand(id: "{id}", digest: {digest}) {{ id }} }}"#));
}

fn letters(by: &Actor) -> Vec<Value> {
    let mut page =
        by.get("{ deadLetters(first: 100) { nodes { queue messageId subjectId cause replayable } } }");
    serde_json::from_value(page["nodes"].take()).unwrap()
}
