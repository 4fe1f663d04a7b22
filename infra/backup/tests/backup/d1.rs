//! D1 on SQLite: its limits, one transaction a call, text parameters and lossy JSON.

use mnemose_cloudflare::d1::Rows;
use rusqlite::functions::FunctionFlags;
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, params_from_iter};
use serde_json::{Value, json};

pub fn open() -> Connection {
    let database = Connection::open_in_memory().unwrap();
    database
        .execute_batch(
            "PRAGMA foreign_keys = ON; CREATE TABLE _cf_KV (key TEXT PRIMARY KEY, value) WITHOUT ROWID",
        )
        .unwrap();
    for (limit, value) in [
        (Limit::SQLITE_LIMIT_LENGTH, 2_200_000),
        (Limit::SQLITE_LIMIT_SQL_LENGTH, 100_000),
        (Limit::SQLITE_LIMIT_COLUMN, 100),
        (Limit::SQLITE_LIMIT_EXPR_DEPTH, 100),
        (Limit::SQLITE_LIMIT_COMPOUND_SELECT, 5),
        (Limit::SQLITE_LIMIT_VDBE_OP, 25_000),
        (Limit::SQLITE_LIMIT_FUNCTION_ARG, 32),
        (Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 50),
        (Limit::SQLITE_LIMIT_VARIABLE_NUMBER, 100),
    ] {
        database.set_limit(limit, value).unwrap();
    }
    // D1 has SQLite's mathematical functions, and the bundled library does not.
    for (name, function) in [("pow", f64::powf as fn(f64, f64) -> f64), ("atan2", f64::atan2)] {
        let flags = FunctionFlags::SQLITE_DETERMINISTIC;
        database
            .create_scalar_function(name, 2, flags, move |call| Ok(function(call.get(0)?, call.get(1)?)))
            .unwrap();
    }
    database
}

pub fn run(database: &Connection, body: &Value) -> rusqlite::Result<Value> {
    let transaction = database.unchecked_transaction()?;
    let mut results = Vec::new();
    for query in body["batch"].as_array().unwrap() {
        let params = params_from_iter(query["params"].as_array().unwrap().iter().map(Value::as_str));
        let mut statement = transaction.prepare(query["sql"].as_str().unwrap())?;
        let rows: Rows = statement.query_map(params, |row| Ok(object(row)))?.collect::<Result<_, _>>()?;
        results.push(Value::from_iter([("results", rows)]));
    }
    transaction.commit()?;
    Ok(results.into())
}

fn object(row: &Row<'_>) -> serde_json::Map<String, Value> {
    let number = |double: f64| if double.fract() == 0.0 { json!(double as i64) } else { json!(double) };
    let columns = row.as_ref().column_names().enumerate().map(|(index, name)| {
        let value = match row.get_ref_unwrap(index) {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(integer) => number(integer as f64),
            ValueRef::Real(real) => number(real),
            ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
            ValueRef::Blob(bytes) => bytes.into(),
        };
        (name.to_owned(), value)
    });
    columns.collect()
}

/// Every definition and every row, with its rowid, types and bits, read without the crate's help.
pub fn dump(database: &Connection) -> Vec<String> {
    let lines = |sql: &str| -> rusqlite::Result<Vec<String>> {
        let line = |row: &Row<'_>| {
            let values = (0..row.as_ref().column_count()).map(|index| match row.get_ref_unwrap(index) {
                ValueRef::Text(bytes) => format!("text {}", digest(bytes)),
                ValueRef::Blob(bytes) => format!("blob {}", digest(bytes)),
                other => format!("{other:?}"),
            });
            Ok(format!("{sql}: {}", values.collect::<Vec<_>>().join(", ")))
        };
        database.prepare(sql)?.query_map([], line)?.collect()
    };
    let mut dump =
        lines("SELECT name, sql FROM sqlite_master WHERE name NOT GLOB '_cf_*' ORDER BY name").unwrap();
    let tables = "SELECT name, wr FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB '_cf_*' \
                  AND name NOT GLOB 'sqlite*_schema' ORDER BY name";
    for table in
        database.prepare(tables).unwrap().query_map([], |row| <(String, bool)>::try_from(row)).unwrap()
    {
        let (name, is_without_rowid) = table.unwrap();
        let name = name.replace('"', "\"\"");
        let order = if is_without_rowid { "" } else { "ORDER BY _rowid_" };
        dump.extend(lines(&format!("SELECT * FROM \"{name}\" {order}")).unwrap());
        if !is_without_rowid {
            dump.extend(lines(&format!("SELECT _rowid_ FROM \"{name}\" {order}")).unwrap());
        }
    }
    dump
}

fn digest(bytes: &[u8]) -> String {
    use sha2::Digest;
    if bytes.len() < 60 { bytes.escape_ascii().to_string() } else { hex::encode(sha2::Sha256::digest(bytes)) }
}

#[track_caller]
pub fn assert_same(found: &[String], expected: &[String]) {
    assert_eq!(found.iter().zip(expected).find(|(found, expected)| found != expected), None);
    assert_eq!(found.len(), expected.len());
}
