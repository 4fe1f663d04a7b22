//! These tests run natively and, through `wasm-pack test --node shared/domain`, on wasm32.
#![cfg(test)]

mod alerts;
mod autonomy;
mod clouds;
mod formats;
mod gate;
mod lifecycle;
mod playbook;
mod record;
mod requests;
mod sentences;

#[cfg(not(target_arch = "wasm32"))]
use std::prelude::v1::test;

use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{
    command::{Command, Grounds},
    digest::Digest,
    id::{Id, Uuid},
    lifecycle::{IllegalStep, State, Step},
    principal::{Credential, Principal, Role, Scope},
    receipt::Receipt,
    request::Request,
    system,
    terms::{Risk, Rules, Target, Terms},
    text::Email,
};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);
const TIME_LIMIT: SignedDuration = SignedDuration::from_secs(15);
const WINDOW: SignedDuration = SignedDuration::from_hours(24);

fn id<Kind>(number: u128) -> Id<Kind> {
    Id::new(Uuid::from_u128(number))
}

fn root() -> Principal {
    Principal {
        tenant: system::TENANT,
        id: system::ROOT,
        name: "root".into(),
        role: Role::Admin,
        person: None,
        scope: Scope::Full,
        credential: Credential::Token(id(0)),
        tenant_is_suspended: false,
    }
}

/// Member `number`, who counts as `name`.
fn person(number: u128, name: &str) -> Principal {
    let person = Some(Email::parse(&format!("{name}@example.com")).unwrap());
    Principal { id: id(number), name: name.into(), role: Role::Operator, person, ..root() }
}

fn terms(risk: Risk) -> Terms {
    Terms {
        operation_digest: Digest::of(""),
        risk,
        idempotent: false,
        time_limit: TIME_LIMIT,
        input: Default::default(),
        target: (risk != Risk::Read).then(|| Target {
            id: "web".into(),
            environment: "staging".into(),
            digest: Digest::of(""),
            servers: Vec::new(),
        }),
        repository: None,
        deployment: None,
        rules: Rules { approvers: 0, approval_window: WINDOW, autonomy: None, digest: Digest::of("") },
    }
}

fn request(terms: Terms, by: &Principal) -> (Command, Receipt) {
    let request = Request { operation: "op".into(), reason: Some("\"é\"\n".into()), ..Request::default() };
    Command::request(id(1), request, terms, by, NOW)
}

fn take(command: &mut Command, step: &Step, now: Timestamp) -> Result<State, IllegalStep> {
    command.advance(step, Grounds::default(), now).map(|_| command.progress.state)
}

fn hold() -> Step {
    Step::Hold { preview: Default::default(), because: "no policy".into() }
}
