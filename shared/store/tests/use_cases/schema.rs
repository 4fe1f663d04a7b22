//! What must hold of every table, whichever migration adds it.

use futures::executor::block_on;

use crate::{column, request_ping, seeded};

const TABLES: &str = "(SELECT * FROM pragma_table_list WHERE schema = 'main' AND name NOT LIKE 'sqlite_%')";

#[test]
fn every_table_is_strict_and_holds_only_text_and_integers() {
    let world = seeded();
    let kinds = format!("SELECT DISTINCT type || ' ' || strict FROM {TABLES}");
    assert_eq!(column(&world, &kinds), ["table 1"]);
    let types = format!("SELECT DISTINCT c.type FROM {TABLES} t, pragma_table_info(t.name) c ORDER BY 1");
    assert_eq!(column(&world, &types), ["INTEGER", "TEXT"]);
}

#[test]
fn every_primary_key_starts_with_the_tenant() {
    let others = format!(
        "SELECT name FROM {TABLES} t
         WHERE NOT EXISTS (SELECT 1 FROM pragma_table_info(t.name) WHERE pk = 1 AND name = 'tenant_id')"
    );
    assert_eq!(column(&seeded(), &others), ["tenants"]);
}

#[test]
fn a_receipt_can_be_neither_changed_nor_removed() {
    let world = seeded();
    request_ping(&world);
    for sql in ["UPDATE receipts SET body = '{}'", "DELETE FROM receipts"] {
        assert!(block_on(world.sql(sql)).unwrap_err().to_string().contains("receipts are append-only"));
    }
}

/// A migration is applied while the previous release still serves, and stays if that release is put
/// back. So each must keep every column, and add none that an older `INSERT` would have to fill.
#[test]
fn every_migration_suits_the_code_before_it() {
    assert_eq!(first_breaking(&mnemose_store::sqlite::migrations().unwrap()), None);

    let after_a_table = |sql: &str| first_breaking(&["CREATE TABLE t (a TEXT, b TEXT)".into(), sql.into()]);
    assert_eq!(
        after_a_table("ALTER TABLE t ADD c TEXT NOT NULL DEFAULT ''; CREATE TABLE u (a NOT NULL)"),
        None
    );
    for breaking in [
        "ALTER TABLE t DROP b",
        "ALTER TABLE t RENAME b TO c",
        "DROP TABLE t; CREATE TABLE t (a TEXT, b TEXT, c TEXT NOT NULL)",
    ] {
        assert_eq!(after_a_table(breaking), Some(1), "{breaking}");
    }
}

fn first_breaking(migrations: &[String]) -> Option<usize> {
    let connection = rusqlite::Connection::open_in_memory().unwrap();
    let columns = || -> Vec<(String, String, bool)> {
        let select = format!(
            r#"SELECT t.name, c.name || ' ' || c.type, c."notnull" AND c.dflt_value IS NULL
               FROM {TABLES} t, pragma_table_info(t.name) c"#
        );
        let mut statement = connection.prepare(&select).unwrap();
        statement.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect()
    };
    migrations.iter().position(|migration| {
        let before = columns();
        connection.execute_batch(migration).unwrap();
        let after = columns();
        let is_kept =
            |(table, name, _): &(_, _, _)| after.iter().any(|new| (&new.0, &new.1) == (table, name));
        let is_demanded = |new: &(String, _, bool)| {
            new.2 && !before.contains(new) && before.iter().any(|old| old.0 == new.0)
        };
        !before.iter().all(is_kept) || after.iter().any(is_demanded)
    })
}

#[test]
fn a_token_cannot_be_deleted_and_so_seeded_again() {
    assert!(block_on(seeded().sql("DELETE FROM tokens")).unwrap_err().to_string().contains("set revoked_at"));
}
