use mnemose_domain::{
    command::{InvalidRequest, Request},
    operation::{InvalidOperation, Operation},
    principal::{Principal, Role},
    system,
    text::{self, InvalidText},
};
use serde_json::json;

use crate::{ROOT, id, ping, test};

#[test]
fn an_undeclared_operation_is_refused() {
    assert_eq!(Operation::parse("rm", json!({})), Err(InvalidOperation::Undeclared("rm".into())));
}

#[test]
fn a_ping_takes_nothing_or_a_nonce() {
    for input in [json!({}), json!({ "nonce": "" }), json!({ "nonce": "🦀".repeat(128) })] {
        assert_eq!(Operation::parse("system.ping", input.clone()).unwrap().input(), input);
    }
    for input in [
        json!(["n"]),
        json!("n"),
        json!({ "nonce": 1 }),
        json!({ "other": 1 }),
        json!({ "nonce": "n".repeat(129) }),
    ] {
        let parsed = Operation::parse("system.ping", input.clone());
        assert!(matches!(parsed, Err(InvalidOperation::Input { .. })), "{input}");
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
    let operation = ping(&ROOT).0.request.operation;
    assert_eq!(Request::new(operation, None, Some(String::new())), Err(InvalidRequest::EmptyKey));
}

#[test]
fn a_probe_reads_only_its_own_commands_and_an_admin_only_its_tenants() {
    let probe = Principal { id: system::PROBE, role: Role::Probe, ..ROOT };
    let stranger = Principal { tenant: id(9), ..ROOT };
    assert!(probe.may_read(&ping(&probe).0));
    assert!(!probe.may_read(&ping(&ROOT).0));
    assert!(ROOT.may_read(&ping(&probe).0));
    assert!(!stranger.may_read(&ping(&ROOT).0));
}
