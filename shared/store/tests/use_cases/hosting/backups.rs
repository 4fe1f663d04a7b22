use jiff::SignedDuration;
use mnemose_catalog::hosting::Stage;
use mnemose_domain::backup::State::{Stored, Verified};

use super::*;
use crate::{column, tick};

fn restoring(from: CommandId) -> Value {
    json!({ "from": from, "backup": false, "confirm": "shop" })
}

#[test]
fn a_backup_is_stored_until_its_restore_has_the_same_rows() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    let id = host.approved(on_shop("backup", json!({})), &json!({}));
    let run = host.executor.claim().unwrap();
    assert_eq!(run.scope.servers, ["pg1"]);
    let verify = host.executor.report(&run, giving(&run, &dump(None)));
    assert_eq!(host.backups()[0].state, Stored);
    host.assert_refused(on_shop("restore", restoring(id)), "only STORED");
    host.finish(verify, &dump(Some(10)));
    assert_eq!((shop.state(id), host.backups()[0].state), (State::Verified, Verified));
    host.verified("restore", restoring(id), json!({}));
}

#[test]
fn a_dump_that_is_empty_cut_off_or_unread_never_verifies_whatever_its_playbook_says() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    let mut empty = dump(Some(10));
    (empty["backup"]["tables"], empty["backup"]["restored"]) = (json!({}), json!({}));
    for (data, cause) in [
        (dump(Some(9)), "public.orders had 10 rows, and its restore has 9 rows"),
        (empty, "it holds no table"),
        (dump(None), "it has not been restored yet"),
        (json!({}), "reported no backup"),
    ] {
        shop.assert_ended(host.perform("backup", json!({}), data), State::Failed, cause);
    }
    assert_eq!(host.backups().iter().map(|backup| backup.state).collect::<Vec<_>>(), [Stored; 3]);
}

#[test]
fn a_drill_takes_back_the_verdict_on_a_copy_that_has_decayed() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    host.assert_refused(on_shop("drill", json!({})), "has no such backup");
    let backup = host.verified("backup", json!({}), dump(Some(10)));
    let restore = host.executor.previewed(on_shop("restore", restoring(backup)));
    let drill = host.perform("drill", json!({}), json!({ "backup": { "error": "the copy is cut off" } }));
    shop.assert_ended(drill, State::Failed, "the copy is cut off");
    assert!(
        matches!(host.approve(restore, Some("shop")), Err(Refusal::Conflict(cause)) if cause.contains("only STORED"))
    );

    host.verified("drill", json!({}), dump(Some(10)));
    assert_eq!(
        host.backups().iter().map(|found| (found.id, found.state)).collect::<Vec<_>>(),
        [(backup, Verified)]
    );
}

#[test]
fn a_suspension_whose_backup_does_not_verify_is_undone() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    shop.assert_ended(
        host.perform("suspend", answers(true), dump(Some(9))),
        State::RolledBack,
        "the backup did not verify",
    );
    assert_eq!(host.instance().stage, Stage::Live);
}

#[test]
fn only_a_restore_with_no_volumes_may_find_nothing_to_back_up() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    let from = host.verified("backup", json!({}), dump(Some(10)));
    let restore = || json!({ "from": from, "backup": true, "confirm": "shop" });
    let nothing = || json!({ "nothing_to_back_up": true });
    let cause = "reported no backup";
    host.verified("restore", restore(), nothing());
    shop.assert_ended(host.perform("restore", restore(), json!({})), State::Failed, cause);
    shop.assert_ended(host.perform("backup", json!({}), nothing()), State::Failed, cause);
    shop.assert_ended(host.perform("suspend", answers(true), nothing()), State::RolledBack, cause);

    shop.run(declaring(edited(|record| record["storage"]["volumes"] = json!(["uploads"]))));
    host.verified("provision", json!({}), json!({}));
    shop.assert_ended(host.perform("restore", restore(), nothing()), State::Failed, cause);
}

#[test]
fn nothing_is_backed_up_without_a_database() {
    let shop = Shop::with(add_hosting);
    let host = Host::planned(&shop);
    shop.run(declaring(edited(|record| drop(record.as_object_mut().unwrap().remove("database")))));
    host.verified("provision", json!({}), json!({ "commit": commit('a') }));
    host.assert_refused(on_shop("backup", json!({})), "shop has no database");
    host.assert_refused(on_shop("suspend", answers(true)), "shop has no database");
    host.verified("suspend", answers(false), json!({}));
}

#[test]
fn teardown_rests_only_on_a_verified_backup_from_after_the_application_stopped() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    host.verified("backup", json!({}), dump(Some(10)));
    shop.world.wait(SignedDuration::from_secs(1));
    host.verified("suspend", answers(false), json!({}));
    shop.world.wait(SignedDuration::from_hours(32 * 24));
    let refusal = "no verified backup from after it was suspended";
    host.perform("backup", json!({}), dump(Some(9)));
    host.assert_refused(on_shop("teardown", answers(true)), refusal);

    host.verified("reactivate", json!({}), json!({}));
    let suspension = host.approved(on_shop("suspend", answers(true)), &json!({}));
    let run = host.executor.claim().unwrap();
    let verify = host.executor.report(&run, giving(&run, &dump(Some(10))));
    shop.world.wait(SignedDuration::from_secs(5));
    host.finish(verify, &json!({}));
    shop.world.wait(SignedDuration::from_hours(32 * 24));
    host.approved(on_shop("teardown", answers(true)), &json!({}));
    assert_eq!(host.executor.claim().unwrap().vars["deployment"]["backup"]["id"], json!(suspension));
}

#[test]
fn a_scheduled_drill_earns_autonomy_that_outlasts_releases_and_newer_backups() {
    let shop = Shop::with(|catalog| {
        add_hosting(catalog);
        let autonomy = json!({ "verifiedRuns": 1, "perHour": 5 });
        catalog["policies"] = json!([{ "name": "drills", "operation": "deployment.drill", "environment": "production", "autonomy": autonomy }]);
        catalog["schedules"] = json!([{ "name": "drill", "cron": "* * * * *", "operation": "deployment.drill", "target": "shop" }]);
    });
    let host = Host::live(&shop);
    host.verified("backup", json!({}), dump(Some(10)));
    host.verified("drill", json!({}), dump(Some(10)));
    host.verified("release", json!({}), json!({ "commit": commit('b') }));
    host.verified("backup", json!({}), dump(Some(10)));

    tick(&shop.world);
    tick(&shop.world);
    shop.settle();
    (0..2).for_each(|_| host.finish(host.executor.claim(), &dump(Some(10))));
    assert_eq!(column(&shop.world, "SELECT state FROM commands WHERE licensed"), ["VERIFIED"]);
}
