use async_trait::async_trait;
use futures::executor::block_on;
use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{id::PrincipalId, principal::Role, system, text::Email};
use mnemose_store::{
    Database, DatabaseError, Rows, Runtime, Statement, Value,
    fakes::{Fault, World},
    identity,
    seed::{self, Seed, Seeded, TokenStanding},
};

use crate::{column, first_seed, seeded, token};

const ROOT: (PrincipalId, Role) = (system::ROOT, Role::Admin);
const PROBE: (PrincipalId, Role) = (system::PROBE, Role::Probe);

fn apply(world: &World, seed: &Seed) -> Timestamp {
    world.wait(SignedDuration::from_hours(1));
    block_on(seed::apply(&*world.db, seed, world.runtime.now())).unwrap()
}

fn observe(world: &World, seed: &Seed) -> Seeded {
    block_on(seed::observe(&*world.db, seed)).unwrap()
}

fn holder(world: &World, byte: u8) -> Option<(PrincipalId, Role)> {
    let holder = block_on(identity::authenticate(&*world.db, &token(byte), world.runtime.now())).unwrap();
    holder.map(|principal| (principal.id, principal.role))
}

fn contents(world: &World) -> Vec<Vec<serde_json::Value>> {
    let tables =
        ["tenants", "installation", "principals", "tokens", "feature_flags", "listings", "artifacts"];
    tables.map(|table| column(world, &format!("SELECT * FROM {table}"))).into()
}

#[test]
fn the_seed_adds_the_system_tenant_its_two_principals_and_the_flags() {
    let world = World::migrated();
    let before = observe(&world, &first_seed());
    assert_eq!(
        (before.initialized_at, before.missing.len(), before.root_token),
        (None, 6, TokenStanding::Absent)
    );

    let initialized_at = Some(apply(&world, &first_seed()));
    let active = TokenStanding::Active;
    assert_eq!(
        observe(&world, &first_seed()),
        Seeded { initialized_at, missing: vec![], root_token: active, probe_token: active }
    );
    assert_eq!(
        column(&world, "SELECT concat_ws('|', id, name, status, tier) FROM tenants"),
        [format!("{}|Mnemose System|ACTIVE|ENTERPRISE", system::TENANT_ID)]
    );
    assert_eq!([holder(&world, 1), holder(&world, 2), holder(&world, 3)], [Some(ROOT), Some(PROBE), None]);
    assert_eq!(column(&world, "SELECT enabled FROM feature_flags WHERE key = 'self-registration'"), [0]);
}

#[test]
fn seeding_again_keeps_the_first_time_and_whatever_users_changed() {
    for change in [
        "UPDATE tenants SET name = 'Ours'",
        "UPDATE feature_flags SET enabled = 1",
        "DELETE FROM feature_flags",
        "UPDATE principals SET name = 'renamed'",
        "UPDATE tokens SET revoked_at = 5",
    ] {
        let world = seeded();
        let first = world.runtime.now();
        column(&world, change);
        let changed = contents(&world);
        assert!(observe(&world, &first_seed()).missing.is_empty(), "{change}");
        assert_eq!(apply(&world, &first_seed()), first, "{change}");
        assert_eq!(contents(&world), changed, "{change}");
    }
}

#[test]
fn a_new_root_token_revokes_all_of_roots_earlier_ones_for_good() {
    let world = seeded();
    let (tenant, root, own) = (system::TENANT, system::ROOT, token(4));
    column(
        &world,
        &format!(
            "INSERT INTO tokens (tenant_id, principal_id, id, name, scope, hash, created_at)
             VALUES ('{tenant}', '{root}', '{root}', 'own', 'full', '{}', 0)",
            own.as_str()
        ),
    );
    apply(&world, &Seed { root_token: token(3), ..first_seed() });
    apply(&world, &first_seed());

    assert_eq!([1, 2, 3, 4].map(|byte| holder(&world, byte)), [None, Some(PROBE), Some(ROOT), None]);
    assert_eq!(observe(&world, &first_seed()).root_token, TokenStanding::Revoked);
}

#[test]
fn a_named_admin_is_added_once_and_not_brought_back() {
    let world = seeded();
    let seed = Seed { admins: vec![Email::parse("ops@example.com").unwrap()], ..first_seed() };
    assert_eq!(observe(&world, &seed).missing, ["the admin ops@example.com"]);
    apply(&world, &seed);
    let standing =
        || column(&world, "SELECT role || ' ' || status FROM principals WHERE email = 'ops@example.com'");
    assert_eq!(standing(), ["admin active"]);

    column(&world, "UPDATE principals SET status = 'removed' WHERE email IS NOT NULL");
    assert!(observe(&world, &seed).missing.is_empty());
    apply(&world, &seed);
    assert_eq!(standing(), ["admin removed"]);
}

#[test]
fn a_seed_whose_reply_was_lost_can_be_repeated() {
    let world = World::migrated();
    let first = world.runtime.now();
    world.fail_after(0, Fault::ReplyLost);
    assert!(block_on(seed::apply(&*world.db, &first_seed(), first)).is_err());
    assert_eq!(apply(&world, &first_seed()), first);
    assert_eq!(contents(&world), contents(&seeded()));
}

/// Binds integers as text, as Cloudflare's REST API does.
struct OverRest<'a>(&'a dyn Database);

#[async_trait(?Send)]
impl Database for OverRest<'_> {
    async fn batch(&self, mut statements: Vec<Statement>) -> Result<Vec<Rows>, DatabaseError> {
        for param in statements.iter_mut().flat_map(|statement| &mut statement.params) {
            if let Value::Integer(number) = param {
                *param = Value::Text(number.to_string());
            }
        }
        self.0.batch(statements).await
    }
}

#[test]
fn the_seed_is_the_same_with_integers_bound_as_text() {
    let world = World::migrated();
    block_on(seed::apply(&OverRest(&*world.db), &first_seed(), world.runtime.now())).unwrap();
    assert_eq!(contents(&world), contents(&seeded()));
}
