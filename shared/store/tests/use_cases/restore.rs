use futures::executor::block_on;
use mnemose_domain::{
    lifecycle::State,
    principal::{AccessIdentity, Role},
    text::Email,
};
use mnemose_store::{Runtime, fakes::World, identity, members, restore, seed, tenants};

use crate::{ROOT, column, first_seed, record, request_ping, seeded, tick, token};

fn restore(world: &World) {
    let now = world.runtime.now();
    block_on(restore::void_authority(&world.db.state, now, now)).unwrap();
}

#[test]
fn the_data_is_whole_only_before_and_after_a_restore() {
    let world = seeded();
    let is_whole = || block_on(restore::is_whole(&world.db.state)).unwrap();
    assert!(is_whole());
    restore(&world);
    assert!(!is_whole());
    block_on(restore::finish(&world.db.state)).unwrap();
    assert!(is_whole());

    block_on(world.sql("DELETE FROM installation")).unwrap();
    assert!(!is_whole(), "a later batch has yet to bring the row");
}

#[test]
fn an_unfinished_command_is_interrupted_and_never_runs() {
    let world = seeded();
    let finished = request_ping(&world);
    block_on(world.deliver());
    let waiting = request_ping(&world);
    restore(&world);

    tick(&world);
    block_on(world.deliver());
    assert_eq!(record(&world, finished).command.progress.state, State::Verified);
    let waiting = record(&world, waiting);
    assert_eq!((waiting.command.progress.state, waiting.evidence), (State::Interrupted, vec![]));
}

#[test]
fn no_old_token_works_even_when_it_is_seeded_again() {
    let world = seeded();
    restore(&world);
    let now = world.runtime.now();
    block_on(seed::apply(&world.db.state, &first_seed(), now)).unwrap();
    for byte in [1, 2] {
        assert_eq!(block_on(identity::authenticate(&world.db.state, &token(byte), now)).unwrap(), None);
    }
}

#[test]
fn the_tenant_is_frozen_until_an_admin_says_otherwise_and_both_leave_a_receipt() {
    let world = seeded();
    restore(&world);
    assert_eq!(column(&world, "SELECT frozen FROM tenants"), [1]);
    block_on(tenants::set_frozen(&world.services(), &ROOT, false, None)).unwrap();
    assert_eq!(column(&world, "SELECT frozen FROM tenants"), [0]);
    assert_eq!(
        column(&world, "SELECT body ->> '$.step.kind' FROM receipts ORDER BY number"),
        ["restore", "unfreeze"]
    );
}

#[test]
fn nobody_gets_in_through_access_until_an_admin_confirms_them() {
    let world = seeded();
    let (services, person) =
        (world.services(), AccessIdentity::Email(Email::parse("ops@example.com").unwrap()));
    let add = || block_on(members::add(&services, &ROOT, &person, None, Role::Admin)).unwrap().id;
    let signed_in =
        || block_on(identity::by_access(&*services.db, &person, None)).unwrap().map(|member| member.id);
    let id = add();
    column(&world, "UPDATE feature_flags SET enabled = 1");
    restore(&world);

    assert_eq!(signed_in(), None);
    assert_eq!(column(&world, "SELECT enabled FROM feature_flags"), [0]);
    assert_eq!((add(), signed_in()), (id, Some(id)));
}
