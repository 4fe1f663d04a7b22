//! What must hold under races and failures. The API's tests cover the rest.

use futures::{executor::block_on, join};
use mnemose_domain::{
    principal::{AccessIdentity, Principal, Role, Scope},
    tenant::Tier,
    text::Email,
};
use mnemose_store::{
    Refusal,
    fakes::{Fault, World},
    flags, identity, members, tenants,
    tokens::{self, Holder, NewToken},
};

use crate::{ROOT, column, seeded};

fn email(name: &str) -> Email {
    Email::parse(&format!("{name}@example.com")).unwrap()
}

fn signed_in(world: &World, name: &str, tenant: Option<&str>) -> Principal {
    block_on(identity::by_access(&world.db.state, &AccessIdentity::Email(email(name)), tenant))
        .unwrap()
        .unwrap()
}

fn open_to_all() -> World {
    let world = seeded();
    block_on(flags::set(&world.services(), &ROOT, "self-registration", true)).unwrap();
    world
}

/// Each tenant but the system's, with its artifacts and the number of its members.
fn others(world: &World) -> Vec<serde_json::Value> {
    column(
        world,
        "SELECT concat_ws(' ', name, (SELECT group_concat(key || ':' || status) FROM artifacts WHERE tenant_id = t.id),
                          (SELECT count(*) FROM principals WHERE tenant_id = t.id))
         FROM tenants t WHERE slug <> 'system' ORDER BY name",
    )
}

#[test]
fn a_tenant_is_made_whole_and_once_however_often_it_is_tried() {
    for fault in [Fault::Refused, Fault::ReplyLost] {
        let world = open_to_all();
        let (services, person) = (world.services(), email("a"));
        let create = || tenants::create(&services, &ROOT, "acme", "Acme", Tier::Team);
        let register = || tenants::register(&services, &person, "Mine");
        world.fail_after(0, fault);
        block_on(create()).unwrap_err();
        world.fail_after(0, fault);
        block_on(register()).unwrap_err();

        let (first, second, third, fourth) =
            block_on(async { join!(create(), create(), register(), register()) });
        assert_eq!((first.unwrap(), third.unwrap()), (second.unwrap(), fourth.unwrap()));
        assert_eq!(others(&world), ["Acme cloudflare:enabled 0", "Mine cloudflare:enabled 1"]);
    }
}

#[test]
fn registering_is_refused_until_it_is_turned_on() {
    let world = seeded();
    assert!(matches!(
        block_on(tenants::register(&world.services(), &email("a"), "Mine")),
        Err(Refusal::Forbidden(_))
    ));
    assert!(others(&world).is_empty());
}

fn two_admins() -> (World, Principal, Principal) {
    let world = open_to_all();
    block_on(tenants::register(&world.services(), &email("a"), "Mine")).unwrap();
    let first = signed_in(&world, "a", None);
    block_on(members::add(&world.services(), &first, &AccessIdentity::Email(email("b")), None, Role::Admin))
        .unwrap();
    let second = signed_in(&world, "b", None);
    (world, first, second)
}

#[test]
fn two_admins_who_leave_at_once_cannot_both_succeed() {
    let (world, first, second) = two_admins();
    let services = world.services();
    let (left, stepped_down) = block_on(async {
        join!(
            members::remove(&services, &first, first.id),
            members::set_role(&services, &second, second.id, Role::Viewer)
        )
    });
    assert!(left.is_ok() && matches!(stepped_down, Err(Refusal::Conflict(_))));
    assert_eq!(signed_in(&world, "b", None).role, Role::Admin);
}

#[test]
fn an_admin_cannot_slip_a_token_in_behind_their_own_removal() {
    let (world, first, second) = two_admins();
    let services = world.services();
    let way_back =
        NewToken { name: "x", holder: Holder::NewMember(Role::Admin), scope: Scope::Full, expires_at: None };
    block_on(members::remove(&services, &first, second.id)).unwrap();
    // `second` is how they were let in, a moment before.
    assert!(matches!(block_on(tokens::issue(&services, &second, &way_back)), Err(Refusal::Forbidden(_))));
}

#[test]
fn being_added_elsewhere_never_changes_where_a_person_acts() {
    let (world, owner, guest) = two_admins();
    let services = world.services();
    let own = block_on(tenants::register(&services, &email("b"), "Own")).unwrap();
    assert_eq!(signed_in(&world, "b", None).tenant, own.id);
    assert_eq!(signed_in(&world, "b", Some(&owner.tenant.to_string())), guest);

    block_on(members::add(&services, &ROOT, &AccessIdentity::Email(email("b")), None, Role::Viewer)).unwrap();
    assert_eq!(signed_in(&world, "b", None).tenant, ROOT.tenant);
}
