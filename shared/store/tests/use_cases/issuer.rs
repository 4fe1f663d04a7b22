use futures::{executor::block_on, join};
use jiff::SignedDuration;
use mnemose_store::{
    Refusal, Runtime,
    fakes::World,
    issuer::{self, Standing},
    restore,
};

use crate::{ROOT, seeded};

fn keys(world: &World) -> (Vec<String>, Vec<Standing>) {
    block_on(issuer::published(&world.services()))
        .unwrap()
        .into_iter()
        .map(|key| (key.id, key.standing))
        .unzip()
}

fn rotate(world: &World, withdraw: bool) -> Result<(), Refusal> {
    block_on(issuer::rotate(&world.services(), &ROOT, withdraw))
}

#[test]
fn two_first_readers_see_the_same_two_keys() {
    let services = seeded().services();
    let (first, second) =
        block_on(async { join!(issuer::published(&services), issuer::published(&services)) });
    let [first, second] =
        [first, second].map(|keys| keys.unwrap().into_iter().map(|key| key.jwk).collect::<Vec<_>>());
    assert_eq!((first.len(), &first), (2, &second));
}

#[test]
fn a_key_is_published_before_it_signs_and_until_its_tokens_have_expired() {
    let world = seeded();
    let (before, _) = keys(&world);
    rotate(&world, false).unwrap();
    world.wait(SignedDuration::from_mins(5));
    let (after, standings) = keys(&world);
    assert_eq!(
        (&after[..2], standings),
        (&before[..], vec![Standing::Retired, Standing::Signing, Standing::Next])
    );
    world.wait(SignedDuration::from_mins(10));
    assert_eq!(keys(&world).0, after[1..]);
}

#[test]
fn no_key_outlives_a_withdrawal_or_a_restore() {
    let world = seeded();
    rotate(&world, false).unwrap();
    let (mut seen, _) = keys(&world);
    rotate(&world, true).unwrap();
    seen.extend(keys(&world).0);
    block_on(restore::void_authority(&world.db.state, world.runtime.now(), world.runtime.now())).unwrap();
    seen.extend(keys(&world).0);
    assert_eq!(seen.iter().collect::<std::collections::BTreeSet<_>>().len(), 3 + 2 + 2);
}

#[test]
fn the_limit_of_published_keys_never_stops_a_withdrawal() {
    let world = seeded();
    (0..8).for_each(|_| rotate(&world, false).unwrap());
    assert!(matches!(rotate(&world, false), Err(Refusal::Conflict(cause)) if cause.contains("limit")));
    rotate(&world, true).unwrap();
    assert_eq!(keys(&world).1, [Standing::Signing, Standing::Next]);
}

#[test]
fn a_key_that_was_written_into_the_database_is_not_published() {
    let world = seeded();
    let (before, _) = keys(&world);
    block_on(
        world.sql("UPDATE issuer_keys SET public = json_set(public, '$.x', 'another') WHERE number = 2"),
    )
    .unwrap();
    assert_eq!(keys(&world).0, before[..1]);
}
