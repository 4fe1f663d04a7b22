use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_domain::{
    id::ProposalId,
    lifecycle::State,
    principal::{AccessIdentity, Principal, Role, Scope},
    system::PROFILE_VARIABLE,
};
use mnemose_store::{
    Refusal, Runtime, flags, identity, members, proposals, secrets,
    tokens::{self, Holder, NewToken},
};
use serde_json::{Value, json};

use crate::{
    ROOT,
    shop::{Shop, access, change},
};

fn go_prod(shop: &Shop) {
    shop.world.runtime.variables.borrow_mut().insert(PROFILE_VARIABLE, "prod".into());
}

fn with_admins() -> (Shop, [Principal; 2]) {
    let shop = Shop::new();
    let admins = ["ana", "bo"].map(|name| shop.person(name, Role::Admin));
    (shop, admins)
}

#[track_caller]
fn proposal<T>(outcome: Result<T, Refusal>) -> ProposalId {
    match outcome {
        Err(Refusal::SecondPersonNeeded(id)) => id,
        other => panic!("no second person was asked for: {:?}", other.err()),
    }
}

fn countersign(shop: &Shop, by: &Principal, id: ProposalId) -> Result<(), Refusal> {
    block_on(proposals::countersign(&shop.services, by, id)).map(drop)
}

fn lower_risk(catalog: &mut Value) {
    catalog["operations"][2]["risk"] = "mutating".into();
}

#[test]
fn no_credential_that_an_admin_has_seen_gives_them_a_second_person() {
    let (shop, [ana, bo]) = with_admins();
    let puppet = shop.token(&ana, Holder::NewMember(Role::Admin)).unwrap();
    let puppets_agent = shop.token(&puppet, Holder::NewMember(Role::Agent)).unwrap();
    let bos_agent = shop.token(&bo, Holder::NewMember(Role::Agent)).unwrap();
    let borrowed = shop.token(&ana, Holder::Machine(bos_agent.id)).unwrap();
    let client = AccessIdentity::ServiceToken("client.access".into());
    block_on(members::add(&shop.services, &ana, &client, None, Role::Agent)).unwrap();
    let service = block_on(identity::by_access(&*shop.services.db, &client, None)).unwrap().unwrap();
    go_prod(&shop);

    for requester in [&ana, &puppet, &puppets_agent, &borrowed, &service] {
        let id = shop.ask(requester, change("set", "web", 3));
        for approver in [&ana, &puppet, &ROOT] {
            assert!(matches!(shop.approve(approver, id), Err(Refusal::Forbidden(_))));
        }
        shop.approve(&bo, id).unwrap();
        shop.settle();
        assert_eq!(shop.state(id), State::Verified);
    }
}

#[test]
fn a_countersignature_allows_exactly_that_change_by_that_admin_once() {
    let (shop, [ana, bo]) = with_admins();
    go_prod(&shop);
    let id = proposal(shop.apply(&ana, lower_risk));
    assert_eq!(proposal(shop.apply(&ana, lower_risk)), id);
    for by in [&ana, &ROOT] {
        assert!(matches!(countersign(&shop, by, id), Err(Refusal::Forbidden(_))));
    }
    countersign(&shop, &bo, id).unwrap();

    proposal(shop.apply(&bo, lower_risk));
    proposal(shop.apply(&ana, |catalog| {
        lower_risk(catalog);
        catalog["operations"][0]["idempotent"] = true.into();
    }));
    shop.apply(&ana, lower_risk).unwrap();
    shop.apply(&ana, |_| ()).expect("raising the risk again needs nobody");
    assert_ne!(proposal(shop.apply(&ana, lower_risk)), id);
}

