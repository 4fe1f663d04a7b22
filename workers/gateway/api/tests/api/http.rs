use mnemose_api::{MAX_REQUEST_BYTES, Request};
use mnemose_store::fakes::{Fault, INJECTED};
use serde_json::json;

use crate::{ANONYMOUS, ROOT, body, code, header, post, seeded, send};

fn get(parameters: &[(&str, &str)]) -> Request {
    Request {
        method: "GET".into(),
        query_string: serde_urlencoded::to_string(parameters).unwrap(),
        ..Request::default()
    }
}

#[test]
fn a_query_works_over_get_with_its_name_and_variables() {
    let request = get(&[
        ("query", "query A($name: String!) { __type(name: $name) { name } } mutation B { __typename }"),
        ("operationName", "A"),
        ("variables", r#"{"name":"Tenant"}"#),
    ]);
    assert_eq!(body(&send(&seeded(), request)), json!({ "data": { "__type": { "name": "Tenant" } } }));
}

#[test]
fn a_mutation_over_get_is_not_allowed() {
    let response = send(&seeded(), get(&[("query", r#"mutation { probeStorage(nonce: "n") { nonce } }"#)]));
    assert_eq!((response.status, header(&response, "allow")), (405, Some("POST")));
}

#[test]
fn a_body_is_taken_up_to_the_limit_and_no_further() {
    let world = seeded();
    let statuses = [MAX_REQUEST_BYTES, MAX_REQUEST_BYTES + 1].map(|length| {
        let mut request = post(ANONYMOUS, &json!({ "query": "{ __typename }" }));
        request.body.resize(length, b' ');
        send(&world, request).status
    });
    assert_eq!(statuses, [200, 413]);
}

#[test]
fn what_is_not_a_graphql_request_is_bad_input() {
    let world = seeded();
    let valid = || post(ANONYMOUS, &json!({ "query": "{ __typename }" }));
    for (request, status) in [
        (Request { method: "PUT".into(), ..valid() }, 405),
        (Request { content_type: Some("text/plain".into()), ..valid() }, 415),
        (Request { content_type: None, ..valid() }, 415),
        (Request { body: vec![0xff], ..valid() }, 400),
        (post(ANONYMOUS, &json!({})), 400),
        (post(ANONYMOUS, &json!({ "query": 1 })), 400),
        (get(&[]), 400),
        (get(&[("query", "{ __typename }"), ("variables", "{")]), 400),
        (post(ANONYMOUS, &json!({ "query": "{" })), 200),
    ] {
        let response = send(&world, request);
        assert_eq!((response.status, code(&body(&response))), (status, "BAD_INPUT"), "{}", response.body);
    }
}

#[test]
fn the_cause_of_any_internal_error_reaches_the_log_and_not_the_client() {
    for query in [
        "{ systemTenant { id } platform { version initializedAt } }",
        r#"mutation { probeDatabase(nonce: "n") { nonce } probeStorage(nonce: "n") { nonce } }"#,
    ] {
        let request = || post(ROOT, &json!({ "query": query }));
        let undisturbed = seeded();
        assert_eq!(code(&body(&send(&undisturbed, request()))), "OK");

        for call in 0..undisturbed.calls() {
            let world = seeded();
            world.fail_after(call, Fault::Refused);
            let response = send(&world, request());
            assert_eq!(code(&body(&response)), "INTERNAL");
            assert!(!response.body.contains(INJECTED));

            let (_, _, logged) = world.runtime.log.take().pop().unwrap();
            assert!(logged["error"].as_str().unwrap().contains(INJECTED));
            assert_eq!(logged["requestId"], header(&response, "x-request-id").unwrap());
            assert_eq!(logged["requestId"], body(&response)["errors"][0]["extensions"]["requestId"]);
        }
    }
}
