use mnemose_domain::{
    principal::{Principal, Role},
    request::{InvalidRequest, MAX_EXACT_INTEGER, MAX_INPUT_BYTES, MAX_INPUT_DEPTH, Request},
    system,
    terms::Risk,
    text::{self, InvalidText},
};
use serde_json::{Value, json};

use crate::{id, request, root, terms, test};

fn with_input(value: Value) -> Request {
    Request {
        operation: "op".into(),
        input: [("a".into(), value)].into_iter().collect(),
        ..Request::default()
    }
}

#[test]
fn an_input_is_refused_just_past_each_limit() {
    let nested = |levels| (1..levels).fold(json!(0), |inner, _| json!([inner]));
    let text = |bytes: usize| json!("x".repeat(bytes - r#"{"a":""}"#.len()));
    for (within, past, fault) in [
        (text(MAX_INPUT_BYTES), text(MAX_INPUT_BYTES + 1), InvalidRequest::TooLarge),
        (nested(MAX_INPUT_DEPTH), nested(MAX_INPUT_DEPTH + 1), InvalidRequest::TooDeep),
        (json!(MAX_EXACT_INTEGER), json!([MAX_EXACT_INTEGER + 1]), InvalidRequest::Inexact),
        (json!("\n"), json!("\0"), InvalidText::Nul { field: "input" }.into()),
    ] {
        assert_eq!((with_input(within).check(), with_input(past).check()), (Ok(()), Err(fault)));
    }
}

#[test]
fn text_is_refused_past_its_limit_or_with_a_nul() {
    assert_eq!(text::REASON.check(&"é".repeat(2000)), Ok(()));
    assert_eq!(
        text::REASON.check(&"e".repeat(2001)),
        Err(InvalidText::TooLong { field: "reason", max_chars: 2000 })
    );
    assert_eq!(text::REASON.check("a\0b"), Err(InvalidText::Nul { field: "reason" }));
}

#[test]
fn an_empty_idempotency_key_is_refused() {
    let request = Request { idempotency_key: Some(String::new()), ..with_input(json!(1)) };
    assert_eq!(request.check(), Err(InvalidRequest::EmptyKey));
}

#[test]
fn a_probe_reads_only_its_own_commands_and_an_admin_only_its_tenants() {
    let probe = Principal { id: system::PROBE, role: Role::Probe, ..root() };
    let stranger = Principal { tenant: id(9), ..root() };
    let [by_probe, by_root] = [&probe, &root()].map(|by| request(terms(Risk::Read), by).0);
    assert!(probe.may_read(&by_probe));
    assert!(!probe.may_read(&by_root));
    assert!(root().may_read(&by_probe));
    assert!(!stranger.may_read(&by_root));
}
