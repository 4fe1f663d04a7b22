use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_domain::{lifecycle::State, message::Message, system};
use mnemose_store::{
    Runtime,
    consumer::{Consumer, Delivery, Disposition},
    fakes::Fault,
};

use crate::{column, record, request_ping, seeded, tick};

#[test]
fn bad_messages_are_recorded_and_do_not_hold_up_the_rest() {
    let world = seeded();
    let nothing = system::TENANT_ID.parse().unwrap();
    world.commands.state.borrow_mut().extend([
        "not json".into(),
        r#"{"format":2}"#.into(),
        Message::Command { tenant_id: system::TENANT, id: nothing }.encode(),
        Message::Event { tenant_id: system::TENANT, id: system::TENANT_ID.parse().unwrap() }.encode(),
    ]);
    let id = request_ping(&world);
    block_on(world.deliver());

    assert_eq!(record(&world, id).command.progress.state, State::Verified);
    assert!(world.commands.state.borrow().is_empty());
    assert_eq!(
        column(&world, "SELECT cause FROM dead_letters ORDER BY rowid"),
        [
            "it is not JSON text",
            "its format is not 1",
            "it names nothing that exists",
            "it was sent to the wrong queue"
        ]
    );
}

#[test]
fn the_text_of_a_bad_message_reaches_neither_the_record_nor_the_log() {
    let world = seeded();
    world.events.state.borrow_mut().push(r#"{"format":1,"kind":"hunter2"}"#.into());
    block_on(world.deliver());
    let kept = format!("{:?} {:?}", column(&world, "SELECT * FROM dead_letters"), world.runtime.log.borrow());
    assert!(kept.contains("message.dead") && !kept.contains("hunter2"), "{kept}");
}

#[test]
fn a_dead_letter_is_recorded_once_is_not_run_and_leaves_its_command_to_the_sweep() {
    let world = seeded();
    let id = request_ping(&world);
    let delivery = Delivery { queue: "dlq".into(), id: "m1".into(), body: world.commands.state.take().pop() };
    let consume = || block_on(Consumer::DeadLetters.consume(&world.services(), &delivery));

    world.fail_after(0, Fault::ReplyLost);
    assert_eq!([consume(), consume()], [Disposition::Retry, Disposition::Acknowledge]);
    assert_eq!(column(&world, "SELECT subject_id FROM dead_letters"), [id.to_string()]);
    assert_eq!(record(&world, id).command.progress.state, State::Requested);

    tick(&world);
    block_on(world.deliver());
    assert_eq!(record(&world, id).command.progress.state, State::Verified);
}

#[test]
fn an_event_keeps_the_time_of_its_first_delivery() {
    let world = seeded();
    let id = request_ping(&world);
    block_on(world.deliver());
    let first = world.runtime.now();

    world.wait(SignedDuration::from_secs(5));
    let again = Message::Event { tenant_id: system::TENANT, id: record(&world, id).events[0].id };
    world.events.state.borrow_mut().push(again.encode());
    block_on(world.deliver());
    assert_eq!(record(&world, id).events[0].delivered_at, Some(first));
}

#[test]
fn an_environment_called_dlq_x_still_runs_its_commands() {
    let route = |queue| Consumer::in_runner(queue, "mnemose-commands-dlq-x");
    assert_eq!(route("mnemose-commands-dlq-x"), Consumer::Commands);
    assert_eq!(route("mnemose-commands-dlq-dlq-x"), Consumer::DeadLetters);
    assert_eq!(route("mnemose-events-dlq-dlq-x"), Consumer::DeadLetters);
}
