use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_domain::{incident::State::*, lifecycle::State, system, tenant::Status};
use mnemose_store::{Runtime, triggers};
use serde_json::{Value, json};

use crate::{
    ROOT, column,
    farm::{Executor, add_fleet, came_through, without},
    shop::Shop,
};

fn every_ten_minutes(operation: &str, input: Value) -> Value {
    json!([{ "name": "often", "cron": "*/10 * * * *", "operation": operation, "target": "web", "input": input }])
}

fn states(shop: &Shop) -> Vec<Value> {
    column(&shop.world, "SELECT state FROM commands ORDER BY rowid")
}

fn turns(shop: &Shop) -> triggers::Turns {
    block_on(triggers::turns(&*shop.services.db, system::TENANT)).unwrap().remove(0).1
}

#[test]
fn a_schedule_takes_each_turn_once_and_none_after_it_is_removed() {
    let scheduled = |catalog: &mut Value| catalog["schedules"] = every_ten_minutes("status", json!({}));
    let shop = Shop::with(scheduled);
    shop.minutes_pass(9);
    assert_eq!(states(&shop), [""; 0]);
    crate::tick(&shop.world);
    let message = shop.world.commands.state.borrow()[0].clone();
    shop.world.commands.state.borrow_mut().push(message);
    // The turn is due, and an `apply` of something else does not take it away.
    shop.apply(&ROOT, |catalog| {
        scheduled(catalog);
        catalog["targets"][1]["description"] = "new".into();
    })
    .unwrap();
    shop.settle();
    shop.minutes_pass(10);
    assert_eq!(states(&shop), ["VERIFIED"; 2]);
    shop.apply(&ROOT, |_| ()).unwrap();
    shop.minutes_pass(10);
    assert_eq!(states(&shop).len(), 2);
}

#[test]
fn a_scheduled_change_waits_at_the_gate_and_does_not_pile_up() {
    let shop =
        Shop::with(|catalog| catalog["schedules"] = every_ten_minutes("scale", json!({ "replicas": 2 })));
    shop.minutes_pass(40);
    assert_eq!((states(&shop), shop.effects()), (vec![json!("AWAITING_APPROVAL")], 0));
    assert_eq!(turns(&shop).skipped_because.unwrap(), "its last command has not finished");
    assert_eq!(column(&shop.world, "SELECT count(*) FROM receipts WHERE kind = 'skip-schedule'"), [1]);
}

#[test]
fn a_turn_that_an_outage_made_hours_late_is_skipped() {
    let nightly =
        json!([{ "name": "n", "cron": "0 11 * * *", "timeZone": "Europe/Berlin", "operation": "status" }]);
    let shop = Shop::with(|catalog| catalog["schedules"] = nightly);
    let due = turns(&shop).next_at.unwrap();
    assert_eq!(due.to_string(), "2027-01-15T10:00:00Z");
    shop.world.wait(due.duration_since(shop.world.runtime.now()) + SignedDuration::from_hours(3));
    shop.minutes_pass(1);
    assert_eq!(
        (states(&shop).len(), turns(&shop).next_at.unwrap()),
        (0, due + SignedDuration::from_hours(24))
    );
    assert!(turns(&shop).skipped_because.unwrap().contains("too long ago"));
}

