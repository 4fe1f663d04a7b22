//! The file of entries. It is an SQLite table, so that a key is only ever data, never a path.

use std::path::{Path, PathBuf};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::error::{Result, damaged};
use crate::folder::{self, Seal};
use crate::manifest::EntriesPart;
use crate::tally::{Tallies, difference};

const FILE: &str = "entries.sqlite";
const SCHEMA: &str = "CREATE TABLE entries (
  store      TEXT NOT NULL,
  key        TEXT NOT NULL,
  attributes TEXT NOT NULL,
  bytes      BLOB NOT NULL,
  PRIMARY KEY (store, key)
) STRICT";

pub(super) struct Entry<Attributes> {
    pub key: String,
    pub attributes: Attributes,
    pub bytes: Vec<u8>,
}

pub(super) struct Writer {
    path: PathBuf,
    connection: Connection,
    stores: Tallies,
}

impl Writer {
    pub fn create(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let connection = folder::create_sqlite(&path)?;
        connection.execute(SCHEMA, [])?;
        Ok(Self { path, connection, stores: Tallies::new() })
    }

    /// A key that was listed twice is kept once.
    pub fn add(&mut self, store: &str, entry: &Entry<impl Serialize>) -> Result<()> {
        let attributes = json!(entry.attributes).to_string();
        let mut insert =
            self.connection.prepare_cached("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)")?;
        if insert.execute((store, &entry.key, &attributes, &entry.bytes))? == 1 {
            let row = [entry.key.as_str().into(), attributes.as_str().into(), ValueRef::Blob(&entry.bytes)];
            self.stores.entry(store.into()).or_default().add(&row);
        }
        Ok(())
    }

    pub fn finish(self) -> Result<EntriesPart> {
        self.connection.execute_batch("COMMIT")?;
        drop(self.connection);
        Ok(EntriesPart { file: Seal::close(&self.path)?, stores: self.stores })
    }
}

pub(crate) struct Archive {
    folder: PathBuf,
    connection: Connection,
}

impl Archive {
    pub fn open(folder: &Path, seal: &Seal) -> Result<Self> {
        seal.check(folder, FILE)?;
        Ok(Self { folder: folder.into(), connection: folder::read_sqlite(&folder.join(FILE))? })
    }

    /// Reads every entry, and describes the first way in which they are not what the source gave.
    pub fn fault(&self, expected: &Tallies) -> Result<Option<String>> {
        let mut found = Tallies::new();
        let mut select = self
            .connection
            .prepare("SELECT store, key, attributes, bytes FROM entries ORDER BY store, key")?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            found.entry(row.get(0)?).or_default().add(&[row.get_ref(1)?, row.get_ref(2)?, row.get_ref(3)?]);
        }
        Ok(difference(expected, &found))
    }

    /// The store's entries, each read only when it is asked for.
    pub(super) fn entries<A: DeserializeOwned>(&self, store: &str) -> impl Iterator<Item = Result<Entry<A>>> {
        // No store allows the empty key.
        let mut after = String::new();
        std::iter::from_fn(move || {
            let entry = self.entry_after(store, &after).transpose()?;
            Some(entry.inspect(|entry| after.clone_from(&entry.key)))
        })
    }

    pub(super) fn attributes<A: DeserializeOwned>(&self, store: &str, key: &str) -> Result<Option<A>> {
        let sql = "SELECT attributes FROM entries WHERE store = ? AND key = ?";
        let text =
            self.connection.prepare_cached(sql)?.query_row((store, key), |row| row.get(0)).optional()?;
        text.map(|text: String| self.parse(key, &text)).transpose()
    }

    fn entry_after<A: DeserializeOwned>(&self, store: &str, after: &str) -> Result<Option<Entry<A>>> {
        let sql =
            "SELECT key, attributes, bytes FROM entries WHERE store = ? AND key > ? ORDER BY key LIMIT 1";
        let columns = |row: &Row<'_>| <(String, String, Vec<u8>)>::try_from(row);
        let found = self.connection.prepare_cached(sql)?.query_row((store, after), columns).optional()?;
        found
            .map(|(key, text, bytes)| Ok(Entry { attributes: self.parse(&key, &text)?, key, bytes }))
            .transpose()
    }

    fn parse<A: DeserializeOwned>(&self, key: &str, attributes: &str) -> Result<A> {
        serde_json::from_str(attributes).map_err(|cause| {
            damaged(&self.folder, format_args!("the attributes of {key:?} cannot be read ({cause})"))
        })
    }
}
