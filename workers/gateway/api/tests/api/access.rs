use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_api::Request;
use mnemose_domain::system;
use mnemose_store::Runtime;
use serde_json::json;

use crate::{ANONYMOUS, PROBE, ROOT, ask, body, code, header, post, seeded, send, token};

#[test]
fn anyone_may_read_the_system_tenants_id_and_name() {
    let query = "{ __typename systemTenant { ...Names } } fragment Names on Tenant { id name }";
    assert_eq!(
        ask(&seeded(), ANONYMOUS, query)["data"],
        json!({ "__typename": "Query", "systemTenant": { "id": system::TENANT_ID, "name": "Mnemose System" } })
    );
}

#[test]
fn every_other_field_in_the_schema_needs_a_token() {
    let world = seeded();
    let mut open = Vec::new();
    for (kind, opening, closing) in
        [("Query", "{", "}"), ("Mutation", "mutation {", "}"), ("Tenant", "{ systemTenant {", "} }")]
    {
        let reply =
            ask(&world, ANONYMOUS, &format!(r#"{{ __type(name: "{kind}") {{ fields {{ name }} }} }}"#));
        for field in reply["data"]["__type"]["fields"].as_array().unwrap() {
            let field = field["name"].as_str().unwrap();
            if code(&ask(&world, ANONYMOUS, &format!("{opening} {field} {closing}"))) != "UNAUTHENTICATED" {
                open.push(format!("{kind}.{field}"));
            }
        }
    }
    assert_eq!(open, ["Query.systemTenant", "Tenant.id", "Tenant.name"]);
}

#[test]
fn a_field_that_no_list_names_is_closed_to_all_but_admins() {
    let world = seeded();
    for query in ["{ addedLater }", "{ systemTenant { addedLater } }"] {
        let replies = [ANONYMOUS, PROBE, ROOT].map(|caller| ask(&world, caller, query));
        assert_eq!(replies.each_ref().map(code), ["UNAUTHENTICATED", "FORBIDDEN", "BAD_INPUT"]);
    }
}

#[test]
fn a_closed_field_stays_closed_however_it_is_selected() {
    let world = seeded();
    for request in [
        json!({ "query": "{ systemTenant: platform { id: build } }" }),
        json!({ "query": "{ systemTenant { id } ... { platform { build } } }" }),
        json!({ "query": "{ ...A } fragment A on Query { ...B } fragment B on Query { ...A platform { build } }" }),
        json!({ "query": "query A { __typename } query B { platform { build } }", "operationName": "B" }),
        json!({ "query": "query B { platform { build } }" }),
    ] {
        let response = send(&world, post(ANONYMOUS, &request));
        assert_eq!(
            (response.status, header(&response, "www-authenticate")),
            (401, Some("Bearer")),
            "{request}"
        );
        assert_eq!(body(&response).get("data"), None);
    }
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_token_stops_working_when_it_expires_or_is_revoked() {
    let world = seeded();
    let codes =
        || [ROOT, PROBE].map(|caller| code(&ask(&world, caller, "{ platform { build } }")).to_owned());
    let change = |set: &str, byte| {
        block_on(
            world.sql(&format!("UPDATE tokens SET {set} WHERE hash = '{}'", token(byte).hash().as_str())),
        )
        .unwrap()
    };

    change(&format!("expires_at = {}", world.runtime.now().as_millisecond() + 1), 1);
    assert_eq!(codes(), ["OK", "OK"]);
    world.wait(SignedDuration::from_millis(1));
    assert_eq!(codes(), ["UNAUTHENTICATED", "OK"]);
    change("revoked_at = 1", 2);
    assert_eq!(codes(), ["UNAUTHENTICATED", "UNAUTHENTICATED"]);
}

#[test]
fn a_bad_authorization_header_is_refused_and_not_echoed() {
    let world = seeded();
    let known = token(1);
    let as_hash = format!("Bearer mnm_{}", known.hash().as_str());
    for authorization in
        [known.expose().into(), format!("Basic {}", known.expose()), "Bearer hunter2".into(), as_hash]
    {
        let request = post(ANONYMOUS, &json!({ "query": "{ __typename }" }));
        let response = send(&world, Request { authorization: Some(authorization.clone()), ..request });
        assert_eq!(response.status, 401);
        assert!(!response.body.contains(authorization.rsplit(' ').next().unwrap()));
    }
}
