use std::fs;

use mnemose_backup::{BackupError, replace_database};
use mnemose_store::{Database, Statement};

use crate::cloud::{Cloud, Fate, numbers, saved};
use crate::d1::assert_same;
use crate::exactness::AWKWARD;

const MIGRATIONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../migrations");
const FOUNDATION: &str = "
    CREATE TABLE tenants (id TEXT PRIMARY KEY, created_at INTEGER) STRICT;
    CREATE TABLE receipts (tenant_id TEXT REFERENCES tenants (id) ON DELETE CASCADE, number INTEGER) STRICT;
    CREATE TRIGGER receipts_stay BEFORE DELETE ON receipts BEGIN SELECT RAISE(ABORT, 'append-only'); END;";

/// Rows that need several batches, each naming a row of a later one.
fn chain() -> Cloud {
    let columns = (0..98).map(|n| format!(", c{n}")).collect::<String>();
    Cloud::with(&format!(
        "{AWKWARD} CREATE TABLE links (id INTEGER PRIMARY KEY, next NOT NULL REFERENCES links {columns});
         {} INSERT INTO links (id, next) SELECT n, 601 - n FROM numbers",
        numbers(600),
    ))
}

fn occupied() -> Cloud {
    Cloud::with(&format!(
        "{AWKWARD} {FOUNDATION}
         INSERT INTO pet (id) VALUES (900);
         INSERT INTO tenants VALUES ('t', 1);
         INSERT INTO receipts VALUES ('t', 1);"
    ))
}

#[tokio::test]
async fn a_restore_that_dies_at_any_write_is_simply_run_again() {
    let source = chain();
    let (backup, _parent) = source.back_up().await;
    for last in 1..=3 {
        let target = occupied();
        target
            .before_each_call(move |_, number, _| if number < last { Fate::Answered } else { Fate::Refused });
        target.restore_database(&backup).await.unwrap_err();
        let has_triggers = target.dump().iter().any(|line| line.contains("pets_are_logged"));
        assert_eq!(has_triggers, last != 2, "only between the two batches are there none");

        target.before_each_call(|_, _, _| Fate::Answered);
        target.back_up().await;
        target.restore_database(&backup).await.unwrap();
        assert_same(&target.dump(), &source.dump());
    }
}

#[tokio::test(start_paused = true)]
async fn a_restore_survives_the_loss_of_every_first_reply() {
    let triggered_last = "CREATE TABLE last (a); INSERT INTO last VALUES (1);
        CREATE TRIGGER closed BEFORE INSERT ON last BEGIN SELECT RAISE(ABORT, 'closed'); END";
    for source in [Cloud::with(AWKWARD), chain()] {
        source.database.execute_batch(triggered_last).unwrap();
        let target = occupied();
        target
            .before_each_call(|_, number, _| if number % 2 == 0 { Fate::ReplyLost } else { Fate::Answered });
        target.restore_database(&source.back_up().await.0).await.unwrap();
        assert_same(&target.dump(), &source.dump());
    }
}

#[tokio::test]
async fn a_restore_that_does_not_read_back_the_same_is_an_error() {
    let (backup, _parent) = Cloud::with(AWKWARD).back_up().await;
    for (meddling, fault) in [
        ("UPDATE anything SET value = 1 WHERE typeof(value) = 'real' AND value = 1", "anything do not match"),
        ("DELETE FROM child", "child has 0 entries instead of 1"),
        ("DROP TRIGGER log_is_never_deleted", "trigger log_is_never_deleted is missing"),
    ] {
        let target = Cloud::with("");
        target.before_each_call(move |state, number, _| {
            state.database.execute_batch(if number == 2 { meddling } else { "" }).unwrap();
            Fate::Answered
        });
        let error = target.restore_database(&backup).await.unwrap_err();
        assert!(matches!(&error, BackupError::NotRestored(cause) if cause.contains(fault)), "{error}");
    }
}

#[tokio::test]
async fn the_scratch_copy_is_migrated_and_changed_without_touching_the_backup() {
    let (backup, _parent) = Cloud::with("").back_up().await;
    let copy = backup.database().unwrap().unwrap();
    copy.migrate("0001_foundation.sql", FOUNDATION).unwrap();
    let error = copy.migrate("0002_broken.sql", "CREATE TABLE half (a); nonsense").unwrap_err();
    assert!(error.to_string().contains("0002_broken.sql"));
    assert_eq!(copy.applied_migrations().unwrap(), ["0001_foundation.sql"]);

    let statement = |sql: &'static str| Statement { sql: sql.into(), params: vec![7_i64.into()] };
    let tenant = statement("INSERT INTO tenants VALUES ('t', ?) RETURNING created_at");
    let orphan = statement("INSERT INTO receipts VALUES ('nobody', ?)");
    assert!(copy.batch(vec![tenant.clone(), orphan]).await.unwrap_err().to_string().contains("FOREIGN KEY"));
    assert_eq!(copy.batch(vec![tenant]).await.unwrap()[0][0]["created_at"], 7);

    let target = occupied();
    replace_database(&target.account(), "d", &copy, &|_| {}).await.unwrap();
    let sql = "SELECT name, (SELECT created_at FROM tenants) FROM d1_migrations";
    let found = target.database.query_one(sql, [], |row| row.try_into());
    assert_eq!(found, Ok(("0001_foundation.sql".to_owned(), 7)));
    assert!(!target.database.table_exists(None, "half").unwrap());
    assert!(backup.database().unwrap().unwrap().applied_migrations().unwrap().is_empty());
}

#[tokio::test]
async fn the_schema_of_every_migration_can_be_restored_and_backed_up() {
    let copy = Cloud::with("").back_up().await.0.database().unwrap().unwrap();
    let mut paths: Vec<_> = fs::read_dir(MIGRATIONS).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    for path in &paths {
        copy.migrate(path.to_str().unwrap(), &fs::read_to_string(path).unwrap()).unwrap();
    }
    let cloud = Cloud::with("");
    replace_database(&cloud.account(), "d", &copy, &|_| {}).await.unwrap();
    assert!(cloud.database.table_exists(None, "receipts").unwrap());
    assert_same(&saved(&cloud.back_up().await.0), &cloud.dump());
}
