mod cors;

use mnemose_api::{MAX_REQUEST_BYTES, Request};
use mnemose_store::{
    Level,
    fakes::{Fault, INJECTED},
};
use serde_json::json;

use crate::{ANONYMOUS, ROOT, ask, body, code, header, post, seeded, send};

pub(crate) fn get(parameters: &[(&str, &str)]) -> Request {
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
        (valid().with_header("content-type", "text/plain"), 415),
        (Request { headers: [].into(), ..valid() }, 415),
        (valid().with_header("accept", "text/html"), 406),
        (Request { body: vec![0xff], ..valid() }, 400),
        (post(ANONYMOUS, &json!({})), 400),
        (post(ANONYMOUS, &json!({ "query": 1 })), 400),
        (post(ANONYMOUS, &json!({ "query": "{ __typename }", "extensions": [] })), 400),
        (post(ANONYMOUS, &json!({ "query": "{ __typename }", "variables": "{}" })), 400),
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
        // A token's first request makes a call more than those after it.
        send(&seeded(), request());
        let undisturbed = seeded();
        assert_eq!(code(&body(&send(&undisturbed, request()))), "OK");

        for call in 0..undisturbed.calls() {
            let world = seeded();
            world.fail_after(call, Fault::Refused);
            let response = send(&world, request());
            assert_eq!(code(&body(&response)), "INTERNAL");
            assert!(!response.body.contains(INJECTED));

            let [(_, _, logged)] = world.runtime.log.take().try_into().unwrap();
            assert!(logged["error"].as_str().unwrap().contains(INJECTED));
            assert_eq!(logged["requestId"], header(&response, "x-request-id").unwrap());
            assert_eq!(logged["requestId"], body(&response)["errors"][0]["extensions"]["requestId"]);
        }
    }
}

#[test]
fn the_media_type_is_the_one_preferred_and_sets_the_status_of_an_invalid_document() {
    const NEWER: &str = "application/graphql-response+json";
    let world = seeded();
    for (accept, media_type, status) in [
        ("*/*", "application/json", 200),
        ("text/html, application/*;q=0.1", "application/json", 200),
        ("application/json, application/graphql-response+json;q=0.9", "application/json", 200),
        ("application/graphql-response+json;q=0, */*", "application/json", 200),
        ("application/json, Application/GraphQL-Response+JSON; charset=utf-8", NEWER, 400),
    ] {
        for query in ["{", "{ nothing }", "{ ...missing }", "query A { __typename } query B { __typename }"] {
            let response = send(&world, post(ROOT, &json!({ "query": query })).with_header("accept", accept));
            assert_eq!(header(&response, "content-type").unwrap(), format!("{media_type}; charset=utf-8"));
            assert_eq!((response.status, body(&response).get("data")), (status, None), "{accept}: {query}");
        }
    }
}

#[test]
fn a_field_that_fails_is_not_a_failure_of_the_request() {
    let query = r#"{ command(id: "00000000-0000-4000-8000-00000000dead") { id } }"#;
    let request =
        post(ROOT, &json!({ "query": query })).with_header("accept", "application/graphql-response+json");
    let response = send(&seeded(), request);
    assert_eq!((response.status, code(&body(&response))), (200, "NOT_FOUND"));
    assert_eq!(body(&response).get("data"), Some(&json!(null)));
}

#[test]
fn fields_come_in_the_order_of_the_query_however_long_each_takes() {
    let query = "{ a: __typename @skip(if: true) platform { z: health } ...rest a: __typename }
        fragment rest on Query { systemTenant { __typename } b: __typename platform { profile } }";
    let response = send(&seeded(), post(ROOT, &json!({ "query": query })));
    let expected = r#"{"data":{"platform":{"z":"PASS","profile":"solo"},
        "systemTenant":{"__typename":"TYPE"},"b":"Query","a":"Query"}}"#;
    let type_name = body(&response)["data"]["systemTenant"]["__typename"].as_str().unwrap().to_owned();
    assert_eq!(response.body, expected.split_whitespace().collect::<String>().replace("TYPE", &type_name));
}

