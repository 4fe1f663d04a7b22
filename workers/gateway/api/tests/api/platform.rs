use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_api::{Endpoint, Request};
use mnemose_domain::{
    key::{KEY_SECRET, Key, PAD_SECRET},
    system,
};
use mnemose_store::fakes::{Fault, World};
use serde_json::json;

use crate::{ANONYMOUS, PROBE, ROOT, ask, body, code, post, seeded, send};

fn health(world: &World) -> (u16, String) {
    let request = Request { method: "GET".into(), ..Request::default() };
    let response = block_on(Endpoint::Health.answer(&world.services(), request));
    (response.status, response.body)
}

#[test]
fn health_passes_only_if_the_database_answers_and_is_seeded() {
    let fail = (503, r#"{"status":"fail"}"#.to_owned());
    assert_eq!(health(&World::migrated()), fail);

    let world = seeded();
    assert_eq!(health(&world), (200, r#"{"status":"pass"}"#.into()));
    world.fail_after(0, Fault::Refused);
    assert_eq!(health(&world), fail);
    block_on(world.sql("DELETE FROM installation")).unwrap();
    assert_eq!(health(&world), fail);
}

#[test]
fn there_is_no_system_tenant_before_the_seed() {
    assert_eq!(code(&ask(&World::migrated(), ANONYMOUS, "{ systemTenant { id } }")), "NOT_FOUND");
}

#[test]
fn the_platform_shows_what_the_config_namespace_holds_and_null_for_the_rest() {
    let world = seeded();
    world.config.state.borrow_mut().insert(system::VERSION_KEY.into(), "1.2.3".into());
    assert_eq!(
        ask(&world, PROBE, "{ platform { health version build initializedAt } }")["data"]["platform"],
        json!({ "health": "PASS", "version": "1.2.3", "build": "test-build", "initializedAt": null })
    );
}

#[test]
fn the_probes_read_back_their_nonce_and_leave_nothing_behind() {
    let world = seeded();
    let probes = r#"mutation {
        probeDatabase(nonce: "a") { nonce tenant { id name } }
        probeStorage(nonce: "b") { bucket nonce }
    }"#;
    world.fail_after(1, Fault::ReplyLost);
    assert_eq!(code(&ask(&world, PROBE, probes)), "INTERNAL");
    world.wait(SignedDuration::from_hours(1));

    assert_eq!(
        ask(&world, PROBE, probes)["data"],
        json!({
            "probeDatabase": { "nonce": "a", "tenant": { "id": system::TENANT_ID, "name": system::TENANT_NAME } },
            "probeStorage": [{ "bucket": "assets", "nonce": "b" }, { "bucket": "reports", "nonce": "b" }],
        })
    );
    assert!(block_on(world.sql("SELECT id FROM probes")).unwrap().is_empty());
    assert!(world.assets.state.borrow().is_empty() && world.reports.state.borrow().is_empty());
}

#[test]
fn the_install_key_is_given_only_under_a_pad() {
    let world = seeded();
    let (key, pad) = (Key::from_entropy([1; 32]), Key::from_entropy([2; 32]));
    world.runtime.variables.borrow_mut().insert(KEY_SECRET, key.expose());
    assert_eq!(code(&ask(&world, PROBE, "mutation { wrapInstallKey }")), "NOT_FOUND");

    world.runtime.variables.borrow_mut().insert(PAD_SECRET, pad.expose());
    let reply = ask(&world, PROBE, "mutation { wrapInstallKey }");
    let wrapped: Key = reply["data"]["wrapInstallKey"].as_str().unwrap().parse().unwrap();
    assert_ne!(wrapped.expose(), key.expose());
    assert_eq!(wrapped.unwrap_with(&pad, &key.id()).unwrap().expose(), key.expose());
    assert!(wrapped.unwrap_with(&Key::from_entropy([3; 32]), &key.id()).is_none());
}

#[test]
fn only_an_admin_throws_the_freeze_switch() {
    let world = seeded();
    let frozen =
        || ask(&world, ROOT, "{ systemTenant { frozen } }")["data"]["systemTenant"]["frozen"].clone();
    assert_eq!(code(&ask(&world, PROBE, "mutation { setFrozen(frozen: true) }")), "FORBIDDEN");
    assert_eq!(frozen(), false);
    assert_eq!(code(&ask(&world, ROOT, "mutation { setFrozen(frozen: true) }")), "OK");
    assert_eq!(frozen(), true);
}

#[test]
fn a_client_that_is_too_old_is_told_so() {
    let answer = |version: &str| {
        let request = post(ANONYMOUS, &json!({ "query": "{ __typename }" }));
        body(&send(&seeded(), request.with_header("mnemose-client", version)))
    };
    assert_eq!(code(&answer("0.0.9")), "CLIENT_TOO_OLD");
    assert_eq!(code(&answer(env!("CARGO_PKG_VERSION"))), "OK");
}
