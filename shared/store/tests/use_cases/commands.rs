use std::pin::{Pin, pin};

use futures::{FutureExt, executor::block_on, future::join_all};
use jiff::SignedDuration;
use mnemose_domain::{lifecycle::State, principal::Principal};
use mnemose_store::{
    Refusal, commands, evidence,
    fakes::{Fault, World},
};

use crate::{PROBE, ROOT, column, logged, ping, receipt_states, record, request_ping, seeded, tick};

const ONE_RUN: [&str; 5] = ["REQUESTED", "APPROVED", "RUNNING", "VERIFYING", "VERIFIED"];

/// Runs a task until `reached` holds, and leaves it there.
fn pause(mut task: Pin<&mut impl Future>, reached: impl Fn() -> bool) {
    while !reached() {
        assert!(task.as_mut().now_or_never().is_none(), "the task ended first");
    }
}

fn repeat_message(world: &World) -> impl Fn() {
    let message = world.commands.state.borrow()[0].clone();
    move || world.commands.state.borrow_mut().push(message.clone())
}

#[test]
fn a_ping_is_verified_with_evidence_a_receipt_for_each_step_and_one_event() {
    let world = seeded();
    let id = request_ping(&world);
    block_on(world.deliver());

    let record = record(&world, id);
    assert_eq!(record.command.progress.state, State::Verified);
    assert_eq!(receipt_states(&world), ONE_RUN);
    assert_eq!(column(&world, "SELECT number FROM receipts ORDER BY number"), [1, 2, 3, 4, 5]);
    assert!(matches!(&record.events[..], [event] if event.delivered_at.is_some()));
    assert!(
        block_on(evidence::read(&*world.reports, ROOT.tenant, record.result().unwrap().digest.clone()))
            .unwrap()
            .is_ok()
    );
}

#[test]
fn running_is_committed_before_the_effect() {
    let world = seeded();
    let id = request_ping(&world);
    pause(pin!(world.deliver()), || !world.reports.state.borrow().is_empty());
    let progress = record(&world, id).command.progress;
    assert_eq!(progress.state, State::Running);
    assert!(progress.current_lease().is_some());
}

#[test]
fn simultaneous_and_late_duplicates_cause_one_run() {
    let world = seeded();
    request_ping(&world);
    let repeat = repeat_message(&world);
    block_on(join_all((0..20).map(async |_| {
        repeat();
        world.deliver().await;
    })));
    repeat();
    block_on(world.deliver());

    assert_eq!(receipt_states(&world), ONE_RUN);
    assert_eq!(column(&world, "SELECT count(*) FROM evidence UNION ALL SELECT count(*) FROM events"), [1, 1]);
    assert_eq!(logged(&world, "message.failed"), 0);
}

#[test]
fn a_result_after_the_lease_was_lost_is_kept_and_decides_nothing() {
    let world = seeded();
    let id = request_ping(&world);
    let repeat = repeat_message(&world);
    let mut slow = pin!(world.deliver());
    pause(slow.as_mut(), || !world.reports.state.borrow().is_empty());

    world.wait(SignedDuration::from_secs(30));
    repeat();
    block_on(world.deliver());
    let settled = record(&world, id);
    block_on(slow);

    assert_eq!((settled.command.progress.state, settled.command.progress.attempts), (State::Verified, 2));
    let after = record(&world, id);
    assert_eq!((&after.command, after.result()), (&settled.command, settled.result()));
    assert_eq!(after.evidence.iter().map(|seen| seen.is_late).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn evidence_that_reads_back_wrong_fails_the_command() {
    let world = seeded();
    let id = request_ping(&world);
    let mut run = pin!(world.deliver());
    pause(run.as_mut(), || !world.reports.state.borrow().is_empty());
    world.reports.state.borrow_mut().values_mut().for_each(|document| document.push(b' '));
    block_on(run);

    let progress = record(&world, id).command.progress;
    assert_eq!(progress.state, State::Failed);
    assert!(progress.failure.unwrap().contains("does not match its digest"));
}

#[test]
fn a_failed_send_does_not_fail_the_request() {
    let world = seeded();
    world.fail_after(1, Fault::Refused);
    let id = request_ping(&world);
    assert_eq!(logged(&world, "queue.send_failed"), 1);

    tick(&world);
    block_on(world.deliver());
    assert_eq!(record(&world, id).command.progress.state, State::Verified);
}

#[test]
fn an_idempotency_key_repeats_the_command_even_in_a_race() {
    let world = seeded();
    let services = world.services();
    let answers =
        block_on(join_all((0..3).map(|_| commands::request(&services, &ROOT, ping("n", Some("k"))))));
    let ids: Vec<_> = answers.into_iter().map(|answer| answer.unwrap().command.id).collect();
    assert_eq!(ids, [ids[0]; 3]);
    assert_eq!(receipt_states(&world), ["REQUESTED"]);
}

#[test]
fn an_idempotency_key_is_refused_with_other_content_and_is_each_principals_own() {
    let services = seeded().services();
    let request = |by: &Principal, nonce| block_on(commands::request(&services, by, ping(nonce, Some("k"))));
    let first = request(&ROOT, "n").unwrap().command.id;
    assert!(
        matches!(request(&ROOT, "other"), Err(Refusal::Invalid(cause)) if cause.contains(&first.to_string()))
    );
    assert_ne!(request(&PROBE, "n").unwrap().command.id, first);
}

#[test]
fn a_command_of_an_unknown_format_is_not_run() {
    let world = seeded();
    request_ping(&world);
    column(&world, "UPDATE commands SET format = 2");
    block_on(world.deliver());
    assert_eq!(receipt_states(&world), ["REQUESTED"]);
    assert_eq!(logged(&world, "message.failed"), 1);
}
