use std::pin::pin;

use futures::{FutureExt, executor::block_on, future::join};
use mnemose_domain::{
    id::TenantId,
    key::KEY_SECRET,
    record::{
        Checkpoint, Flaw, Verdict, Verifier,
        export::{Header, Line},
    },
    system::TENANT,
};
use mnemose_store::{
    Runtime,
    fakes::{Fault, World},
    record::{
        BYTES_PER_RUN, RECEIPTS_PER_RUN, Standing, TENANTS_PER_RUN, seal, seal_now, seal_restore, standing,
    },
    restore::void_authority,
};

use crate::{column, logged, seeded};

/// Appends receipts that are each padded with about `bytes`.
fn append(world: &World, tenant: TenantId, count: u32, bytes: u32) {
    let insert = format!(
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
         INSERT INTO receipts (tenant_id, number, kind, at, body)
         SELECT '{tenant}', i + (SELECT count(*) FROM receipts WHERE tenant_id = '{tenant}'), 'note', 0,
           json_object('tenantId', '{tenant}', 'padding', hex(randomblob({bytes} / 2))) FROM n"
    );
    column(world, &insert);
}

fn run(world: &World) {
    block_on(seal(&world.services())).unwrap();
}

fn state(world: &World, tenant: TenantId) -> Standing {
    block_on(standing(&world.services(), tenant)).unwrap()
}

fn sealed_through(world: &World, tenant: TenantId) -> u32 {
    state(world, tenant).latest.map_or(0, |latest| latest.number)
}

/// Three receipts that are sealed, and two that are not.
fn begun() -> World {
    let world = seeded();
    append(&world, TENANT, 3, 8);
    run(&world);
    append(&world, TENANT, 2, 8);
    world
}

/// As someone with the database's own console could.
fn tamper(world: &World, sql: &str) {
    column(world, "DROP TRIGGER IF EXISTS receipts_are_never_updated");
    column(world, "DROP TRIGGER IF EXISTS receipts_are_never_deleted");
    for statement in sql.split(';') {
        column(world, statement);
    }
}

fn verify(world: &World, seen: Option<Checkpoint>) -> Result<Verdict, Flaw> {
    let Standing { public_key, receipts, .. } = state(world, TENANT);
    let exported_at = world.runtime.now();
    let header = Header {
        format: 1,
        install: String::new(),
        tenant_id: TENANT,
        public_key,
        exported_at,
        with_evidence: false,
    };
    let mut verifier = Verifier::new(&header, public_key, seen)?;
    let lines = "SELECT line FROM (
        SELECT number, 0 AS place, json_object('type', 'receipt', 'number', number, 'body', body) AS line FROM receipts
        UNION ALL SELECT number, 1, json_set(document, '$.type', 'checkpoint') FROM checkpoints) ORDER BY number, place";
    for line in column(world, lines) {
        verifier.read(&Line::parse(line.as_str().unwrap().as_bytes())?.unwrap())?;
    }
    verifier.read(&Line::End { receipts })?;
    verifier.finish(None)
}

fn published(world: &World) -> Vec<String> {
    world.reports.state.borrow().values().map(|bytes| String::from_utf8(bytes.clone()).unwrap()).collect()
}

/// One more run must be enough.
fn assert_recovers(world: &World, case: &str) {
    run(world);
    let verdict = verify(world, None).unwrap();
    assert_eq!(verdict.checkpoint.number, verdict.receipts, "{case}");
    assert_eq!(column(world, "SELECT document FROM checkpoints ORDER BY number"), published(world), "{case}");
    assert_eq!(column(world, "SELECT count(*) FROM unsealed"), [0], "{case}");
    assert_eq!(logged(world, "record.diverged"), 0, "{case}");
}

const CALLS_IN_A_RUN: usize = 6;

#[test]
fn a_run_takes_a_known_number_of_calls_and_an_idle_one_takes_one() {
    let world = begun();
    for calls in [CALLS_IN_A_RUN, 1] {
        let before = world.calls();
        run(&world);
        assert_eq!(world.calls() - before, calls);
    }
    assert_recovers(&world, "unhindered");
}

#[test]
fn a_run_survives_a_failure_or_a_lost_reply_at_any_call() {
    for call in 0..CALLS_IN_A_RUN {
        for (fault, more) in [(Fault::Refused, false), (Fault::ReplyLost, false), (Fault::ReplyLost, true)] {
            let world = begun();
            world.fail_after(call, fault);
            assert!(block_on(seal(&world.services())).is_err());
            if more {
                append(&world, TENANT, 1, 8);
            }
            assert_recovers(&world, &format!("{fault:?} at call {call}"));
        }
    }
}

#[test]
fn a_run_may_be_killed_overtaken_or_joined_by_another_before_any_call() {
    for call in 0..CALLS_IN_A_RUN {
        for fate in ["killed", "overtaken", "joined"] {
            let world = begun();
            let (services, start) = (world.services(), world.calls());
            let mut first = pin!(seal(&services));
            while world.calls() < start + call {
                assert!(first.as_mut().now_or_never().is_none());
            }
            append(&world, TENANT, 1, 8);
            if fate == "overtaken" {
                run(&world);
                append(&world, TENANT, 1, 8);
                block_on(first).unwrap();
            } else if fate == "joined" {
                assert!(matches!(block_on(join(first, seal_now(&services, TENANT))), (Ok(()), Ok(()))));
            }
            assert_recovers(&world, &format!("{fate} before call {call}"));
        }
    }
}

