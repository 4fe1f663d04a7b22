use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_domain::{lifecycle::State, principal::Role};
use mnemose_store::{
    Paging, Runtime,
    commands::{self, Filter},
};

use crate::{
    PROBE, ROOT, request_ping,
    shop::{DOOMED, Shop, change},
    sweep::Explained,
};

#[test]
fn commands_are_found_by_operation_target_actor_state_and_time() {
    let shop = Shop::new();
    let ana = shop.person("ana", Role::Operator);
    let first = shop.run(change("set", "web", 2)).id;
    let middle = shop.world.runtime.now();
    let second = shop.ask(&ana, change("scale", "web", 3));
    let third = shop.ask(&ROOT, change("set", "api", 3));
    shop.approve(&ana, third).unwrap();

    let any = Filter::default;
    for (filter, found) in [
        (any(), vec![third, second, first]),
        (Filter { operation: Some("set".into()), ..any() }, vec![third, first]),
        (Filter { target: Some("web".into()), ..any() }, vec![second, first]),
        (Filter { actor: Some("ana@example.com".into()), ..any() }, vec![third, second]),
        (Filter { actor: Some("' OR ''='".into()), ..any() }, vec![]),
        (Filter { states: vec![State::Verified], ..any() }, vec![first]),
        (
            Filter { states: vec![State::Verified, State::Approved], target: Some("api".into()), ..any() },
            vec![third],
        ),
        (Filter { since: Some(middle), ..any() }, vec![third, second]),
        (Filter { until: Some(middle), ..any() }, vec![first]),
    ] {
        let (mut ids, mut after) = (Vec::new(), None);
        loop {
            let paging = Paging::new(2, after).unwrap();
            let page = block_on(commands::search(
                &*shop.services.db,
                &ROOT,
                filter.clone(),
                &paging,
                commands::Extent::Whole,
            ))
            .unwrap();
            ids.extend(page.items.iter().map(|record| record.command.id));
            after = page.end_cursor;
            if !page.has_more {
                break;
            }
        }
        assert_eq!(ids, found, "{filter:?}");
    }
    let all = Paging::new(9, None).unwrap();
    assert_eq!(
        block_on(commands::search(&*shop.services.db, &PROBE, any(), &all, commands::Extent::Whole))
            .unwrap()
            .items,
        []
    );
}

#[test]
fn outcomes_are_counted_by_day_without_pings() {
    let shop = Shop::new();
    shop.run(change("set", "web", 2));
    shop.world.wait(SignedDuration::from_hours(48));
    request_ping(&shop.world);
    shop.run(change("scale", "web", DOOMED));
    let days = block_on(commands::outcomes(&shop.services, ROOT.tenant, 3)).unwrap();
    let counts: Vec<_> =
        days.iter().map(|day| format!("{} {} {}", day.day, day.verified, day.failed)).collect();
    assert_eq!(counts, ["2027-01-15 1 0", "2027-01-16 0 0", "2027-01-17 0 1"]);
}

#[test]
fn what_needs_a_person_is_found_without_reading_every_command() {
    let shop = Shop::new();
    shop.service.borrow_mut().changes_answer = Some(None);
    let [resolved, open] = ["web", "api"].map(|target| shop.run(change("set", target, 2)).id);
    block_on(commands::resolve(&shop.services, &ROOT, resolved, None)).unwrap();

    let db = Explained(shop.world.db.clone(), Default::default());
    let filter =
        Filter { states: vec![State::Failed, State::Interrupted], unresolved: true, ..Filter::default() };
    let page = block_on(commands::search(
        &db,
        &ROOT,
        filter,
        &Paging::new(9, None).unwrap(),
        commands::Extent::Whole,
    ))
    .unwrap();
    assert_eq!(page.items.iter().map(|record| record.command.id).collect::<Vec<_>>(), [open]);
    assert!(db.1.take().iter().any(|step| step.contains("commands_by_state (tenant_id=? AND state=?")));
}
