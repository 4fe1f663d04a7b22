use std::{cell::RefCell, rc::Rc};

use async_trait::async_trait;
use futures::executor::block_on;
use mnemose_domain::lifecycle::{MAX_ATTEMPTS, State};
use mnemose_store::{
    Database, DatabaseError, Rows, Services, Statement,
    fakes::{Fault, Messages, World},
    sweep::{MAX_RESENDS, RESENDS_PER_SWEEP, sweep},
};

use crate::{column, logged, record, request_ping, seeded, tick};

/// Loses every message on `queue` for two days, and gives the minutes at which one was sent again.
fn lose_all(world: &World, queue: &Messages) -> Vec<u32> {
    queue.take();
    (1..=48 * 60)
        .filter(|_| {
            tick(world);
            !queue.take().is_empty()
        })
        .collect()
}

#[test]
fn what_was_just_sent_is_not_sent_again() {
    let world = seeded();
    request_ping(&world);
    block_on(sweep(&world.services())).unwrap();
    assert_eq!(world.commands.state.borrow().len(), 1);
}

#[test]
fn a_command_that_no_runner_takes_is_sent_with_back_off_and_expires_after_a_day() {
    let world = seeded();
    let id = request_ping(&world);
    let minutes = lose_all(&world, &world.commands.state);

    assert_eq!(minutes[..9], [1, 2, 4, 8, 16, 32, 64, 124, 184]);
    assert_eq!((minutes.len(), minutes.last()), (MAX_RESENDS as usize, Some(&(24 * 60 + 4))));
    assert_eq!(record(&world, id).command.progress.state, State::Expired);
}

#[test]
fn an_event_that_never_arrives_is_given_up_and_stays_undelivered() {
    let world = seeded();
    let id = request_ping(&world);
    world.fail_after(5, Fault::Refused);
    block_on(world.deliver());

    assert_eq!(lose_all(&world, &world.events.state).len(), MAX_RESENDS as usize);
    assert_eq!(record(&world, id).events[0].delivered_at, None);
    assert_eq!(logged(&world, "event.abandoned"), 1);
}

#[test]
fn a_ping_that_dies_in_every_attempt_ends_interrupted() {
    let world = seeded();
    let id = request_ping(&world);
    for attempt in 0..MAX_ATTEMPTS {
        // It is loaded, its last lease is ended if it had one, and it is started.
        world.fail_after(if attempt == 0 { 2 } else { 3 }, Fault::Refused);
        block_on(world.deliver());
        world.commands.state.take();
        tick(&world);
    }
    block_on(world.deliver());
    let progress = record(&world, id).command.progress;
    assert_eq!((progress.state, progress.attempts), (State::Interrupted, MAX_ATTEMPTS));
}

#[test]
fn an_unreadable_command_is_set_aside_undecided() {
    let world = seeded();
    request_ping(&world);
    column(&world, "UPDATE commands SET format = 2");
    lose_all(&world, &world.commands.state);
    assert_eq!(column(&world, "SELECT state FROM commands WHERE due_at IS NULL"), ["REQUESTED"]);
    assert_eq!(logged(&world, "command.set_aside"), 1);
}

#[test]
fn one_sweep_is_bounded_and_the_next_takes_the_rest() {
    let world = seeded();
    for _ in 0..RESENDS_PER_SWEEP + 7 {
        request_ping(&world);
    }
    world.commands.state.take();
    tick(&world);
    assert_eq!(world.commands.state.take().len(), RESENDS_PER_SWEEP as usize);
    block_on(sweep(&world.services())).unwrap();
    assert_eq!(world.commands.state.take().len(), 7);
}

/// Notes SQLite's plan for each statement on its way to the database.
pub struct Explained(pub Rc<dyn Database>, pub RefCell<Vec<String>>);

#[async_trait(?Send)]
impl Database for Explained {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, DatabaseError> {
        let explain = |statement: &Statement| Statement {
            sql: format!("EXPLAIN QUERY PLAN {}", statement.sql).into(),
            params: statement.params.clone(),
        };
        let plans = self.0.batch(statements.iter().map(explain).collect()).await?;
        self.1.borrow_mut().extend(plans.concat().iter().map(|step| step["detail"].to_string()));
        self.0.batch(statements).await
    }
}

#[test]
fn an_idle_sweep_is_one_call_that_looks_only_at_due_rows() {
    let world = seeded();
    request_ping(&world);
    block_on(world.deliver());
    let before = world.calls();
    tick(&world);
    assert_eq!(world.calls() - before, 1);

    let db = Rc::new(Explained(world.db.clone(), RefCell::default()));
    block_on(sweep(&Services { db: db.clone(), ..world.services() })).unwrap();
    let plan = db.1.take();
    assert_eq!(plan.iter().filter(|step| step.contains("_due (due_at<?)")).count(), 6, "{plan:#?}");
    assert!(!plan.iter().any(|step| step.contains("SCAN")), "{plan:#?}");
}
