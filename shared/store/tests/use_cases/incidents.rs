use futures::{executor::block_on, future::join_all};
use mnemose_domain::{
    alert::Sender, incident::State::*, lifecycle::State, principal::Role, source::Source, system,
};
use mnemose_store::{
    Paging, Refusal, commands,
    fakes::Fault,
    incidents::{self, MAX_OPEN},
    members,
    tokens::Holder,
};
use serde_json::{Value, json};

use crate::{
    ROOT, column,
    pager::{add_autonomy, add_rule, down},
    shop::Shop,
};

fn count(shop: &Shop, rows: &str) -> i64 {
    column(&shop.world, &format!("SELECT count(*) FROM {rows}"))[0].as_i64().unwrap()
}

fn proposals(shop: &Shop) -> i64 {
    count(shop, "commands WHERE operation = 'scale'")
}

#[test]
fn an_alert_gets_evidence_and_a_proposal_and_its_incident_closes_only_when_it_clears() {
    let shop = Shop::with(add_rule);
    let incident = shop.page(down("firing", "web"));
    let remedy = shop.command(shop.remedy());
    assert_eq!(
        (incident.course.state, remedy.progress.state, shop.effects()),
        (Proposed, State::AwaitingApproval, 0)
    );
    assert_eq!(remedy.request.reason.as_deref(), Some("web has no replicas"));
    let Some(Source::Remedy(grounding)) = remedy.request.source else { panic!() };
    assert_eq!((&grounding.alert, shop.state(grounding.evidence[0])), (&incident.alert, State::Verified));

    shop.approve(&ROOT, remedy.id).unwrap();
    shop.settle();
    assert_eq!((shop.incident().course.state, shop.effects()), (Watching, 1));
    shop.minutes_pass(9);
    assert_eq!(shop.incident().course.state, Watching);
    shop.minutes_pass(1);
    assert!(shop.incident().course.cause.unwrap().contains("has not cleared"));
    assert_eq!(count(&shop, "events WHERE kind = 'incident.needs_person'"), 1);
    assert_eq!(shop.page(down("firing", "web")).course.state, NeedsPerson);
    assert_eq!(shop.page(down("resolved", "web")).course.state, Closed);
    assert_eq!((proposals(&shop), count(&shop, "incidents WHERE due_at IS NOT NULL")), (1, 0));

    let receipts = column(&shop.world, "SELECT body FROM receipts");
    let read = |body: &Value| mnemose_domain::receipt::Receipt::read(body.as_str().unwrap()).unwrap();
    let told: Vec<_> = receipts.iter().map(|body| mnemose_domain::record::sentence(&read(body))).collect();
    assert!(
        told.iter().any(|line| line.contains("by the rule down and for the alert \"Down\"")),
        "{told:#?}"
    );
    assert!(!told.contains(&mnemose_domain::record::UNREADABLE.into()));
}

#[test]
fn a_thousand_copies_make_one_proposal_however_they_come() {
    let shop = Shop::with(add_rule);
    let body = json!({ "alerts": [down("firing", "web")] }).to_string();
    let posts =
        (0..500).map(|_| incidents::receive(&shop.services, &ROOT, Sender::Alertmanager, body.as_bytes()));
    assert!(block_on(join_all(posts)).iter().all(Result::is_ok));
    shop.settle();
    shop.post(&vec![down("firing", "web"); 500]);
    assert!(shop.world.commands.state.borrow().is_empty(), "a repeat costs no queue operation");
    assert_eq!((shop.incidents().len(), shop.incident().repeats, proposals(&shop)), (1, 999, 1));
}

#[test]
fn an_alert_that_clears_withdraws_its_proposal_even_one_that_is_just_approved() {
    let shop = Shop::with(add_rule);
    shop.page(down("firing", "web"));
    assert_eq!(shop.page(down("resolved", "web")).course.state, Closed);
    assert_eq!(shop.state(shop.remedy()), State::Cancelled);

    shop.page(down("firing", "api"));
    shop.approve(&ROOT, shop.remedy()).unwrap();
    assert_eq!(shop.page(down("resolved", "api")).course.state, Closed);
    shop.assert_ended(shop.remedy(), State::Refused, "its alert has cleared");
    assert_eq!(shop.effects(), 0);
}

