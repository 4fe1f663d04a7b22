use futures::executor::block_on;
use jiff::SignedDuration;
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
fn a_root_field_that_has_no_permission_is_closed_to_everyone() {
    let world = seeded();
    for caller in [ANONYMOUS, PROBE, ROOT] {
        assert_eq!(
            ask(&world, caller, "{ addedLater }")["errors"][0]["message"],
            "there is no field `addedLater`"
        );
    }
}

#[test]
fn a_closed_field_stays_closed_however_it_is_selected() {
    let world = seeded();
    for request in [
        json!({ "query": "{ systemTenant: platform { id: build } }" }),
        json!({ "query": "{ systemTenant { id } ... { platform { build } } }" }),
        json!({ "query": "{ ...A } fragment A on Query { ...B } fragment B on Query { platform { build } }" }),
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
        let response = send(&world, request.with_header("authorization", &authorization));
        assert_eq!(response.status, 401);
        assert!(!response.body.contains(authorization.rsplit(' ').next().unwrap()));
    }
}
