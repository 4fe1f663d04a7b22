use futures::{executor::block_on, future::join};
use mnemose_store::{
    consumer::{Consumer, Delivery},
    fakes::Fault,
};
use serde_json::Value;

use super::{
    approve, consume, letters, logged, pass_minutes,
    receivers::{CHAT, PAGER, Receivers},
    request, set_flag, settle, state,
};
use crate::{scene::Actor, seeded};

/// The commands that were told of, in order of their ids.
fn told(receivers: &Receivers, url: &str) -> Vec<String> {
    let id = |body: &Value| body["data"]["command"]["id"].as_str().unwrap().to_owned();
    let mut ids: Vec<_> = receivers.got(url).iter().map(id).collect();
    ids.sort();
    ids
}

/// Takes a command to the gate, and gives the message of its event.
fn approval_event(root: &Actor) -> String {
    request(root, set_flag());
    consume(root.world, Consumer::Commands, "1", &root.world.commands.state.take()[0]);
    root.world.events.state.take().remove(0)
}

#[test]
fn only_the_receiver_that_failed_is_tried_again_with_the_same_id_and_a_new_time() {
    let world = seeded();
    let root = Actor::root(&world);
    let receivers = Receivers::of(&root);
    receivers.answer(CHAT, 503);
    request(&root, set_flag());
    settle(&world);
    assert_eq!(pass_minutes(&world, 10), 4);
    receivers.answer(CHAT, 200);
    assert_eq!(pass_minutes(&world, 120), 1);

    let header = |index: usize, name: &str| {
        receivers.tries(CHAT).remove(index).headers.into_iter().find(|(key, _)| key == name).unwrap().1
    };
    assert_eq!(
        [receivers.tries(PAGER).len(), receivers.tries(CHAT).len(), receivers.got(CHAT).len()],
        [1, 6, 1]
    );
    assert_eq!(header(0, "webhook-id"), header(5, "webhook-id"));
    assert_ne!(header(0, "webhook-timestamp"), header(5, "webhook-timestamp"));
}

#[test]
fn a_receiver_that_is_down_blocks_no_command_and_is_not_told_of_an_approval_that_was_given() {
    let world = seeded();
    let root = Actor::root(&world);
    let receivers = Receivers::of(&root);
    receivers.answer(CHAT, 0);
    let id = request(&root, set_flag());
    settle(&world);
    approve(&root, &id);
    settle(&world);
    assert_eq!(state(&root, &id), "VERIFIED");
    receivers.answer(CHAT, 200);
    assert_eq!((pass_minutes(&world, 10), receivers.got(CHAT).len()), (1, 0));
}

#[test]
fn one_event_tries_a_receiver_that_is_down_and_all_follow_once_it_is_back() {
    let world = seeded();
    let root = Actor::root(&world);
    let receivers = Receivers::of(&root);
    receivers.answer(CHAT, 500);
    receivers.answer(PAGER, 500);
    let mut ids: Vec<_> = (0..40).map(|_| request(&root, set_flag())).collect();
    ids.sort();
    settle(&world);
    assert_eq!(pass_minutes(&world, 180), 8);

    receivers.answer(PAGER, 200);
    pass_minutes(&world, 60);
    assert_eq!((&told(&receivers, PAGER), receivers.got(CHAT).len()), (&ids, 0));
    receivers.answer(CHAT, 200);
    pass_minutes(&world, 60);
    assert_eq!([told(&receivers, PAGER), told(&receivers, CHAT)], [ids.clone(), ids]);
    assert_eq!(pass_minutes(&world, 120), 0);
}

#[test]
fn a_receiver_that_never_comes_back_is_given_up_after_a_day_and_leaves_no_dead_letter() {
    let world = seeded();
    let root = Actor::root(&world);
    let receivers = Receivers::of(&root);
    receivers.answer(CHAT, 410);
    consume(&world, Consumer::Commands, "junk", "junk");
    for _ in 0..20 {
        request(&root, set_flag());
    }
    settle(&world);
    assert!(pass_minutes(&world, 26 * 60) <= 30);
    assert_eq!(pass_minutes(&world, 120), 0);
    assert!(logged(&world).contains("notification.abandoned"));
    assert_eq!(letters(&root).len(), 1);
}

#[test]
fn an_event_that_is_delivered_twice_at_once_and_again_later_is_posted_once() {
    let world = seeded();
    let root = Actor::root(&world);
    let (receivers, services) = (Receivers::of(&root), world.services());
    let delivery = Delivery { queue: "events".into(), id: "1".into(), body: Some(approval_event(&root)) };
    let deliver = || Consumer::Events.consume(&services, &delivery);
    block_on(join(deliver(), deliver()));
    pass_minutes(&world, 5);
    block_on(deliver());
    assert_eq!(receivers.count(), 2);
}

#[test]
fn both_receivers_are_told_whichever_call_fails() {
    for fault in [Fault::Refused, Fault::ReplyLost] {
        for step in 0.. {
            let world = seeded();
            let root = Actor::root(&world);
            let (receivers, event) = (Receivers::of(&root), approval_event(&root));
            let before = world.calls();
            world.events.state.borrow_mut().push(event);
            world.fail_after(step, fault);
            settle(&world);
            if world.calls() - before <= step {
                assert!(step > 5);
                break;
            }
            pass_minutes(&world, 2);
            assert!(
                !receivers.got(CHAT).is_empty() && !receivers.got(PAGER).is_empty(),
                "{fault:?} at {step}"
            );
            assert_eq!((pass_minutes(&world, 70), letters(&root).len()), (0, 0), "{fault:?} at {step}");
        }
    }
}
