use futures::executor::block_on;
use mnemose_domain::{evidence::Phase, lifecycle::State};
use mnemose_store::{Refusal, commands};
use serde_json::json;

use crate::{
    ROOT, record, request,
    shop::{DOOMED, Service, Shop, change},
    tick,
};

#[test]
fn a_run_that_exits_well_but_fails_its_verify_step_is_never_a_success() {
    let shop = Shop::new();
    shop.assert_ended(shop.run(change("set", "api", DOOMED)).id, State::Failed, "/replicas is 0, not 13");

    let id = shop.run(change("scale", "web", DOOMED)).id;
    shop.assert_ended(id, State::RolledBack, "the verification failed: /replicas is 0, not 13");
    assert_eq!(shop.service.borrow().replicas["web"], 1);
    let phases: Vec<_> = record(&shop.world, id).evidence.iter().map(|seen| seen.phase).collect();
    assert_eq!(phases, [Phase::Preview, Phase::Run, Phase::Verify, Phase::Rollback]);
}

#[test]
fn a_run_that_the_service_turns_down_is_not_rolled_back() {
    let shop = Shop::new();
    for (status, cause) in [(409, "the status is 409, not 2xx"), (307, "redirects are not followed")] {
        shop.service.borrow_mut().changes_answer = Some(Some(status));
        shop.assert_ended(shop.run(change("scale", "web", 3)).id, State::Failed, cause);
    }
    assert_eq!(shop.effects(), 2);
}

#[test]
fn a_patient_verify_step_waits_for_the_change_to_show() {
    for (lag, state) in [(6, State::Verified), (7, State::Failed)] {
        let shop =
            Shop::with(|catalog| catalog["operations"][1]["http"]["verify"]["patience"] = "20s".into());
        shop.service.borrow_mut().lag = lag;
        assert_eq!((shop.run(change("set", "web", 3)).progress.state, shop.effects()), (state, 1));
    }
}

#[test]
fn an_unknown_outcome_locks_the_target_until_a_person_resolves_it() {
    for answer in [None, Some(504), Some(524)] {
        let shop = Shop::new();
        shop.service.borrow_mut().changes_answer = Some(answer);
        let lost = shop.run(change("set", "web", 3)).id;
        shop.assert_ended(lost, State::Interrupted, "so the outcome is unknown");
        shop.service.borrow_mut().changes_answer = None;

        let [next, last, elsewhere] =
            ["web", "web", "api"].map(|target| shop.run(change("set", target, 4)).id);
        tick(&shop.world);
        shop.settle();
        assert_eq!(
            [next, last, elsewhere].map(|id| shop.state(id)),
            [State::Approved, State::Approved, State::Verified]
        );
        assert_eq!(record(&shop.world, next).locked_by, Some(lost));
        assert!(matches!(
            block_on(commands::resolve(&shop.services, &ROOT, next, None)),
            Err(Refusal::Conflict(_))
        ));

        block_on(commands::resolve(&shop.services, &ROOT, lost, Some("it went through".into()))).unwrap();
        shop.settle();
        assert_eq!(
            [lost, next, last].map(|id| shop.state(id)),
            [State::Interrupted, State::Verified, State::Verified]
        );
        assert_eq!(shop.effects(), 4);
    }
}

#[test]
fn only_an_idempotent_operation_is_sent_again() {
    let shop = Shop::with(|catalog| catalog["operations"][0]["idempotent"] = true.into());
    shop.service.borrow_mut().changes_answer = Some(None);
    let id = shop.run(change("scale", "web", 3)).id;
    shop.service.borrow_mut().changes_answer = None;
    tick(&shop.world);
    shop.settle();
    assert_eq!((shop.state(id), shop.effects()), (State::Verified, 2));
}

#[test]
fn a_read_with_no_reply_fails() {
    let shop = Shop::new();
    shop.world.serve(|_| None);
    shop.assert_ended(shop.run(request("status", None, json!({}))).id, State::Failed, "got no reply");
}

#[test]
fn a_retry_looks_again_before_it_acts() {
    let meddlers: [fn(&mut Service); 2] =
        [|service| service.draining = true, |service| _ = service.replicas.insert("web".into(), 7)];
    for meddle in meddlers {
        let shop = Shop::with(|catalog| catalog["operations"][0]["idempotent"] = true.into());
        shop.service.borrow_mut().changes_answer = Some(Some(502));
        let id = shop.run(change("scale", "web", 3)).id;
        meddle(&mut shop.service.borrow_mut());
        tick(&shop.world);
        shop.settle();
        shop.assert_ended(id, State::Interrupted, "an earlier attempt's outcome is unknown");
        assert_eq!(shop.effects(), 1);
    }
}

#[test]
fn an_accepted_run_whose_reply_lacks_what_it_shows_is_rolled_back() {
    let shop =
        Shop::with(|catalog| catalog["operations"][0]["http"]["run"]["show"] = json!({ "job": "/job" }));
    shop.assert_ended(shop.run(change("scale", "web", 3)).id, State::RolledBack, "nothing at /job");
}

#[test]
fn a_masked_value_is_never_sent_back() {
    let shop = Shop::with(|catalog| {
        catalog["operations"][0]["http"]["preview"]["show"]["replicas"] = "/echo".into()
    });
    shop.assert_ended(
        shop.run(change("scale", "web", 3)).id,
        State::Refused,
        "preview.replicas holds a secret",
    );
}

#[test]
fn a_request_that_leaves_nothing_to_verify_is_refused() {
    let shop = Shop::with(|catalog| catalog["operations"][1]["input"]["required"] = json!([]));
    let answer = block_on(commands::request(&shop.services, &ROOT, request("set", Some("web"), json!({}))));
    assert!(
        matches!(answer, Err(Refusal::Invalid(cause)) if cause.contains("all that the verify step would check"))
    );
}
