use std::cell::RefCell;
use std::rc::Rc;

use mnemose_backup::BackupError;

use crate::cloud::{Cloud, Fate, State, numbers, saved};
use crate::d1::{assert_same, dump};
use crate::exactness::AWKWARD;

const BANK: &str = "
    CREATE TABLE accounts (name TEXT PRIMARY KEY, balance INTEGER, padding BLOB);
    CREATE TABLE moves (id INTEGER PRIMARY KEY AUTOINCREMENT, amount INTEGER);
    CREATE TABLE tags (name TEXT COLLATE NOCASE PRIMARY KEY, slot INTEGER UNIQUE) WITHOUT ROWID;
    INSERT INTO tags VALUES ('a', 0), ('b', 1), ('c', 2);";

fn bank(padding: usize) -> Cloud {
    let accounts = numbers(100);
    Cloud::with(&format!(
        "{BANK} {accounts} INSERT INTO accounts SELECT n, 100, zeroblob({padding}) FROM numbers"
    ))
}

fn large_bank() -> Cloud {
    bank(45_000)
}

fn is_closing(call: &str) -> bool {
    call.contains("sqlite_master") && call.contains("count(*) AS number")
}

/// Writes before every call, and expects the backup to be the database as the last closing batch saw it.
async fn assert_consistent(cloud: &Cloud, write: impl Fn(usize, &str) -> String + 'static) {
    let moment = Rc::new(RefCell::new(Vec::new()));
    let seen = moment.clone();
    cloud.before_each_call(move |State { database, .. }, number, call| {
        database.execute_batch(&write(number, call)).unwrap();
        if is_closing(call) {
            let is_journal = |line: &String| line.contains("_mnemose_backup_");
            *seen.borrow_mut() = dump(database).into_iter().filter(|line| !is_journal(line)).collect();
        }
        Fate::Answered
    });
    let (backup, _parent) = cloud.back_up().await;
    assert_same(&saved(&backup), &moment.borrow());
    assert_eq!(journal_parts(cloud), 0);
}

fn journal_parts(cloud: &Cloud) -> i64 {
    let sql = "SELECT count(*) FROM sqlite_master WHERE name GLOB '_mnemose_*'";
    cloud.database.query_one(sql, [], |row| row.get(0)).unwrap()
}

/// Every kind of change, to rows that have been read and to rows that have not.
fn busy(n: usize, _: &str) -> String {
    format!(
        "UPDATE accounts SET balance = balance + iif(name = '1', -{n}, {n}) WHERE name IN ('1', '100');
         INSERT INTO moves (amount) VALUES ({n}), (-{n});
         DELETE FROM moves WHERE id = {n};
         DELETE FROM accounts WHERE name = '{}';
         UPDATE accounts SET rowid = -rowid WHERE name = '{}';
         INSERT OR REPLACE INTO accounts VALUES ('{}', {n}, NULL);
         UPDATE OR REPLACE accounts SET name = '{}' WHERE name = '{}';
         UPDATE OR ABORT tags SET name = iif({n} % 2, upper(name), lower(name));
         INSERT OR REPLACE INTO tags VALUES ('new {n}', {n} % 2);",
        n + 2,
        99 - n,
        n + 20,
        n + 40,
        n + 60,
    )
}

#[tokio::test]
async fn a_small_database_is_read_in_three_calls_without_a_write() {
    let cloud = Cloud::with(AWKWARD);
    cloud.database.execute_batch("PRAGMA query_only = ON").unwrap();
    cloud.back_up().await;
    let listing_of_keys = 1;
    assert_eq!(cloud.calls.get() - listing_of_keys, 3);
}

#[tokio::test]
async fn a_small_database_in_use_is_copied_as_of_one_moment() {
    assert_consistent(&bank(1), busy).await;
}

