//! D1, which is SQLite with foreign keys enforced and each request a transaction.

use rusqlite::backup::Backup;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, params_from_iter};
use serde_json::{Value, json};

use super::collections::{each, text};
use super::{Cloud, Collection, Refusal, Reply};

pub(super) struct Database(Connection);

impl Default for Database {
    fn default() -> Self {
        let connection = Connection::open_in_memory().unwrap();
        connection.pragma_update(None, "foreign_keys", true).unwrap();
        // D1 has SQLite's mathematical functions, and the bundled library does not.
        for (name, function) in [("pow", f64::powf as fn(f64, f64) -> f64), ("atan2", f64::atan2)] {
            let flags = FunctionFlags::SQLITE_DETERMINISTIC;
            connection
                .create_scalar_function(name, 2, flags, move |call| Ok(function(call.get(0)?, call.get(1)?)))
                .unwrap();
        }
        Self(connection)
    }
}

impl Clone for Database {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        Backup::new(&self.0, &mut copy.0).unwrap().step(-1).unwrap();
        copy
    }
}

impl Database {
    pub fn run_script(&self, sql: &str) -> Reply<()> {
        self.atomically(|| self.0.execute_batch(sql))
    }

    fn atomically<T>(&self, work: impl FnOnce() -> rusqlite::Result<T>) -> Reply<T> {
        let transaction = self.0.unchecked_transaction().unwrap();
        let outcome = work().and_then(|value| transaction.commit().map(|()| value));
        outcome.map_err(|error| Refusal::new(400, 7500, error))
    }

    fn rows(&self, query: &Value) -> rusqlite::Result<Value> {
        let mut statement = self.0.prepare(text(&query["sql"]))?;
        let names: Vec<String> = statement.column_names().map(Into::into).collect();
        let rows =
            statement.query_map(params_from_iter(each(&query["params"]).map(Value::as_str)), |row| {
                let cell = |index| match row.get_ref_unwrap(index) {
                    ValueRef::Null => Value::Null,
                    ValueRef::Integer(number) => number.into(),
                    ValueRef::Real(number) => number.into(),
                    ValueRef::Text(bytes) => String::from_utf8_lossy(bytes).into(),
                    ValueRef::Blob(bytes) => bytes.into(),
                };
                Ok(names
                    .iter()
                    .enumerate()
                    .map(|(index, name)| (name.clone(), cell(index)))
                    .collect::<Value>())
            })?;
        Ok(json!({ "success": true, "results": rows.collect::<Result<Value, _>>()? }))
    }
}

pub(super) fn only_reads(query: &Value) -> bool {
    text(&query["sql"]).trim_start().starts_with("SELECT")
}

impl Cloud {
    pub(super) fn query(&self, id: &str, body: &Value) -> Reply<Value> {
        let database = &self.databases[&self.name_of(Collection::Database, id)?];
        if let Some(script) = body["sql"].as_str() {
            return database.run_script(script).map(|()| json!([]));
        }
        database.atomically(|| each(&body["batch"]).map(|query| database.rows(query)).collect())
    }

    /// Runs a statement, and gives the text in its first column.
    pub fn column(&self, database: &str, sql: &str) -> Vec<String> {
        let mut statement = self.databases[database].0.prepare(sql).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }
}
