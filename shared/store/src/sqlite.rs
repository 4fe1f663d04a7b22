//! An in-memory SQLite that stands in for D1 in native tests.

use std::{cell::Cell, fs, io};

use async_trait::async_trait;
use rusqlite::{
    Connection, Row, StatementStatus, params_from_iter,
    types::{Value as SqliteValue, ValueRef},
};

use crate::{Database, DatabaseError, Rows, Statement, Value};

const MIGRATIONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../migrations");

pub struct Sqlite {
    connection: Connection,
    steps: Cell<i64>,
}

impl Sqlite {
    /// An empty database with every migration applied.
    ///
    /// # Panics
    /// If a migration does not apply, since no test can mean anything then.
    #[expect(clippy::expect_used, reason = "only tests use this module")]
    pub fn migrated() -> Self {
        let connection = Connection::open_in_memory().expect("SQLite opens");
        connection.pragma_update(None, "foreign_keys", true).expect("foreign keys turn on, as in D1");
        connection.set_prepared_statement_cache_capacity(256);
        for migration in migrations().expect("the migrations are readable") {
            connection.execute_batch(&migration).expect("the migration applies");
        }
        Self { connection, steps: Cell::new(0) }
    }

    /// How many instructions SQLite has run since this was last asked: its work, by no clock.
    pub fn take_steps(&self) -> i64 {
        self.steps.take()
    }

    fn transact(&self, statements: Vec<Statement>) -> rusqlite::Result<Vec<Rows>> {
        let transaction = self.connection.unchecked_transaction()?;
        let mut results = Vec::new();
        for Statement { sql, params } in statements {
            let params = params_from_iter(params.into_iter().map(bind));
            let mut statement = transaction.prepare_cached(&sql)?;
            results.push(statement.query_map(params, object)?.collect::<Result<_, _>>()?);
            self.steps.update(|steps| steps + i64::from(statement.reset_status(StatementStatus::VmStep)));
        }
        transaction.commit()?;
        Ok(results)
    }
}

#[async_trait(?Send)]
impl Database for Sqlite {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, DatabaseError> {
        self.transact(statements).map_err(DatabaseError::new)
    }
}

/// The text of every migration, in order.
pub fn migrations() -> io::Result<Vec<String>> {
    let mut paths =
        fs::read_dir(MIGRATIONS)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().map(fs::read_to_string).collect()
}

fn bind(value: Value) -> SqliteValue {
    match value {
        Value::Null => SqliteValue::Null,
        // D1 binds JavaScript numbers, which are doubles.
        Value::Integer(number) => SqliteValue::Real(number as f64),
        Value::Text(text) => SqliteValue::Text(text),
    }
}

fn object(row: &Row<'_>) -> rusqlite::Result<serde_json::Map<String, serde_json::Value>> {
    let columns = row.as_ref().column_names().enumerate();
    columns
        .map(|(index, name)| {
            let value = match row.get_ref(index)? {
                ValueRef::Null => serde_json::Value::Null,
                ValueRef::Integer(number) => number.into(),
                _ => row.get::<_, String>(index)?.into(),
            };
            Ok((name.to_owned(), value))
        })
        .collect()
}