#[test]
fn a_directive_takes_a_variables_default_even_on_typename() {
    let query = "query ($shown: Boolean = true) { platform { __typename @include(if: $shown) } }";
    assert_eq!(ask(&seeded(), ROOT, query), json!({ "data": { "platform": { "__typename": "Platform" } } }));
}

#[test]
fn an_object_with_every_field_skipped_is_empty() {
    assert_eq!(ask(&seeded(), ROOT, "{ platform @skip(if: true) { profile } }"), json!({ "data": {} }));
    assert_eq!(
        ask(&seeded(), ROOT, "{ platform { profile @skip(if: true) } }"),
        json!({ "data": { "platform": {} } })
    );
}

#[test]
fn a_mutation_that_is_selected_twice_is_refused_and_not_run_twice() {
    let query =
        r#"mutation { ...probe ...probe } fragment probe on Mutation { probeStorage(nonce: "n") { nonce } }"#;
    let reply = ask(&seeded(), ROOT, query);
    assert_eq!((code(&reply), reply.get("data")), ("BAD_INPUT", None));
}

#[test]
fn a_request_that_fails_leaves_one_line_in_the_log_with_nothing_that_was_sent() {
    let world = seeded();
    let query = "query ($id: ID!) { a: command(id: $id) { id } b: command(id: $id) { id } }";
    let valid = || post(ROOT, &json!({ "query": query, "variables": { "id": "hunter2" } }));
    for request in [
        valid(),
        valid().with_header("authorization", "Bearer hunter2"),
        post(ROOT, &json!({ "query": "{ hunter2 }" })),
        post(ROOT, &json!({ "query": "{ __typename }", "variables": "hunter2" })),
    ] {
        let response = send(&world, request);
        let [(level, event, logged)] = world.runtime.log.take().try_into().unwrap();
        assert_eq!((level, event.as_str()), (Level::Warn, "request.refused"));
        assert_eq!(logged["requestId"], header(&response, "x-request-id").unwrap());
        assert_eq!(
            (&logged["status"], &logged["code"]),
            (&json!(response.status), &json!(code(&body(&response))))
        );
        assert!(!logged.to_string().contains("hunter2"), "{logged}");
    }
    ask(&world, ROOT, "{ __typename }");
    assert_eq!(world.runtime.log.take(), []);
}

#[test]
fn many_internal_errors_leave_one_line_in_the_log() {
    let world = seeded();
    world.runtime.variables.borrow_mut().clear();
    let reply = ask(&world, ROOT, "{ platform { build profile } }");
    let [(_, _, logged)] = world.runtime.log.take().try_into().unwrap();
    for (index, variable) in ["MNEMOSE_BUILD", "MNEMOSE_PROFILE"].into_iter().enumerate() {
        assert_eq!(reply["errors"][index]["extensions"]["code"], "INTERNAL");
        assert!(
            logged["error"].as_str().unwrap().contains(variable) && !reply.to_string().contains(variable)
        );
    }
}

#[test]
fn a_failed_field_is_null_or_nulls_the_nearest_thing_that_can_be() {
    let world = seeded();
    world.fail_after(1, Fault::Refused);
    let reply = ask(&world, ROOT, "{ platform { version profile } }");
    assert_eq!(code(&reply), "INTERNAL");
    assert_eq!(reply["data"], json!({ "platform": { "version": null, "profile": "solo" } }));

    world.runtime.variables.borrow_mut().clear();
    assert_eq!(
        ask(&world, ROOT, "{ __typename platform { health profile } }").get("data"),
        Some(&json!(null))
    );
}

#[test]
fn a_mutation_that_fails_does_not_hide_those_that_ran() {
    let query = r#"mutation { a: requestCommand(input: { operation: "none" }) { id } b: probeDatabase(nonce: "n") { nonce } }"#;
    assert_eq!(ask(&seeded(), ROOT, query)["data"], json!({ "a": null, "b": { "nonce": "n" } }));
}

/// Before adding one, teach `outline` that a fragment may not apply.
#[test]
fn the_schema_has_no_union_or_interface() {
    let reply = ask(&seeded(), ANONYMOUS, "{ __schema { types { kind } } }");
    let kinds = reply["data"]["__schema"]["types"].as_array().unwrap();
    assert!(kinds.iter().all(|ty| ty["kind"] != "UNION" && ty["kind"] != "INTERFACE"));
}
