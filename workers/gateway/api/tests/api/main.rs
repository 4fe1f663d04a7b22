#![cfg(test)]
// The merged GraphQL roots nest one future for each of their parts.
#![recursion_limit = "256"]

mod access;
mod commands;
mod every_field;
mod executor;
mod http;
mod limits;
mod lists_and_text;
mod members;
mod platform;
mod queues;
mod record;
mod round_trips;
mod scene;
mod schema;
mod sessions;
mod signing_keys;
mod tenants;
mod tokens;

use futures::executor::block_on;
use mnemose_api::{Endpoint, Request, Response};
use mnemose_domain::token::Token;
use mnemose_store::{
    Runtime,
    fakes::World,
    seed::{self, Seed},
};
use serde_json::{Value, json};

/// The byte that a caller's token is made of.
type Caller = Option<u8>;
const ANONYMOUS: Caller = None;
const ROOT: Caller = Some(1);
const PROBE: Caller = Some(2);

fn token(byte: u8) -> Token {
    Token::from_entropy([byte; 32])
}

fn seeded() -> World {
    let world = World::migrated();
    let seed = Seed { root_token: token(1).hash(), probe_token: token(2).hash(), admins: Vec::new() };
    block_on(seed::apply(&world.db.state, &seed, world.runtime.now())).unwrap();
    world
}

fn post(caller: Caller, body: &Value) -> Request {
    let request = Request { method: "POST".into(), body: body.to_string().into(), ..Request::default() };
    let authorization = caller.map(|byte| format!("Bearer {}", token(byte).expose()));
    let request =
        authorization.into_iter().fold(request, |request, value| request.with_header("authorization", value));
    request.with_header("content-type", "application/json")
}

fn send(world: &World, request: Request) -> Response {
    block_on(Endpoint::GraphQl.answer(&world.services(), request))
}

fn body(response: &Response) -> Value {
    serde_json::from_str(&response.body).unwrap()
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers.iter().find(|(key, _)| *key == name).map(|(_, value)| value.as_str())
}

fn ask(world: &World, caller: Caller, query: &str) -> Value {
    ask_with(world, caller, query, json!({}))
}

fn ask_with(world: &World, caller: Caller, query: &str, variables: Value) -> Value {
    body(&send(world, post(caller, &json!({ "query": query, "variables": variables }))))
}

/// The code of a reply's first error, or "OK" if it has none.
fn code(reply: &Value) -> &str {
    reply.get("errors").map_or("OK", |errors| errors[0]["extensions"]["code"].as_str().unwrap())
}