#[test]
fn a_run_seals_a_bounded_amount_and_always_at_least_one_receipt() {
    let world = seeded();
    append(&world, TENANT, RECEIPTS_PER_RUN, 8);
    append(&world, TENANT, 2, BYTES_PER_RUN);
    for more in 0..3 {
        run(&world);
        assert_eq!(sealed_through(&world, TENANT), RECEIPTS_PER_RUN + more);
    }
    assert_recovers(&world, "a backlog");
}

#[test]
fn tenants_that_cannot_be_sealed_hold_up_no_other() {
    let world = seeded();
    let tenants: Vec<_> =
        (0..=TENANTS_PER_RUN).map(|index| TenantId::derived_from(&index.to_string())).collect();
    for id in &tenants {
        let row = format!("'{id}', '{id}', 'n', 'ACTIVE', 'FREE', 0");
        column(
            &world,
            &format!("INSERT INTO tenants (id, slug, name, status, tier, created_at) VALUES ({row})"),
        );
        append(&world, *id, 2, 8);
    }
    let last = *tenants.last().unwrap();
    tamper(&world, &format!("DELETE FROM receipts WHERE number = 1 AND tenant_id != '{last}'"));
    for sealed in [0, 2] {
        run(&world);
        assert_eq!(sealed_through(&world, last), sealed);
    }
}

#[test]
fn nothing_is_signed_over_a_history_that_differs_from_the_sealed_one() {
    for (sql, fault) in [
        ("UPDATE receipts SET body = body || ' ' WHERE number = 5", "receipt 5 is no longer the one"),
        ("DELETE FROM receipts WHERE number > 4", "receipt 5 is no longer the one"),
        (
            "DELETE FROM receipts WHERE number > 3; DELETE FROM checkpoints WHERE number > 3",
            "checkpoint after receipt 3",
        ),
        (
            "UPDATE receipts SET body = body || ' ' WHERE number = 1; DELETE FROM checkpoints",
            "after receipt 0",
        ),
        (
            "UPDATE checkpoints SET document = json_set(document, '$.head', 'aa')",
            "does not match its signature",
        ),
        ("UPDATE checkpoints SET document = json_remove(document, '$.head')", "cannot be read"),
    ] {
        let world = begun();
        run(&world);
        let before = published(&world);
        tamper(&world, sql);
        let checkpoints = column(&world, "SELECT document FROM checkpoints");
        append(&world, TENANT, 3, 8);
        run(&world);
        assert_eq!(
            (published(&world), column(&world, "SELECT document FROM checkpoints")),
            (before, checkpoints)
        );
        assert!(column(&world, "SELECT fault FROM unsealed")[0].as_str().unwrap().contains(fault), "{sql}");
        assert_eq!(logged(&world, "record.diverged"), 1, "{sql}");
    }
}

#[test]
fn later_checkpoints_vouch_for_an_old_receipt_as_it_was_and_not_as_it_was_edited() {
    let world = begun();
    tamper(&world, "UPDATE receipts SET body = body || ' ' WHERE number = 1");
    run(&world);
    tamper(&world, "DELETE FROM checkpoints WHERE number = 3");
    assert_eq!(verify(&world, None), Err(Flaw::Altered { from: 1, through: 5 }));
    tamper(&world, "UPDATE receipts SET body = rtrim(body)");
    assert_eq!(verify(&world, None).unwrap().checkpoint.number, 5);
}

fn restore(world: &World) {
    let (db, now) = (&world.db.state, world.runtime.now());
    block_on(void_authority(db, now, now)).unwrap();
    block_on(seal_restore(db, &world.services().install_key().unwrap(), now, now)).unwrap();
}

#[test]
fn a_restore_is_sealed_at_once_and_sealing_goes_on_though_the_bucket_is_ahead() {
    let world = begun();
    run(&world);
    let seen = state(&world, TENANT).latest;
    tamper(&world, "DELETE FROM receipts WHERE number > 4; DELETE FROM checkpoints WHERE number > 3");
    restore(&world);
    assert_eq!(column(&world, "SELECT count(*) FROM unsealed"), [0]);

    append(&world, TENANT, 2, 8);
    run(&world);
    let verdict = verify(&world, None).unwrap();
    assert_eq!((verdict.checkpoint.number, verdict.restores[0].receipt, published(&world).len()), (7, 5, 4));
    assert_eq!(verify(&world, seen), Err(Flaw::CutBack { restore: verdict.restores[0], seen: 5 }));
}

#[test]
fn a_restore_does_not_make_an_edited_record_sound() {
    for number in [1, 3] {
        let world = begun();
        tamper(&world, &format!("UPDATE receipts SET body = body || ' ' WHERE number = {number}"));
        restore(&world);
        assert_eq!(verify(&world, None), Err(Flaw::Altered { from: 1, through: 3 }));
    }
}

#[test]
fn another_key_stops_the_sealer_until_a_restore_seals_the_record_anew() {
    let world = begun();
    world.runtime.variables.borrow_mut().insert(KEY_SECRET, "77".repeat(32));
    run(&world);
    assert!(state(&world, TENANT).fault.unwrap().contains("another key"));
    restore(&world);
    assert_eq!((verify(&world, None).unwrap().checkpoint.number, state(&world, TENANT).fault), (6, None));
}
