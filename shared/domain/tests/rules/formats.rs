//! What is stored or sent, pinned byte for byte.

use mnemose_domain::{
    command::Grounds,
    digest::Digest,
    evidence::{BrokenEvidence, Evidence, Phase},
    lifecycle::Step,
    message::{Arrival, MalformedMessage, Message},
    system,
    terms::Risk,
    token::{MalformedToken, Token},
};

use crate::{NOW, id, request, root, terms, test};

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
        request(terms(Risk::Read), &root()).1.to_canonical().replace(Digest::of("").as_str(), "…"),
        concat!(
            r#"{"actor":{"id":"00000000-0000-4000-8000-000000000001","name":"root","person":null,"role":"admin","#,
            r#""token":"00000000-0000-0000-0000-000000000000"},"at":"2027-01-15T08:00:00Z","#,
            r#""commandId":"00000000-0000-0000-0000-000000000001","commandVersion":1,"format":1,"state":"REQUESTED","#,
            r#""step":{"dryRun":false,"kind":"request","operation":"op","reason":"\"é\"\n","terms":{"idempotent":false,"#,
            r#""input":{},"operationDigest":"…","risk":"read","#,
            r#""rules":{"approvalWindow":"PT24H","approvers":0,"autonomy":null,"digest":"…"},"#,
            r#""target":null,"timeLimit":"PT15S"}},"tenantId":"ca67917c-32f5-449a-9445-aaf54a0faade"}"#,
        )
    );
}

#[test]
fn the_receipt_of_a_step_is_canonical_and_holds_the_failure() {
    assert_eq!(
        request(terms(Risk::Read), &root())
            .0
            .advance(&Step::Abandon, Grounds::default(), NOW)
            .unwrap()
            .to_canonical(),
        concat!(
            r#"{"actor":null,"at":"2027-01-15T08:00:00Z","commandId":"00000000-0000-0000-0000-000000000001","#,
            r#""commandVersion":2,"failure":"no runner took it up","format":1,"state":"EXPIRED","#,
            r#""step":{"kind":"abandon"},"tenantId":"ca67917c-32f5-449a-9445-aaf54a0faade"}"#,
        )
    );
}

#[test]
fn evidence_is_canonical_and_labelled() {
    let evidence = Evidence::new(id(1), Phase::Run, [("seen".into(), 1.0.into())].into_iter().collect(), NOW);
    let document = concat!(
        r#"{"commandId":"00000000-0000-0000-0000-000000000001","format":1,"#,
        r#""observedAt":"2027-01-15T08:00:00Z","phase":"run","seen":1}"#,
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
    assert_eq!(Arrival::decode(&message.encode()), Ok(Arrival::Own(message)));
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
        assert_eq!(Arrival::decode(text), Err(fault));
    }
}
