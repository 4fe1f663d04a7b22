//! The rows as D1's replies gave them, kept on disk until the last reply has had its say.

use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, params_from_iter};

use super::schema::{SEQUENCES, Schema};
use super::sql::list;
use super::{Fingerprint, local, record};
use crate::error::Result;
use crate::folder;
use crate::tally::{self, Tallies};

/// A table is known here by its `source`, which is its place in the schema.
pub(super) struct Spool {
    pub schema: Schema,
    connection: Connection,
}

impl Spool {
    pub fn new(schema: Schema) -> Result<Self> {
        let connection = local::scratch()?;
        connection
            .execute_batch("BEGIN; CREATE TABLE spool (source, key, record, PRIMARY KEY (source, key))")?;
        Ok(Self { schema, connection })
    }

    /// Keeps the row in place of any with its key. A record of nulls is no row.
    pub fn put(&self, source: usize, record: &[u8]) -> Result<()> {
        let (key, _) = record::split(record, self.schema.tables[source].key.len())?;
        if !key.contains(&ValueRef::Null) {
            let mut insert =
                self.connection.prepare_cached("INSERT OR REPLACE INTO spool VALUES (?, ?, ?)")?;
            insert.execute((source as i64, encoded(&key), record))?;
        }
        Ok(())
    }

    pub fn remove(&self, source: usize, key: &[ValueRef<'_>]) -> Result<()> {
        let mut delete = self.connection.prepare_cached("DELETE FROM spool WHERE source = ? AND key = ?")?;
        delete.execute((source as i64, encoded(key)))?;
        Ok(())
    }

    pub fn count(&self, source: usize) -> Result<u64> {
        let sql = "SELECT count(*) FROM spool WHERE source = ?";
        Ok(self.connection.query_one(sql, [source as i64], |row| row.get(0)).map(i64::cast_unsigned)?)
    }

    pub fn fingerprint(&self) -> Result<Fingerprint> {
        let mut tables = Tallies::new();
        for (source, table) in self.schema.tables.iter().enumerate() {
            let tally = tables.entry(table.name.clone()).or_default();
            self.each_row(source, |row| {
                tally.add(row);
                Ok(())
            })?;
        }
        Ok(Fingerprint::new(&self.schema, tables))
    }

    /// Builds the database as a new file, and counts its rows that break a foreign key.
    pub fn write(&self, path: &Path) -> Result<u64> {
        let file = folder::create_sqlite(path)?;
        for definition in self.schema.structure() {
            file.execute(&definition.sql, [])?;
        }
        for (source, table) in self.schema.tables.iter().enumerate() {
            if table.name == SEQUENCES {
                file.execute(&format!("DELETE FROM {SEQUENCES}"), [])?;
            }
            let slots = list(table.columns.iter().map(|_| "?".into()));
            let mut insert =
                file.prepare(&format!("INSERT INTO {} VALUES ({slots})", table.with_columns()))?;
            self.each_row(source, |row| insert.execute(params_from_iter(row)).map(drop))?;
        }
        for trigger in self.schema.triggers() {
            file.execute(&trigger.sql, [])?;
        }
        file.execute_batch("COMMIT")?;
        local::dangling_references(&file)
    }

    fn each_row(
        &self,
        source: usize,
        mut visit: impl FnMut(&[ValueRef<'_>]) -> rusqlite::Result<()>,
    ) -> Result<()> {
        let mut select = self.connection.prepare("SELECT record FROM spool WHERE source = ? ORDER BY key")?;
        for record in select.query_map([source as i64], |row| row.get::<_, Vec<u8>>(0))? {
            visit(&record::split(&record?, self.schema.tables[source].columns.len())?.0)?;
        }
        Ok(())
    }
}

fn encoded(key: &[ValueRef<'_>]) -> Vec<u8> {
    let mut encoded = Vec::new();
    tally::encode(key, |bytes| encoded.extend_from_slice(bytes));
    encoded
}
