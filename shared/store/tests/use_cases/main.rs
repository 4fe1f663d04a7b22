#![cfg(test)]

mod commands;
mod faults;
mod messages;
mod restore;
mod schema;
mod seed;
mod sweep;
mod tenants;

use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_domain::{
    command::Request,
    id::{CommandId, Id, Uuid},
    operation::Operation,
    principal::{Credential, Principal, Role, Scope},
    system,
    token::{Token, TokenHash},
};
use mnemose_store::{Runtime, commands::Record, fakes::World, seed::Seed};
use serde_json::{Value, json};

const ROOT: Principal = Principal {
    tenant: system::TENANT,
    id: system::ROOT,
    role: Role::Admin,
    scope: Scope::Full,
    credential: Credential::Token(Id::new(Uuid::nil())),
    tenant_is_suspended: false,
};
const PROBE: Principal = Principal {
    id: system::PROBE,
    role: Role::Probe,
    tenant: system::TENANT,
    scope: Scope::Full,
    credential: Credential::Token(Id::new(Uuid::nil())),
    tenant_is_suspended: false,
};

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
    let operation = Operation::parse("system.ping", json!({ "nonce": nonce })).unwrap();
    Request::new(operation, None, key.map(Into::into)).unwrap()
}

fn request_ping(world: &World) -> CommandId {
    block_on(mnemose_store::commands::request(&world.services(), &ROOT, ping("n", None))).unwrap().command.id
}

fn record(world: &World, id: CommandId) -> Record {
    block_on(mnemose_store::commands::find(&world.db.state, &ROOT, id)).unwrap().unwrap()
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
