//! What is stored or sent, pinned byte for byte.

use mnemose_domain::{
    digest::Digest,
    evidence::{BrokenEvidence, Evidence},
    lifecycle::Step,
    message::{MalformedMessage, Message},
    system,
    token::{MalformedToken, Token},
};

use crate::{NOW, ROOT, id, ping, test};

#[test]
fn a_token_is_its_entropy_in_hex_and_hashes_with_sha256() {
    let token = Token::from_entropy([0xab; 32]);
    assert_eq!(token.expose(), format!("mnm_{}", "ab".repeat(32)));
    assert_eq!(token.hash().as_str(), "c8ff87ee4aa7e3f7facabf454b1f2233866b94721a2ecc8739761e81ced7dd0d");
    assert_eq!(token.expose().parse::<Token>().unwrap().hash(), token.hash());
}

#[test]
fn a_token_does_not_show_in_debug_output() {
    assert_eq!(format!("{:?}", Token::from_entropy([0xab; 32])), "Token(redacted)");
}

#[test]
fn text_that_is_nearly_a_token_is_refused() {
    let digits = "ab".repeat(32);
    let upper_case = format!("mnm_{}", digits.to_uppercase());
    for text in ["", "mnm_", &digits, &format!("mnm_{digits}0"), &format!("mnm_{digits}\n"), &upper_case] {
        assert_eq!(text.parse::<Token>().err(), Some(MalformedToken), "{text:?}");
    }
}

#[test]
fn the_receipt_of_a_request_is_canonical_and_names_the_actor() {
    assert_eq!(
        ping(&ROOT).1.to_canonical().unwrap(),
        concat!(
            r#"{"actor":"00000000-0000-4000-8000-000000000001","at":"2027-01-15T08:00:00Z","#,
            r#""commandId":"00000000-0000-0000-0000-000000000001","commandVersion":1,"format":1,"state":"REQUESTED","#,
            r#""step":{"input":{"nonce":"n"},"kind":"request","operation":"system.ping","reason":"\"é\"\n"},"#,
            r#""tenantId":"ca67917c-32f5-449a-9445-aaf54a0faade"}"#,
        )
    );
}

#[test]
fn the_receipt_of_a_step_is_canonical_and_holds_the_failure() {
    assert_eq!(
        ping(&ROOT).0.advance(&Step::Abandon, NOW).unwrap().to_canonical().unwrap(),
        concat!(
            r#"{"actor":null,"at":"2027-01-15T08:00:00Z","commandId":"00000000-0000-0000-0000-000000000001","#,
            r#""commandVersion":2,"failure":"no runner took the command up","format":1,"state":"EXPIRED","#,
            r#""step":{"kind":"abandon"},"tenantId":"ca67917c-32f5-449a-9445-aaf54a0faade"}"#,
        )
    );
}

#[test]
fn the_evidence_of_a_ping_is_canonical() {
    let evidence = Evidence::of_ping(&ping(&ROOT).0, "b1", NOW).unwrap();
    let document = concat!(
        r#"{"commandId":"00000000-0000-0000-0000-000000000001","format":1,"input":{"nonce":"n"},"#,
        r#""observedAt":"2027-01-15T08:00:00Z","runnerBuild":"b1"}"#,
    );
    assert_eq!(evidence, Evidence { digest: Digest::of(document), document: document.into() });
}

#[test]
fn evidence_holds_only_if_it_matches_its_digest() {
    let digest = Digest::of("{}");
    assert!(Evidence::check(digest.clone(), Some("{}".into())).is_ok());
    assert_eq!(
        Evidence::check(digest.clone(), Some("{ }".into())),
        Err(BrokenEvidence::Altered(digest.clone()))
    );
    assert_eq!(Evidence::check(digest.clone(), None), Err(BrokenEvidence::Missing(digest)));
}

#[test]
fn a_message_holds_a_format_and_ids_only() {
    let message = Message::Event { tenant_id: system::TENANT, id: id(7) };
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&message.encode()).unwrap(),
        serde_json::json!({
            "format": 1,
            "kind": "event",
            "tenantId": system::TENANT_ID,
            "id": "00000000-0000-0000-0000-000000000007",
        })
    );
    assert_eq!(Message::decode(&message.encode()), Ok(message));
}

#[test]
fn a_malformed_message_is_refused_with_its_fault() {
    for (text, fault) in [
        ("", MalformedMessage::NotJson),
        (&"[".repeat(50_000), MalformedMessage::NotJson),
        ("[1]", MalformedMessage::UnknownFormat),
        (r#"{"format":2}"#, MalformedMessage::UnknownFormat),
        (r#"{"format":1,"kind":"command","tenantId":"x","id":"y"}"#, MalformedMessage::WrongShape),
    ] {
        assert_eq!(Message::decode(text), Err(fault));
    }
}
