#![cfg(test)]

mod autonomy;
mod chaos;
mod clouds;
mod commands;
mod cost;
mod executors;
mod farm;
mod faults;
mod gate;
mod hosting;
mod incidents;
mod issuer;
mod messages;
mod model;
mod pager;
mod restore;
mod runs;
mod scale;
mod schema;
mod sealer;
mod search;
mod second_person;
mod secrets;
mod seed;
mod shop;
mod sweep;
mod tenants;
mod triggers;

use std::sync::LazyLock;

use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_domain::{
    id::{CommandId, Id, Uuid},
    principal::{Credential, Principal, Role, Scope},
    request::Request,
    system,
    token::{Token, TokenHash},
};
use mnemose_store::{Runtime, commands::Record, fakes::World, seed::Seed};
use serde_json::{Value, json};

static ROOT: LazyLock<Principal> = LazyLock::new(|| Principal {
    tenant: system::TENANT,
    id: system::ROOT,
    name: "root".into(),
    role: Role::Admin,
    person: None,
    scope: Scope::Full,
    credential: Credential::Token(Id::new(Uuid::nil())),
    tenant_is_suspended: false,
});
static PROBE: LazyLock<Principal> = LazyLock::new(|| Principal {
    id: system::PROBE,
    name: "probe".into(),
    role: Role::Probe,
    ..ROOT.clone()
});

fn token(byte: u8) -> TokenHash {
    Token::from_entropy([byte; 32]).hash()
}

fn first_seed() -> Seed {
    Seed { root_token: token(1), probe_token: token(2), admins: Vec::new() }
}

fn seeded() -> World {
    let world = World::migrated();
    block_on(mnemose_store::seed::apply(&world.db.state, &first_seed(), world.runtime.now())).unwrap();
    world
}

fn ping(nonce: &str, key: Option<&str>) -> Request {
    Request { idempotency_key: key.map(Into::into), ..request(system::PING, None, json!({ "nonce": nonce })) }
}

fn request(operation: &str, target: Option<&str>, input: Value) -> Request {
    let input = serde_json::from_value(input).unwrap();
    Request { operation: operation.into(), input, target: target.map(Into::into), ..Request::default() }
}

fn request_ping(world: &World) -> CommandId {
    block_on(mnemose_store::commands::request(&world.services(), &ROOT, ping("n", None))).unwrap().command.id
}

fn record(world: &World, id: CommandId) -> Record {
    block_on(mnemose_store::commands::find(&world.db.state, &ROOT, id)).unwrap()
}

/// The values of a one-column query.
fn column(world: &World, sql: &str) -> Vec<Value> {
    block_on(world.sql(sql)).unwrap().into_iter().flat_map(|row| row.into_values()).collect()
}

fn receipt_states(world: &World) -> Vec<Value> {
    column(world, "SELECT body ->> 'state' FROM receipts ORDER BY number")
}

fn logged(world: &World, event: &str) -> usize {
    world.runtime.log.borrow().iter().filter(|(_, name, _)| name == event).count()
}

/// Lets a minute pass and fires the cron.
fn tick(world: &World) {
    world.wait(SignedDuration::from_mins(1));
    block_on(mnemose_store::sweep::sweep(&world.services())).unwrap();
}
