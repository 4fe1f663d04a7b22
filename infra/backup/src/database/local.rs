use std::path::Path;

use async_trait::async_trait;
use mnemose_store::{Database, DatabaseError, Rows, Statement, Value};
use rusqlite::backup::Backup;
use rusqlite::types::{Value as SqliteValue, ValueRef};
use rusqlite::{Connection, Row, params_from_iter};

use super::schema::{Schema, Table};
use super::sql::list;
use super::{FILE, Fingerprint};
use crate::error::{BackupError, Result};
use crate::folder;
use crate::manifest::DatabasePart;
use crate::tally::Tallies;

/// As wrangler makes it.
const MIGRATIONS: &str = "CREATE TABLE IF NOT EXISTS d1_migrations (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  name       TEXT UNIQUE,
  applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL
)";

/// A scratch copy of a backup's database, to be migrated and changed before it is restored.
#[derive(Debug)]
pub struct LocalDatabase(Connection);

/// A database in a temporary file that has no name, so that not even a crash leaves it behind.
pub(super) fn scratch() -> Result<Connection> {
    Ok(Connection::open("")?)
}

pub(super) fn dangling_references(connection: &Connection) -> Result<u64> {
    let sql = "SELECT count(*) FROM pragma_foreign_key_check";
    Ok(connection.query_one(sql, [], |row| row.get(0)).map(i64::cast_unsigned)?)
}

impl LocalDatabase {
    pub(crate) fn restore(folder: &Path, part: &DatabasePart) -> Result<Self> {
        part.file.check(folder, FILE)?;
        let (file, mut copy) = (folder::read_sqlite(&folder.join(FILE))?, scratch()?);
        Backup::new(&file, &mut copy)?.run_to_completion(i32::MAX, std::time::Duration::ZERO, None)?;
        copy.pragma_update(None, "foreign_keys", true)?;
        Ok(Self(copy))
    }

    /// Describes the first way in which this is not a sound copy of what the source gave.
    pub(crate) fn fault(&self, part: &DatabasePart) -> Result<Option<String>> {
        let verdict: String = self.0.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Ok(Some(format!("{FILE} fails SQLite's integrity check ({verdict})")));
        }
        let (found, expected) = (dangling_references(&self.0)?, part.dangling_references);
        if found != expected {
            return Ok(Some(format!("{found} rows break a foreign key, and {expected} did in the source")));
        }
        Ok(part.contents.difference(&self.fingerprint(&self.schema()?)?))
    }

    /// The names of the migration files, in the order in which they were applied.
    pub fn applied_migrations(&self) -> Result<Vec<String>> {
        if !self.0.table_exists(None, "d1_migrations")? {
            return Ok(Vec::new());
        }
        let mut select = self.0.prepare("SELECT name FROM d1_migrations ORDER BY id")?;
        Ok(select.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    /// Applies and records a migration as wrangler does: wholly, or not at all.
    pub fn migrate(&self, name: &str, sql: &str) -> Result<()> {
        let apply = || {
            let transaction = self.0.unchecked_transaction()?;
            transaction.execute(MIGRATIONS, [])?;
            transaction.execute_batch(sql)?;
            transaction.execute("INSERT INTO d1_migrations (name) VALUES (?)", [name])?;
            transaction.commit()
        };
        apply().map_err(|cause| BackupError::Migration { name: name.into(), cause })
    }

    pub(super) fn schema(&self) -> Result<Schema> {
        Schema::of(&self.0)
    }

    /// Selects the table's columns, in the order of its key.
    pub(super) fn select(&self, table: &Table) -> Result<rusqlite::Statement<'_>> {
        let order =
            list(table.key.iter().map(|column| format!("{} COLLATE {}", column.name, column.collation)));
        Ok(self.0.prepare(&format!(
            "SELECT {} FROM {} ORDER BY {order}",
            table.columns.join(", "),
            table.quoted()
        ))?)
    }

    pub(super) fn fingerprint(&self, schema: &Schema) -> Result<Fingerprint> {
        let mut tables = Tallies::new();
        for table in &schema.tables {
            let tally = tables.entry(table.name.clone()).or_default();
            let mut select = self.select(table)?;
            let mut rows = select.query([])?;
            while let Some(row) = rows.next()? {
                tally.add(&values(row)?);
            }
        }
        Ok(Fingerprint::new(schema, tables))
    }

    fn transact(&self, statements: Vec<Statement>) -> rusqlite::Result<Vec<Rows>> {
        let transaction = self.0.unchecked_transaction()?;
        let mut results = Vec::new();
        for Statement { sql, params } in statements {
            let params = params.into_iter().map(|param| match param {
                Value::Null => SqliteValue::Null,
                Value::Integer(integer) => SqliteValue::Integer(integer),
                Value::Text(text) => SqliteValue::Text(text),
            });
            let mut statement = transaction.prepare(&sql)?;
            results.push(
                statement.query_map(params_from_iter(params), object)?.collect::<rusqlite::Result<_>>()?,
            );
        }
        transaction.commit()?;
        Ok(results)
    }
}

#[async_trait(?Send)]
impl Database for LocalDatabase {
    async fn batch(&self, statements: Vec<Statement>) -> std::result::Result<Vec<Rows>, DatabaseError> {
        self.transact(statements).map_err(DatabaseError::new)
    }
}

pub(super) fn values<'a>(row: &'a Row<'_>) -> rusqlite::Result<Vec<ValueRef<'a>>> {
    (0..row.as_ref().column_count()).map(|index| row.get_ref(index)).collect()
}

/// A row as D1 gives it to a Worker.
fn object(row: &Row<'_>) -> rusqlite::Result<serde_json::Map<String, serde_json::Value>> {
    let json = |value| match value {
        ValueRef::Null => serde_json::Value::Null,
        ValueRef::Integer(integer) => integer.into(),
        ValueRef::Real(real) => real.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => bytes.into(),
    };
    Ok(row.as_ref().column_names().map(String::from).zip(values(row)?.into_iter().map(json)).collect())
}
