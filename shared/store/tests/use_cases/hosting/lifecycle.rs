use jiff::SignedDuration;
use mnemose_catalog::hosting::{Action, Stage};
use mnemose_store::{Runtime, restore};

use super::*;
use crate::farm::without;

#[test]
fn hosting_is_off_until_it_is_enabled_and_a_refusal_says_what_is_missing() {
    let shop = Shop::with(add_fleet);
    Host::new(&shop).assert_refused(declaring(record()), "run `mnemose add hosting`");

    let shop = Shop::with(add_hosting);
    let host = Host::planned(&shop);
    let alter = |edit: fn(&mut Value)| {
        let alter = |catalog: &mut Value| {
            add_hosting(catalog);
            edit(&mut catalog["hosting"][0]);
        };
        shop.apply(&ROOT, alter).unwrap();
    };
    alter(|hosting| drop(hosting.as_object_mut().unwrap().remove("enabled")));
    host.assert_refused(on_shop("provision", json!({})), "set `enabled: true`");
    alter(|hosting| hosting["steps"] = json!({}));
    host.assert_refused(on_shop("provision", json!({})), "name one under `steps.provision`");
}

#[test]
fn a_step_cannot_be_requested_around_the_lifecycle() {
    let shop = Shop::with(add_hosting);
    Host::live(&shop)
        .assert_refused(request("ours.teardown", Some("pg1"), json!({})), "request deployment.teardown");
}

#[test]
fn each_stage_refuses_what_does_not_belong_to_it() {
    let shop = Shop::with(add_hosting);
    let host = Host::planned(&shop);
    host.assert_refused(on_shop("release", json!({})), "shop is Planned; provision it first");
    host.assert_refused(
        Request { target: Some("other".into()), ..on_shop("backup", json!({})) },
        "there is no deployment other",
    );
    host.verified("provision", json!({}), json!({ "commit": commit('a') }));
    host.assert_refused(on_shop("teardown", answers(false)), "shop is Live; suspend it first");
    host.assert_refused(on_shop("reactivate", json!({})), "shop is Live");
    host.verified("suspend", answers(false), json!({}));
    host.assert_refused(on_shop("release", json!({})), "shop is Suspended; reactivate it first");
    host.verified("reactivate", json!({}), json!({}));
    assert_eq!((host.instance().stage, host.instance().retained_until), (Stage::Live, None));
}

#[test]
fn a_disruptive_action_needs_both_answers_and_its_approver_types_the_id_too() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    for action in ["suspend", "restore", "teardown"] {
        host.assert_refused(on_shop(action, json!({ "confirm": "shop" })), "whether to back up");
        host.assert_refused(
            on_shop(action, json!({ "confirm": "shop", "backup": "no" })),
            "whether to back up",
        );
        host.assert_refused(on_shop(action, json!({ "backup": true })), "give `confirm` as shop");
        host.assert_refused(
            on_shop(action, json!({ "backup": true, "confirm": "Shop" })),
            "give `confirm` as shop",
        );
    }
    let id = host.executor.previewed(on_shop("suspend", answers(true)));
    assert!(
        matches!(host.approve(id, None), Err(Refusal::Invalid(cause)) if cause.contains("must be typed"))
    );
}

#[test]
fn teardown_waits_out_the_whole_day_that_the_notice_named_whatever_is_applied_since() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    host.approved(on_shop("suspend", answers(false)), &json!({}));
    let job = host.executor.claim().unwrap();
    assert_eq!(job.vars["deployment"]["retention_date"], "2027-02-14");
    host.finish(Some(job), &json!({}));
    assert_eq!(host.instance().retained_until, Some("2027-02-15T00:00:00Z".parse().unwrap()));

    let shorten = |catalog: &mut Value| {
        add_hosting(catalog);
        catalog["hosting"][0]["retentionDays"] = 0.into();
    };
    shop.apply(&ROOT, shorten).unwrap();
    shop.world.wait(SignedDuration::from_hours(30 * 24 + 15));
    host.assert_refused(on_shop("teardown", answers(false)), "in its grace period until 2027-02-15");
    shop.world.wait(SignedDuration::from_hours(1));
    host.verified("teardown", answers(false), json!({}));
    assert_eq!((host.instance().stage, host.entry().observations.len()), (Stage::Decommissioned, 0));
    host.assert_refused(declaring(record()), "its id is never used again");
}

#[test]
fn a_dry_run_stops_after_its_preview_and_changes_nothing() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    let before = host.instance();
    let id = shop.ask(&ROOT, Request { dry_run: true, ..on_shop("suspend", answers(true)) });
    let job = host.executor.claim().unwrap();
    assert!(job.check_mode);
    host.finish(Some(job), &dump(Some(10)));
    let edit = declaring(edited(|record| record["packages"] = json!(["git"])));
    let states = [shop.state(id), shop.run(Request { dry_run: true, ..edit }).progress.state];
    assert_eq!((states, host.instance(), host.backups()), ([State::Previewed; 2], before, vec![]));
}

