use futures::executor::block_on;
use mnemose_domain::lifecycle::State;
use mnemose_store::{Runtime, fakes::World, freeze, identity, restore, seed};

use crate::{ROOT, column, first_seed, record, request_ping, seeded, tick, token};

fn restore(world: &World) {
    let now = world.runtime.now();
    block_on(restore::void_authority(&world.db.state, now, now)).unwrap();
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
    assert_eq!((waiting.command.progress.state, waiting.evidence), (State::Interrupted, None));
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
    block_on(freeze::set(&world.services(), &ROOT, false, None)).unwrap();
    assert_eq!(column(&world, "SELECT frozen FROM tenants"), [0]);
    assert_eq!(
        column(&world, "SELECT body ->> '$.step.kind' FROM receipts ORDER BY number"),
        ["restore", "unfreeze"]
    );
}