#[test]
fn a_flapping_alert_is_answered_once_in_each_cool_down() {
    let shop = Shop::with(add_rule);
    for minute in 0..14 {
        let state = shop.page(down("firing", "web")).course.state;
        assert_eq!(state, if minute == 0 { Proposed } else { CoolingDown });
        shop.page(down("resolved", "web"));
        shop.minutes_pass(1);
    }
    assert_eq!((shop.page(down("firing", "web")).course.state, proposals(&shop)), (CoolingDown, 1));
    shop.minutes_pass(1);
    assert_eq!((shop.incident().course.state, proposals(&shop)), (Proposed, 2));
}

/// The tests' clock starts at 08:00 on the 15th.
fn since(day: u32, status: &str) -> Value {
    let mut alert = down(status, "web");
    alert["startsAt"] = format!("2027-01-{day:02}T09:00:00.123456789+01:00").into();
    alert
}

#[test]
fn a_late_word_about_a_spell_that_is_over_changes_nothing() {
    let shop = Shop::with(add_rule);
    shop.page(since(2, "firing"));
    assert_eq!(shop.page(since(1, "resolved")).cleared_at, None);
    assert_eq!(shop.page(since(2, "resolved")).course.state, Closed);
    for day in [1, 2] {
        assert_eq!((shop.page(since(day, "firing")).course.state, shop.incidents().len()), (Closed, 1));
    }
    shop.minutes_pass(1);
    assert_eq!(shop.page(since(2, "firing")).cleared_at, None, "by now it is no echo");
}

#[test]
fn a_start_in_the_future_hides_no_later_word() {
    let shop = Shop::with(add_rule);
    shop.page(since(31, "firing"));
    assert_eq!(shop.page(since(2, "resolved")).course.state, Closed);
}

#[test]
fn a_new_spell_is_heard_though_the_end_of_the_last_never_came() {
    let shop = Shop::new();
    shop.page(since(1, "firing"));
    shop.minutes_pass(15);
    shop.page(since(2, "firing"));
    assert_eq!(
        shop.incidents().iter().map(|incident| incident.course.state).collect::<Vec<_>>(),
        [NeedsPerson, Closed]
    );
    assert_eq!(count(&shop, "events WHERE kind = 'incident.needs_person'"), 2);
}

#[test]
fn a_person_is_told_of_a_remedy_that_cannot_start_and_not_of_one_that_waits_for_them() {
    let shop = Shop::with(|catalog| {
        add_rule(catalog);
        crate::farm::add_fleet(catalog);
        let rule = json!({ "name": "play", "match": { "alertname": "Down", "service": "pg" }, "remedy": { "operation": "site" } });
        catalog["alertRules"].as_array_mut().unwrap().push(rule);
    });
    shop.page(down("firing", "web"));
    shop.page(down("firing", "pg"));
    shop.minutes_pass(5);
    assert!(shop.incident().course.cause.unwrap().contains("no executor has taken it"));
    assert_eq!(
        (shop.incidents()[1].course.state, count(&shop, "incidents WHERE due_at IS NOT NULL")),
        (Proposed, 0)
    );
}

#[test]
fn three_approved_healings_earn_a_fourth_unattended_until_one_fails() {
    let shop = Shop::with(|catalog| {
        add_rule(catalog);
        add_autonomy(catalog, 3);
        catalog["alertRules"][0]["coolDown"] = "0s".into();
    });
    let heal = || {
        shop.page(down("firing", "web"));
        let was_held = shop.state(shop.remedy()) == State::AwaitingApproval;
        if was_held {
            shop.approve(&ROOT, shop.remedy()).unwrap();
            shop.settle();
        }
        let state = shop.incident().course.state;
        shop.page(down("resolved", "web"));
        (was_held, state)
    };
    assert_eq!(
        [(); 4].map(|()| heal()),
        [(true, Watching), (true, Watching), (true, Watching), (false, Watching)]
    );

    // The rule's read does not take this target.
    assert!(shop.page(down("firing", "api")).course.gaps[0].contains("needs one of these targets"));
    assert_eq!(
        shop.command(shop.remedy()).gate.held_because.unwrap(),
        "some of its evidence could not be gathered"
    );

    shop.service.borrow_mut().changes_answer = Some(Some(500));
    assert_eq!([heal(), heal()], [(false, NeedsPerson), (true, NeedsPerson)]);
}

