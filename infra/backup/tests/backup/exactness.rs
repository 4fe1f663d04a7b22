use mnemose_backup::BackupError;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use crate::cloud::{Cloud, numbers, saved};
use crate::d1::assert_same;

pub const AWKWARD: &str = include_str!("awkward.sql");

async fn assert_round_trip(source: &Cloud) {
    let expected = source.dump();
    let (backup, _parent) = source.back_up().await;
    assert_same(&saved(&backup), &expected);
    assert_same(&source.dump(), &expected);
    let target = Cloud::with("");
    target.restore_database(&backup).await.unwrap();
    assert_same(&target.dump(), &expected);
}

#[tokio::test]
async fn awkward_schemas_and_values_come_back_exactly() {
    assert_round_trip(&Cloud::with(AWKWARD)).await;
}

#[tokio::test]
async fn an_empty_database_comes_back_empty() {
    assert_round_trip(&Cloud::with("")).await;
}

#[tokio::test]
async fn any_value_in_any_kind_of_column_comes_back_exactly() {
    let value = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::Integer),
        any::<u64>().prop_map(|bits| Value::Real(f64::from_bits(bits))),
        prop::num::f64::ANY.prop_map(Value::Real),
        "(?s)(.|[\\x00\\n\\\\n'\";0-9]){0,30}".prop_map(Value::Text),
        "-?[0-9]{1,20}(\\.0)?".prop_map(Value::Text),
        vec(any::<u8>(), 0..30).prop_map(Value::Blob),
    ];
    let rows = vec(vec(value, 5), 2000).new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let source = Cloud::with("CREATE TABLE t (a, b TEXT, c INTEGER, d REAL, e NUMERIC)");
    for row in rows {
        source.database.execute("INSERT INTO t VALUES (?, ?, ?, ?, ?)", params_from_iter(row)).unwrap();
    }
    assert_round_trip(&source).await;
}

#[tokio::test]
async fn values_at_the_size_limit_come_back_exactly() {
    let source = Cloud::with("CREATE TABLE t (a, b)");
    let text = "🧠\0\n\\n'\"".repeat(200_000);
    source.database.execute("INSERT INTO t VALUES (?, 1.0), (NULL, randomblob(2000000))", [text]).unwrap();
    assert_round_trip(&source).await;
}

#[tokio::test]
async fn a_hundred_columns_and_their_rowid_come_back_exactly() {
    let hundred = |term: &dyn Fn(usize) -> String| (0..100).map(term).collect::<Vec<_>>().join(", ");
    let source = Cloud::with(&format!(
        "CREATE TABLE t ({}); INSERT INTO t VALUES ({}), ({1}), ({1}), ({}); DELETE FROM t WHERE rowid = 1",
        hundred(&|n| format!("a_rather_long_column_name_{n}")),
        hundred(&|n| format!("{n}.5")),
        hundred(&|_| "randomblob(10000)".into()),
    ));
    assert_round_trip(&source).await;
}

#[tokio::test]
async fn pages_of_a_table_without_rowids_meet_exactly() {
    // The first page ends within a run of keys that differ only in case.
    let source = Cloud::with(&format!(
        "CREATE TABLE t (a TEXT COLLATE NOCASE, b, c, PRIMARY KEY (b, a COLLATE BINARY)) WITHOUT ROWID;
         {} INSERT INTO t SELECT value, 9007199254740992 + n, n FROM numbers, json_each('[\"AA\", \"Aa\", \"aa\"]')",
        numbers(6_700),
    ));
    assert_round_trip(&source).await;
}

#[tokio::test]
async fn d1s_own_tables_are_neither_saved_nor_replaced() {
    let cloud = Cloud::with("CREATE TABLE xcfx (a); INSERT INTO _cf_KV VALUES ('k', 1)");
    let (backup, _parent) = cloud.back_up().await;
    let file = Connection::open(backup.folder().join("database.sqlite")).unwrap();
    assert!(!file.table_exists(None, "_cf_KV").unwrap() && file.table_exists(None, "xcfx").unwrap());
    cloud.restore_database(&backup).await.unwrap();
    assert_eq!(cloud.database.query_one("SELECT value FROM _cf_KV", [], |row| row.get(0)), Ok(1));
}

#[tokio::test]
async fn a_source_that_breaks_its_own_foreign_keys_is_copied_as_it_is() {
    let sql = format!("{AWKWARD} PRAGMA foreign_keys = OFF; INSERT INTO child VALUES ('nobody', 1)");
    assert_round_trip(&Cloud::with(&sql)).await;
}

#[tokio::test]
async fn a_virtual_table_is_refused_by_name() {
    let parent = tempfile::tempdir().unwrap();
    let cloud = Cloud::with("CREATE VIRTUAL TABLE search USING fts5 (body)");
    let error = cloud.back_up_into(&parent.path().join("backup")).await.unwrap_err();
    assert!(matches!(error, BackupError::Unsupported { table, .. } if table == "search"));
}
