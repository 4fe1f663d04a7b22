use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_api::{Endpoint, Request, forwarding::Passage};
use mnemose_store::fakes::World;
use serde_json::json;

use crate::{ANONYMOUS, Caller, PROBE, ROOT, ask, body, code, header, post, seeded, send};

const HERE: &str = "192.0.2.1";
const IMPOSTOR: Caller = Some(250);

fn request(caller: Caller, address: &str) -> Request {
    post(caller, &json!({ "query": "{ __typename }" })).with_header("cf-connecting-ip", address)
}

fn status(world: &World, caller: Caller, address: &str) -> u16 {
    send(world, request(caller, address)).status
}

/// How many requests get through before the first that is throttled.
fn drain(world: &World, caller: Caller, address: &str) -> usize {
    (0..10_000).take_while(|_| status(world, caller, address) != 429).count()
}

#[test]
fn a_principal_has_a_burst_of_5000_and_500_a_second_wherever_it_calls_from() {
    let world = seeded();
    assert_eq!(drain(&world, ROOT, HERE), 5_000);

    let calls = world.calls();
    let response = send(&world, request(ROOT, "192.0.2.2"));
    assert_eq!((response.status, code(&body(&response))), (429, "RATE_LIMITED"));
    assert_eq!((header(&response, "retry-after"), world.calls()), (Some("1"), calls));
    assert_eq!([PROBE, ANONYMOUS].map(|caller| status(&world, caller, HERE)), [200, 200]);

    world.wait(SignedDuration::from_secs(1));
    assert_eq!(drain(&world, ROOT, HERE), 500);
}

#[test]
fn an_address_has_a_burst_of_2000_and_200_a_second_and_saves_up_no_more() {
    let world = seeded();
    assert_eq!(drain(&world, ANONYMOUS, HERE), 2_000);
    assert_eq!(status(&world, ANONYMOUS, "192.0.2.2"), 200);
    let health = Request { method: "GET".into(), ..request(ANONYMOUS, HERE) };
    assert_eq!(block_on(Endpoint::Health.answer(&world.services(), health)).status, 429);

    world.wait(SignedDuration::from_secs(1));
    assert_eq!(drain(&world, ANONYMOUS, HERE), 200);
    world.wait(SignedDuration::from_hours(1));
    assert_eq!(drain(&world, ANONYMOUS, HERE), 2_000);
}

#[test]
fn an_ipv6_subnet_is_one_address() {
    let world = seeded();
    drain(&world, ANONYMOUS, "2001:db8::1");
    assert_eq!(["2001:db8::2", "2001:db8:0:1::1"].map(|other| status(&world, ANONYMOUS, other)), [429, 200]);
}

#[test]
fn anonymous_requests_do_not_lock_out_a_valid_caller_at_their_address() {
    let world = seeded();
    drain(&world, ANONYMOUS, HERE);
    assert_eq!(status(&world, ROOT, HERE), 200);
}

#[test]
fn bad_tokens_stop_short_of_the_database_and_do_not_lock_out_a_known_caller() {
    let world = seeded();
    assert_eq!(status(&world, ROOT, HERE), 200);
    assert_eq!(drain(&world, IMPOSTOR, HERE), 2_000);

    let calls = world.calls();
    assert_eq!((status(&world, Some(251), HERE), world.calls()), (429, calls));
    assert_eq!(status(&world, ROOT, HERE), 200);
}

#[test]
fn a_throttled_principal_cannot_go_on_querying_by_varying_its_headers() {
    let world = seeded();
    drain(&world, ROOT, HERE);
    let vary =
        |junk: usize| send(&world, request(ROOT, HERE).with_header("cookie", format!("junk={junk}"))).status;
    assert!((0..2_000).all(|junk| vary(junk) == 429));

    let calls = world.calls();
    assert_eq!((vary(2_000), world.calls()), (429, calls));
}

#[test]
fn what_is_forwarded_to_the_agent_counts_against_the_same_rates() {
    let world = seeded();
    let services = world.services();
    let root = ask(&world, ROOT, "{ viewer { member { id } } }")["data"]["viewer"]["member"]["id"].clone();
    let pass = |caller, member| {
        Passage::open(&services, &request(caller, HERE)).map(|passage| passage.close(&services, member))
    };
    let drain = |caller, member| (0..10_000).take_while(|_| pass(caller, member).is_ok()).count();

    assert_eq!(drain(IMPOSTOR, None), 2_000);
    assert_eq!(drain(ROOT, root.as_str()), 4_999);
    assert_eq!(status(&world, ROOT, HERE), 429);
    assert_eq!(header(&pass(ROOT, root.as_str()).unwrap_err(), "retry-after"), Some("1"));
}
