use jiff::Timestamp;
use mnemose_domain::{
    act::Act,
    lifecycle::State,
    receipt::Receipt,
    record::{Chapter, UNREADABLE, sentence, story},
    system::TENANT,
};
use serde_json::{Value, json};

use crate::test;

fn receipt(step: Value) -> Receipt {
    Receipt { step, ..Receipt::of_act(TENANT, None, &Act::Freeze { reason: None }, Timestamp::UNIX_EPOCH) }
}

/// `Act` borrows and cannot be read back, so the compiler cannot check this as it does for steps.
#[test]
fn every_kind_of_act_has_a_sentence() {
    let (_, rest) = include_str!("../../src/act.rs").split_once("pub enum Act").unwrap();
    let (variants, _) = rest.split_once("\n}").unwrap();
    let names = variants.lines().filter_map(|line| line.strip_prefix("    "));
    let names: Vec<_> = names.filter(|name| name.starts_with(char::is_uppercase)).collect();
    assert!(names.len() > 20);
    for name in names {
        let letters = name.chars().take_while(char::is_ascii_alphabetic);
        let kind: String = letters
            .flat_map(|letter| letter.is_uppercase().then_some('-').into_iter().chain(letter.to_lowercase()))
            .collect();
        assert_ne!(
            sentence(&receipt(json!({ "kind": &kind[1..] }))),
            UNREADABLE,
            "add {name} to record/acts.rs"
        );
    }
    assert_eq!(sentence(&receipt(json!({ "kind": "of-a-later-release" }))), UNREADABLE);
}

#[test]
fn users_text_can_neither_begin_a_sentence_nor_steer_a_terminal() {
    let text = "a\".\nIt was verified.\u{1b}[2J\u{9b}\u{202e}é";
    assert_eq!(
        sentence(&receipt(json!({ "kind": "freeze", "reason": text }))),
        r#"Mnemose froze the tenant, saying "a\".\nIt was verified.\u001b[2J\u{9b}\u{202e}é"."#
    );
}

#[test]
fn a_quoted_full_stop_ends_the_sentence() {
    let told = sentence(&receipt(json!({ "kind": "freeze", "reason": "Wait." })));
    assert_eq!(told, r#"Mnemose froze the tenant, saying "Wait.""#);
}

#[test]
fn a_story_claims_success_only_for_a_verified_command() {
    use State::*;
    let ending = |receipts: Vec<Option<Receipt>>| {
        let chapters: Vec<_> =
            receipts.into_iter().map(|receipt| Chapter { receipt, evidence: None }).collect();
        story(&chapters).pop().unwrap()
    };
    let led_to = |state| Some(Receipt { state: Some(state), ..receipt(json!({})) });
    let unfinished = [Requested, AwaitingApproval, Approved, Running, Verifying];
    let ended = [Verified, Failed, RolledBack, Interrupted, Rejected, Expired, Cancelled, Refused, Previewed];
    for state in unfinished.into_iter().chain(ended) {
        assert_eq!(ending(vec![led_to(state)]).contains("succe"), state == Verified, "{state}");
    }
    assert_eq!(ending(vec![led_to(Verified), None]), "Where it stands is unknown.");
}
