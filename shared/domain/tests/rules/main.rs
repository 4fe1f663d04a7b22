//! These tests run natively and, through `wasm-pack test --node shared/domain`, on wasm32.
#![cfg(test)]

mod formats;
mod lifecycle;
mod requests;

#[cfg(not(target_arch = "wasm32"))]
use std::prelude::v1::test;

use jiff::Timestamp;
use mnemose_domain::{
    command::{Command, Request},
    id::{Id, Uuid},
    operation::Operation,
    principal::{Credential, Principal, Role, Scope},
    receipt::Receipt,
    system,
};
use serde_json::json;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);
const ROOT: Principal = Principal {
    tenant: system::TENANT,
    id: system::ROOT,
    role: Role::Admin,
    scope: Scope::Full,
    credential: Credential::Token(Id::new(Uuid::nil())),
    tenant_is_suspended: false,
};

fn id<Kind>(number: u128) -> Id<Kind> {
    Id::new(Uuid::from_u128(number))
}

fn ping(by: &Principal) -> (Command, Receipt) {
    let operation = Operation::parse("system.ping", json!({ "nonce": "n" })).unwrap();
    Command::request(id(1), Request::new(operation, Some("\"é\"\n".into()), None).unwrap(), by, NOW)
}