#[test]
fn a_health_check_raises_its_alert_after_failures_in_a_row_and_clears_it_on_recovery() {
    let check = json!({ "name": "web", "origin": "shop", "path": "/services/web", "expect": { "json": { "/draining": false } } });
    let shop = Shop::with(|catalog| catalog["healthChecks"] = json!([check]));
    let latest = || block_on(triggers::health(&*shop.services.db, system::TENANT)).unwrap().remove(0).latest;
    let round = |is_draining| {
        shop.service.borrow_mut().draining = is_draining;
        block_on(triggers::check_health(&shop.services)).unwrap();
        shop.settle();
        shop.incidents().first().map(|incident| incident.course.state)
    };
    assert_eq!(latest(), None);
    assert_eq!([true, false, true].map(round), [None; 3]);
    assert_eq!([true, true].map(round), [Some(NeedsPerson); 2]);
    assert_eq!((latest().unwrap().failures, shop.incidents().len()), (3, 1));
    assert_eq!(shop.incident().alert.annotations["summary"], "/draining is true, not false");
    assert_eq!(round(false), Some(Closed));

    let changes = || column(&shop.world, "SELECT total_changes()")[0].as_i64().unwrap();
    let before = changes();
    round(false);
    assert_eq!(changes() - before, 2, "a healthy round writes one row twice, and sends no message");

    block_on(mnemose_store::secrets::remove(&shop.services, &ROOT, "shop")).unwrap();
    assert_eq!([false, false].map(round), [Some(Closed), Some(NeedsPerson)]);
    assert_eq!(shop.incident().alert.name(), "HealthCheckUnsent");
    shop.apply(&ROOT, |_| ()).unwrap();
    shop.minutes_pass(1);
    assert_eq!(shop.incident().course.state, Closed, "nothing else would ever clear it");
}

#[test]
fn a_suspended_tenant_has_no_turns_and_no_health_checks() {
    let shop = Shop::with(|catalog| {
        catalog["schedules"] = every_ten_minutes("status", json!({}));
        catalog["healthChecks"] = json!([{ "name": "web", "origin": "shop", "path": "/services/web" }]);
    });
    column(&shop.world, &format!("UPDATE tenants SET status = '{}' ->> '$'", json!(Status::Suspended)));
    shop.minutes_pass(10);
    block_on(triggers::check_health(&shop.services)).unwrap();

    assert_eq!(states(&shop), [""; 0]);
    assert!(turns(&shop).skipped_because.unwrap().contains("suspended"));
    assert_eq!(block_on(triggers::health(&*shop.services.db, system::TENANT)).unwrap()[0].latest, None);
}

#[test]
fn drift_is_an_alert_that_only_another_audit_clears() {
    let shop = Shop::with(|catalog| {
        add_fleet(catalog);
        catalog["schedules"] =
            json!([{ "name": "audit", "cron": "1 * * * *", "operation": "site", "audit": true }]);
        let remedy = json!({ "operation": "site", "target": "{{ alert.labels.server }}" });
        catalog["alertRules"] =
            json!([{ "name": "converge", "match": { "alertname": "Drift" }, "remedy": remedy }]);
    });
    let executor = Executor::enrol(&shop, "age1a");
    let standing = || {
        let all = shop.incidents().into_iter();
        let mut all: Vec<_> = all
            .map(|it| (format!("{} {}", it.alert.name(), it.alert.labels["server"]), it.course.state))
            .collect();
        all.sort_by(|one, other| one.0.cmp(&other.0));
        all
    };
    let with_drift =
        |state| vec![("AuditFailed pg1".to_owned(), NeedsPerson), ("Drift www2".to_owned(), state)];
    shop.minutes_pass(1);
    let audit = executor.claim().unwrap();
    let mut report = without("pg1", came_through(&audit, 0));
    report.servers.get_mut("www2").unwrap().changed = 1;
    executor.report(&audit, report);
    shop.minutes_pass(1);
    assert_eq!(standing(), with_drift(Proposed));

    let preview = executor.claim().unwrap();
    executor.finish(&preview, 1);
    shop.approve(&ROOT, preview.command).unwrap();
    executor.finish(&executor.finish(&executor.claim().unwrap(), 1).unwrap(), 0);
    shop.settle();
    assert_eq!((shop.state(preview.command), standing()), (State::Verified, with_drift(Watching)));
    let again = executor.claim().unwrap();
    assert_eq!((again.check_mode, &again.scope.servers[..]), (true, &["www2".to_owned()][..]));
    executor.finish(&again, 0);
    shop.minutes_pass(1);
    assert_eq!(standing(), with_drift(Closed));
    shop.apply(&ROOT, add_fleet).unwrap();
    shop.minutes_pass(1);
    assert_eq!(standing()[0].1, Closed);
}
