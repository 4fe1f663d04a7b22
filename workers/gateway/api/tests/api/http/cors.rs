use mnemose_api::{Request, Response};
use mnemose_domain::system::CORS_ORIGINS_KEY;
use mnemose_store::fakes::World;
use serde_json::json;

use crate::{ANONYMOUS, header, post, seeded, send};

const FRIEND: &str = "https://friend.example";

fn listing(stored: &str) -> World {
    let world = seeded();
    world.config.state.borrow_mut().insert(CORS_ORIGINS_KEY.into(), stored.into());
    world
}

fn from(origin: &str, method: &str) -> Request {
    let request = post(ANONYMOUS, &json!({ "query": "{ __typename }" })).with_header("origin", origin);
    Request { method: method.into(), url: "https://api.example/graphql".into(), ..request }
}

fn grants(response: &Response) -> bool {
    response.headers.iter().any(|(name, _)| name.starts_with("access-control-"))
}

#[test]
fn nothing_is_granted_unless_the_very_origin_is_listed() {
    let friendly = || listing(r#"["https://friend.example"]"#);
    for (world, origin) in [
        (seeded(), FRIEND),
        (listing("not JSON"), FRIEND),
        (listing(r#"["*"]"#), FRIEND),
        (friendly(), "https://friend.example.evil.example"),
        (friendly(), "http://friend.example"),
        (friendly(), "https://friend.example:8443"),
        (friendly(), "null"),
    ] {
        let [preflight, response] = ["OPTIONS", "POST"].map(|method| send(&world, from(origin, method)));
        assert_eq!(
            (preflight.status, grants(&preflight), grants(&response)),
            (403, false, false),
            "{origin}"
        );
    }
}

#[test]
fn a_listed_origin_may_send_a_token_and_read_any_answer_but_not_use_cookies() {
    let world = listing(r#"["https://other.example", "https://friend.example"]"#);
    let responses = ["OPTIONS", "POST", "PUT"].map(|method| send(&world, from(FRIEND, method)));
    assert_eq!(responses.each_ref().map(|response| response.status), [204, 200, 405]);
    assert!(header(&responses[0], "access-control-allow-headers").unwrap().contains("authorization"));
    for response in &responses {
        assert_eq!(header(response, "access-control-allow-origin"), Some(FRIEND));
        assert_eq!(header(response, "access-control-allow-credentials"), None);
        assert_eq!(header(response, "vary"), Some("origin"));
    }
}

#[test]
fn the_list_is_read_only_for_a_foreign_origin_that_is_within_its_rate() {
    let world = listing(r#"["https://friend.example"]"#);
    send(&world, from("https://api.example", "POST"));
    assert_eq!(world.calls(), 0);

    let mut responses = (0..3_000).map(|_| send(&world, from(FRIEND, "POST")));
    let throttled = responses.find(|response| response.status == 429).unwrap();
    assert_eq!(header(&throttled, "access-control-allow-origin"), Some(FRIEND));
    assert_eq!(world.calls(), 1_999);
}