#[tokio::test]
async fn a_large_database_in_use_is_copied_as_of_one_moment_at_the_first_attempt() {
    let cloud = bank(100_000);
    assert_consistent(&cloud, busy).await;
    assert!(cloud.calls.get() <= 14, "{} calls", cloud.calls.get());
    assert!(cloud.longest_reply.get() < 8_500_000);
}

#[tokio::test]
async fn a_database_that_outgrows_one_reply_at_the_last_moment_is_read_in_pages() {
    let grow = |n, _: &str| if n == 2 { "UPDATE accounts SET padding = zeroblob(3000)" } else { "" }.into();
    assert_consistent(&bank(1), grow).await;
}

#[tokio::test]
async fn more_changes_than_fit_the_closing_batch_are_caught_up_with() {
    let rewrite = |n, _: &str| if n == 5 { "UPDATE accounts SET balance = 7" } else { "" }.into();
    assert_consistent(&large_bank(), rewrite).await;
}

#[tokio::test]
async fn a_migration_during_the_backup_starts_it_again() {
    let migrate =
        |n, _: &str| if n == 4 { "ALTER TABLE accounts ADD COLUMN extra DEFAULT 1" } else { "" }.into();
    assert_consistent(&large_bank(), migrate).await;
}

#[tokio::test]
async fn a_deletion_that_no_trigger_sees_starts_the_backup_again() {
    let cloud = large_bank();
    cloud.database.execute_batch("CREATE UNIQUE INDEX folded ON accounts (name + 0)").unwrap();
    let replace =
        |n, _: &str| if n == 5 { "REPLACE INTO accounts VALUES ('01', 0, NULL)" } else { "" }.into();
    assert_consistent(&cloud, replace).await;
}

#[tokio::test]
async fn a_backup_whose_lease_lapsed_starts_again() {
    let lapse = |n, call: &str| {
        let lease = call.split(' ').find(|word| word.ends_with("_lease")).filter(|_| n == 5);
        let sql = |lease| {
            format!("UPDATE {lease} SET deadline = 0; UPDATE accounts SET balance = 0 WHERE name = '1'")
        };
        lease.map(sql).unwrap_or_default()
    };
    let cloud = large_bank();
    assert_consistent(&cloud, lapse).await;
    assert_eq!(cloud.database.query_one("SELECT min(balance) FROM accounts", [], |row| row.get(0)), Ok(0));
}

#[tokio::test]
async fn a_database_that_never_settles_gives_an_error_and_no_backup() {
    let (cloud, parent) = (bank(1), tempfile::tempdir().unwrap());
    cloud.before_each_call(|state, number, _| {
        state.database.execute_batch(&format!("CREATE TABLE t{number} (a)")).unwrap();
        Fate::Answered
    });
    let error = cloud.back_up_into(&parent.path().join("backup")).await.unwrap_err();
    assert!(matches!(error, BackupError::Unsettled(_)), "{error}");
    assert!(!parent.path().join("backup").exists());
}

#[tokio::test]
async fn the_journal_of_a_killed_backup_is_removed_by_the_next_and_not_saved() {
    let (cloud, parent) = (large_bank(), tempfile::tempdir().unwrap());
    cloud.before_each_call(|_, number, _| if number < 3 { Fate::Answered } else { Fate::Refused });
    cloud.back_up_into(&parent.path().join("backup")).await.unwrap_err();
    assert_ne!(journal_parts(&cloud), 0);

    cloud.database.execute_batch("UPDATE accounts SET padding = NULL").unwrap();
    assert_consistent(&cloud, |_, _| String::new()).await;
}

#[tokio::test(start_paused = true)]
async fn a_backup_survives_the_loss_of_every_first_reply() {
    let cloud = large_bank();
    let expected = cloud.dump();
    cloud.before_each_call(|_, number, _| if number % 2 == 0 { Fate::ReplyLost } else { Fate::Answered });
    assert_same(&saved(&cloud.back_up().await.0), &expected);
    assert_same(&cloud.dump(), &expected);
}