#[test]
fn an_approval_is_void_once_the_deployment_has_moved_on() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    let id = host.approved(on_shop("suspend", answers(false)), &json!({}));
    shop.run(declaring(edited(|record| record["packages"] = json!(["git"]))));
    assert_eq!(host.executor.claim(), None);
    shop.assert_ended(id, State::Refused, "the deployment has changed since the request");
}

#[test]
fn a_deployment_moves_on_only_when_its_command_verifies() {
    let shop = Shop::with(add_hosting);
    let host = Host::planned(&shop);
    let id = host.approved(on_shop("provision", json!({})), &json!({ "commit": commit('a') }));
    let verify = host.executor.finish(&host.executor.claim().unwrap(), 1).unwrap();
    host.executor.report(&verify, without("www2", came_through(&verify, 0)));
    let instance = host.instance();
    assert_eq!(
        (shop.state(id), instance.stage, instance.is_provisioned()),
        (State::Failed, Stage::Planned, false)
    );

    // What it may have left is still cleaned up after an edit.
    shop.run(declaring(edited(|record| record["components"][0]["servers"] = json!(["www1"]))));
    shop.ask(&ROOT, on_shop("teardown", answers(false)));
    assert_eq!(host.executor.claim().unwrap().scope.servers, ["pg1", "www1", "www2"]);
}

#[test]
fn what_may_be_running_again_is_not_torn_down_until_it_is_suspended_again() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    host.verified("suspend", answers(true), dump(Some(10)));
    shop.world.wait(SignedDuration::from_hours(32 * 24));
    let run = host.executor.started(on_shop("reactivate", json!({})));
    let teardown = host.approved(on_shop("teardown", answers(true)), &json!({}));
    host.executor.report(&run, without("www2", came_through(&run, 1)));
    assert_eq!(host.executor.claim(), None);
    shop.assert_ended(teardown, State::Refused, "suspend it again first");

    host.verified("suspend", answers(false), json!({}));
    host.assert_refused(on_shop("teardown", answers(true)), "in its grace period");
    shop.world.wait(SignedDuration::from_hours(32 * 24));
    host.assert_refused(on_shop("teardown", answers(true)), "no verified backup from after");
}

#[test]
fn what_ran_until_its_reactivation_was_undone_needs_a_new_suspension_and_a_new_backup() {
    let shop = Shop::with(|catalog| {
        add_hosting(catalog);
        let operations = catalog["operations"].as_array_mut().unwrap();
        let step = operations.iter_mut().find(|operation| operation["name"] == "ours.reactivate").unwrap();
        step["ansible"]["rollback"] = "undo.yml".into();
    });
    let host = Host::live(&shop);
    host.verified("suspend", answers(true), dump(Some(10)));
    shop.world.wait(SignedDuration::from_hours(32 * 24));
    let id = host.approved(on_shop("reactivate", json!({})), &json!({}));
    let run = host.executor.claim().unwrap();
    host.finish(host.executor.report(&run, without("www2", came_through(&run, 1))), &json!({}));
    shop.assert_ended(id, State::RolledBack, "www2 is unreachable");
    host.assert_refused(on_shop("teardown", answers(true)), "suspend it again first");

    let suspension = host.verified("suspend", answers(true), dump(Some(10)));
    shop.world.wait(SignedDuration::from_hours(32 * 24));
    let teardown = host.approved(on_shop("teardown", answers(true)), &json!({}));
    let run = host.executor.claim().unwrap();
    assert_eq!(run.vars["deployment"]["backup"]["id"], json!(suspension));
    host.finish(Some(run), &json!({}));
    shop.assert_ended(teardown, State::Verified, "");
}

#[test]
fn a_server_that_a_failed_provisioning_reached_is_visited_until_one_verifies() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    let declare = |servers: Value| {
        let record = edited(|record| record["components"][0]["servers"] = servers);
        assert_eq!(shop.run(declaring(record)).progress.state, State::Verified);
    };
    let visits_www2 = |action, input| {
        shop.command(host.verified(action, input, json!({}))).terms.servers().contains(&"www2".into())
    };
    declare(json!(["www1"]));
    assert!(visits_www2("provision", json!({})));

    declare(json!(["www1", "www2"]));
    let id = host.approved(on_shop("provision", json!({})), &json!({}));
    let run = host.executor.claim().unwrap();
    host.finish(host.executor.report(&run, without("pg1", came_through(&run, 1))), &json!({}));
    shop.assert_ended(id, State::Failed, "pg1 is unreachable");
    declare(json!(["www1"]));

    assert!(visits_www2("suspend", answers(false)));
    assert!(!visits_www2("reactivate", json!({})));
    assert!(visits_www2("provision", json!({})));
    assert!(!visits_www2("suspend", answers(false)));
}

#[test]
fn a_restored_install_does_not_trust_the_release_that_it_remembers() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    let now = shop.world.runtime.now();
    block_on(restore::void_authority(&shop.world.db.state, now, now)).unwrap();
    assert!(host.instance().allows(Action::Provision).unwrap_err().contains("release it first"));
    assert_eq!(host.instance().allows(Action::Release), Ok(()));
}