#[test]
fn a_countersignature_lapses_with_time_or_with_its_signers_role() {
    let (shop, [ana, bo]) = with_admins();
    go_prod(&shop);
    countersign(&shop, &bo, proposal(shop.apply(&ana, lower_risk))).unwrap();
    shop.world.wait(proposals::LIFETIME + SignedDuration::from_secs(1));
    countersign(&shop, &bo, proposal(shop.apply(&ana, lower_risk))).unwrap();

    let demote = || block_on(members::set_role(&shop.services, &ROOT, bo.id, Role::Viewer));
    countersign(&shop, &ana, proposal(demote())).unwrap();
    demote().unwrap();
    proposal(shop.apply(&ana, lower_risk));
}

#[test]
fn membership_is_loosened_by_two_and_tightened_by_one() {
    let (shop, [ana, bo]) = with_admins();
    let [operator, viewer] =
        [("cy", Role::Operator), ("di", Role::Viewer)].map(|(name, role)| shop.person(name, role));
    go_prod(&shop);
    let services = &shop.services;
    proposal(block_on(members::add(services, &ana, &access("alias"), None, Role::Admin)));
    proposal(block_on(members::set_role(services, &ana, viewer.id, Role::Operator)));
    proposal(block_on(members::remove(services, &ana, bo.id)));
    proposal(shop.token(&ana, Holder::NewMember(Role::Agent)));

    block_on(members::set_role(services, &ana, operator.id, Role::Viewer)).unwrap();
    block_on(members::remove(services, &ana, viewer.id)).unwrap();
    shop.token(&ana, Holder::Caller).unwrap();
    shop.apply(&ana, |catalog| {
        catalog["policies"] = json!([{ "name": "p", "environment": "staging", "approvers": 2 }])
    })
    .unwrap();
    proposal(shop.apply(&ana, |_| ()));
}

#[test]
fn an_admin_who_is_alone_may_add_another_and_nobody_else() {
    let shop = Shop::new();
    go_prod(&shop);
    let ana = shop.person("ana", Role::Admin);
    let add = |name, role| block_on(members::add(&shop.services, &ana, &access(name), None, role));
    proposal(add("bo", Role::Operator));
    add("bo", Role::Admin).unwrap();
    proposal(add("cy", Role::Admin));
}

#[test]
fn a_token_counts_as_nobody_once_its_maker_has_left_and_proposes_nothing() {
    let (shop, [ana, bo]) = with_admins();
    let new = NewToken {
        name: "puppet",
        holder: Holder::NewMember(Role::Admin),
        scope: Scope::Full,
        expires_at: None,
    };
    let hash = block_on(tokens::issue(&shop.services, &ana, &new)).unwrap().token.hash();
    block_on(members::remove(&shop.services, &bo, ana.id)).unwrap();
    go_prod(&shop);

    let puppet = block_on(identity::authenticate(&*shop.services.db, &hash, shop.world.runtime.now()))
        .unwrap()
        .unwrap();
    assert!(matches!(
        shop.approve(&puppet, shop.ask(&bo, change("set", "web", 3))),
        Err(Refusal::Forbidden(_))
    ));
    assert!(matches!(shop.apply(&puppet, lower_risk), Err(Refusal::Forbidden(_))));
}

#[test]
fn one_admin_neither_flips_a_flag_nor_silences_a_notification() {
    let (shop, [ana, _]) = with_admins();
    let services = &shop.services;
    shop.apply(&ana, |catalog| {
        catalog["notifications"] = json!([{ "name": "n", "origin": "shop", "path": { "secret": "hook" } }])
    })
    .unwrap();
    block_on(flags::set(services, &ana, "on", true)).unwrap();
    go_prod(&shop);

    for outcome in
        [block_on(flags::set(services, &ana, "new", true)), block_on(flags::remove(services, &ana, "on"))]
    {
        assert!(matches!(outcome, Err(Refusal::Forbidden(cause)) if cause.contains("flag.set")));
    }
    let set = || block_on(secrets::set(services, &ana, "hook", None, "/services/hook"));
    set().unwrap();
    proposal(set());
    proposal(block_on(secrets::remove(services, &ana, "hook")));
}
