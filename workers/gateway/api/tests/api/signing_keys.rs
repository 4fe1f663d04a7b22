//! When the issuer's keys are fetched. Real signatures are tested end to end, against another library.

use jiff::SignedDuration;
use mnemose_domain::system::TRUSTED_ISSUER_KEY;
use mnemose_store::{WebReply, fakes::World};
use serde_json::json;

use crate::{ANONYMOUS, body, post, seeded, send};

const CERTS: &str = "https://team.example/cdn-cgi/access/certs";
/// `{"alg":"RS256","kid":"a"}` and likewise `b`, with no claims and a made-up signature.
const BY_A: &str = "eyJhbGciOiJSUzI1NiIsImtpZCI6ImEifQ.e30.AAAA";
const BY_B: &str = "eyJhbGciOiJSUzI1NiIsImtpZCI6ImIifQ.e30.AAAA";

fn publish(world: &World, id: &str) {
    let keys = json!({ "keys": [{ "kty": "EC" }, { "kid": id, "n": "_".repeat(344), "e": "AQAB" }] });
    world.serve(move |request| {
        (request.url == CERTS).then(|| WebReply { status: 200, body: keys.to_string().into() })
    });
}

fn complaint(world: &World, jwt: &str) -> String {
    let request = post(ANONYMOUS, &json!({ "query": "{ viewer { email } }" }));
    body(&send(world, request.with_header("cf-access-jwt-assertion", jwt)))["errors"][0]["message"]
        .to_string()
}

fn has_key(world: &World, jwt: &str) -> bool {
    let complaint = complaint(world, jwt);
    assert!(complaint.contains("does not have") || complaint.contains("wrong signature"), "{complaint}");
    complaint.contains("wrong signature")
}

#[test]
fn keys_follow_the_issuer_without_a_fetch_for_each_request() {
    let world = seeded();
    assert!(complaint(&world, BY_A).contains("needs the header"), "with no issuer, a JWT counts for nothing");
    world.config.state.borrow_mut().insert(TRUSTED_ISSUER_KEY.into(), "https://team.example".into());
    publish(&world, "a");
    assert!(has_key(&world, BY_A));

    publish(&world, "b");
    assert!(has_key(&world, BY_A), "a known key needs no fetch");
    assert!(has_key(&world, BY_B), "a new key is fetched at once");
    assert!(!has_key(&world, BY_A));

    publish(&world, "a");
    assert!(!has_key(&world, BY_A), "after a miss, the issuer is left alone");
    world.wait(SignedDuration::from_secs(10));
    assert!(has_key(&world, BY_A));

    world.serve(|_| None);
    world.wait(SignedDuration::from_mins(10));
    assert!(complaint(&world, BY_A).contains("internal error"), "stale keys are not trusted");
}
