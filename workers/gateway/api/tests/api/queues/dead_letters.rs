use jiff::SignedDuration;
use mnemose_store::consumer::Consumer;
use serde_json::json;

use super::{
    consume, letters, pass_minutes,
    receivers::{PAGER, Receivers},
    request, set_flag, settle, state,
};
use crate::{
    scene::{Actor, rows},
    seeded,
};

fn replay(by: &Actor, id: &str) -> String {
    by.code(&format!(r#"mutation {{ replayDeadLetter(queue: "queue", messageId: "{id}") {{ messageId }} }}"#))
}

#[test]
fn a_replayed_command_goes_on_to_the_gate_and_no_further() {
    let world = seeded();
    let root = Actor::root(&world);
    let owner = root.found("owner");
    let id = request(&owner, set_flag());
    consume(&world, Consumer::DeadLetters, "m1", &world.commands.state.take()[0]);
    let letter = json!({ "queue": "queue", "messageId": "m1", "subjectId": id, "replayable": true,
        "cause": "its consumer failed on every delivery" });
    assert_eq!(letters(&owner), [letter]);
    assert_eq!((letters(&root).len(), replay(&root, "m1").as_str()), (0, "NOT_FOUND"));

    for _ in 0..2 {
        assert_eq!(replay(&owner, "m1"), "OK");
        settle(&world);
        assert_eq!(state(&owner, &id), "AWAITING_APPROVAL");
    }
    assert!(rows(&world, None).contains("replay-dead-letter"));
    owner.get(&format!(r#"mutation {{ cancelCommand(id: "{id}") {{ id }} }}"#));
    assert_eq!(letters(&owner)[0]["replayable"], false);
    assert_eq!(replay(&owner, "m1"), "CONFLICT");
}

#[test]
fn a_dead_event_makes_no_further_event_and_its_replay_notifies() {
    let world = seeded();
    let root = Actor::root(&world);
    let receivers = Receivers::of(&root);
    request(&root, set_flag());
    consume(&world, Consumer::Commands, "m1", &world.commands.state.take()[0]);
    consume(&world, Consumer::DeadLetters, "m2", &world.events.state.take()[0]);
    assert!(world.events.state.borrow().is_empty());

    assert_eq!(replay(&root, "m2"), "OK");
    settle(&world);
    assert_eq!(receivers.types(PAGER), ["approval.needed"]);
    assert_eq!(replay(&root, "m2"), "CONFLICT");
}

#[test]
fn a_flood_is_told_of_at_once_and_when_the_next_hour_begins() {
    let world = seeded();
    let root = Actor::root(&world);
    let receivers = Receivers::of(&root);
    for number in 0..90 {
        world.wait(SignedDuration::from_secs(1));
        consume(&world, Consumer::Commands, &format!("m{number}"), "junk");
    }
    assert_eq!(world.events.state.borrow().len(), 1);
    settle(&world);
    pass_minutes(&world, 55);
    assert_eq!(receivers.types(PAGER), ["message.dead"]);
    assert_eq!(receivers.got(PAGER)[0]["data"]["link"], "https://console.example.com/settings/dead-letters");

    pass_minutes(&world, 5);
    consume(&world, Consumer::Commands, "m0", "junk");
    pass_minutes(&world, 180);
    assert_eq!(receivers.types(PAGER), ["message.dead"; 2]);
    assert_eq!((letters(&root).len(), &letters(&root)[0]["messageId"]), (90, &json!("m89")));
    assert_eq!(replay(&root, "m0"), "CONFLICT");
}