#[test]
fn what_the_operator_cannot_answer_goes_to_a_person_with_the_cause() {
    let shop = Shop::with(add_rule);
    let cases = [
        (json!({ "alertname": "Other" }), "no rule matches it"),
        (json!({ "alertname": "Down" }), "alert.labels.service has no value"),
        (json!({ "alertname": "Down", "service": "{{ alert }}" }), "needs one of these targets"),
        (json!({ "alertname": "Down", "service": "web".repeat(9000) }), "alert.labels.service has no value"),
    ];
    for (labels, cause) in cases {
        let course = shop.page(json!({ "status": "firing", "labels": labels })).course;
        assert!(course.state == NeedsPerson && course.cause.as_ref().unwrap().contains(cause), "{course:?}");
    }
    shop.page(down("firing", "web"));
    block_on(commands::reject(&shop.services, &ROOT, shop.remedy(), None)).unwrap();
    shop.settle();
    assert_eq!(shop.incident().course.cause.unwrap(), "its remedy ended REJECTED: a person rejected it");

    block_on(incidents::clear(&shop.services, &ROOT, shop.incident().id, Some("gone"))).unwrap();
    shop.settle();
    assert_eq!(shop.incident().course.state, Closed);
}

#[test]
fn whichever_call_fails_and_whichever_message_is_lost_or_doubled_there_is_one_proposal() {
    for fault in [Fault::Refused, Fault::ReplyLost] {
        for calls in 0.. {
            let shop = Shop::with(add_rule);
            shop.post(&[down("firing", "web")]);
            let before = shop.world.calls();
            shop.world.fail_after(calls, fault);
            shop.settle();
            let was_reached = shop.world.calls() - before > calls;
            shop.world.fail_after(usize::MAX / 2, fault);
            shop.minutes_pass(6);
            // The call that fails may be the remedy's preview.
            let expected = if shop.state(shop.remedy()) == State::Refused { NeedsPerson } else { Proposed };
            assert_eq!(
                (shop.incident().course.state, proposals(&shop)),
                (expected, 1),
                "{fault:?} after {calls}"
            );
            assert_eq!(count(&shop, "commands WHERE operation = 'status'"), 1);
            if !was_reached {
                break;
            }
        }
    }

    let shop = Shop::with(add_rule);
    shop.post(&[down("firing", "web")]);
    for _ in 0..6 {
        shop.world.commands.state.take();
        crate::tick(&shop.world);
        let deliveries = shop.world.commands.state.take().into_iter().flat_map(|body| [body.clone(), body]);
        let deliveries: Vec<_> = deliveries
            .map(|body| mnemose_store::consumer::Delivery {
                queue: "q".into(),
                id: "m".into(),
                body: Some(body),
            })
            .collect();
        let consume =
            |delivery| mnemose_store::consumer::Consumer::Commands.consume(&shop.services, delivery);
        block_on(join_all(deliveries.iter().map(consume)));
    }
    assert_eq!((shop.state(shop.remedy()), count(&shop, "commands")), (State::AwaitingApproval, 2));
}

#[test]
fn past_the_limit_no_incident_is_opened_and_the_open_ones_still_clear() {
    let shop = Shop::new();
    let flood: Vec<_> = (0..MAX_OPEN).map(|number| down("firing", &number.to_string())).collect();
    shop.post(&flood);
    let body = json!({ "alerts": [down("firing", "web"), down("resolved", "7")] }).to_string();
    let refused = block_on(incidents::receive(&shop.services, &ROOT, Sender::Grafana, body.as_bytes()));
    assert!(matches!(refused, Err(Refusal::Conflict(_))));
    shop.post(&[down("firing", "6"), down("resolved", "7")]);
    assert_eq!((count(&shop, "incidents"), count(&shop, "incidents WHERE cleared_at")), (MAX_OPEN.into(), 1));
}

#[test]
fn nobody_can_list_change_or_act_as_the_operator() {
    let shop = Shop::with(add_rule);
    shop.page(down("firing", "web"));
    let listed =
        block_on(members::list(&*shop.services.db, system::TENANT, &Paging::new(9, None).unwrap())).unwrap();
    assert!(listed.items.iter().all(|member| member.id != system::OPERATOR));
    assert!(matches!(shop.token(&ROOT, Holder::Machine(system::OPERATOR)), Err(Refusal::NotFound(_))));
    let changed = block_on(members::set_role(&shop.services, &ROOT, system::OPERATOR, Role::Executor));
    assert!(matches!(changed, Err(Refusal::NotFound(_))));
}
