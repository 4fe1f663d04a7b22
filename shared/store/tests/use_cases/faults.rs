//! Fails, and kills, a ping's whole life at each of its calls in turn.

use std::pin::pin;

use futures::{FutureExt, executor::block_on};
use jiff::SignedDuration;
use mnemose_store::{
    commands,
    fakes::{Fault, World},
    sweep::sweep,
};

use crate::{ROOT, column, ping, record, seeded, tick};

/// A ping whose first message is lost, so that the sweep's calls are among those that fail.
async fn life(world: &World) {
    let services = world.services();
    drop(commands::request(&services, &ROOT, ping("n", Some("k"))).await);
    world.commands.state.take();
    world.wait(SignedDuration::from_mins(1));
    drop(sweep(&services).await);
    world.deliver().await;
}

fn calls_in_a_life() -> usize {
    let world = seeded();
    block_on(life(&world));
    world.calls()
}

/// The client repeats its request and the cron goes on. That must be enough.
fn assert_recovers(world: &World, case: &str) {
    let id = block_on(commands::request(&world.services(), &ROOT, ping("n", Some("k")))).unwrap().command.id;
    for _ in 0..3 {
        tick(world);
        block_on(world.deliver());
    }
    let record = record(world, id);
    assert_eq!(column(world, "SELECT state FROM commands"), ["VERIFIED"], "{case}");
    assert!(matches!(&record.events[..], [event] if event.delivered_at.is_some()), "{case}");
    assert!(record.result().is_some(), "{case}");
    let versions: Vec<_> = (1..=record.command.progress.version).collect();
    assert_eq!(column(world, "SELECT command_version FROM receipts ORDER BY number"), versions, "{case}");
    assert_eq!(
        column(world, "SELECT due_at FROM commands UNION SELECT due_at FROM events"),
        [serde_json::Value::Null],
        "{case}"
    );
}

#[test]
fn a_ping_takes_a_known_number_of_calls() {
    let (request, sweep, run, event) = (2, 2, 6, 1);
    assert_eq!(calls_in_a_life(), request + sweep + run + event);
}

#[test]
fn a_ping_survives_a_failure_or_a_lost_reply_at_any_call() {
    for call in 0..calls_in_a_life() {
        for fault in [Fault::Refused, Fault::ReplyLost] {
            let world = seeded();
            world.fail_after(call, fault);
            block_on(life(&world));
            assert!(world.calls() > call);
            assert_recovers(&world, &format!("{fault:?} at call {call}"));
        }
    }
}

#[test]
fn a_ping_survives_being_killed_with_its_queues_before_any_call() {
    for call in 0..calls_in_a_life() {
        let world = seeded();
        {
            let mut life = pin!(life(&world));
            while world.calls() < call {
                assert!(life.as_mut().now_or_never().is_none());
            }
        }
        world.commands.state.take();
        world.events.state.take();
        assert_recovers(&world, &format!("killed before call {call}"));
    }
}
