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
