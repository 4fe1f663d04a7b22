//! A database's definitions, and what a local SQLite makes of them.

use std::collections::BTreeSet;

use rusqlite::{Connection, Row};
use serde::Deserialize;

use super::sql::{list, name};
use crate::error::{BackupError, Result};

/// Everything but SQLite's own tables and D1's, in the order of its creation.
pub(super) const DEFINITIONS: &str = "SELECT type AS kind, name, sql FROM sqlite_master \
     WHERE name NOT GLOB 'sqlite_*' AND lower(tbl_name) NOT GLOB '_cf_*' ORDER BY rowid";

/// SQLite's table of AUTOINCREMENT counters. It fills itself, and can have no triggers.
pub(super) const SEQUENCES: &str = "sqlite_sequence";

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub(super) struct Definition {
    pub kind: String,
    pub name: String,
    pub sql: String,
}

pub(super) struct Schema {
    pub definitions: Vec<Definition>,
    /// Parents before their children as far as cycles allow, and the counters last.
    pub tables: Vec<Table>,
}

/// Its column names are quoted.
pub(super) struct Table {
    pub name: String,
    /// The rowid, or the primary key of a table that has none.
    pub key: Vec<KeyColumn>,
    /// The key, and then every other column that is not generated.
    pub columns: Vec<String>,
    /// The unique indexes that cover every row and consist of plain columns.
    pub unique_keys: Vec<Vec<KeyColumn>>,
}

pub(super) struct KeyColumn {
    pub name: String,
    pub collation: String,
}

impl Definition {
    pub fn removal(&self) -> String {
        format!("DROP {} IF EXISTS {}", self.kind.to_uppercase(), name(&self.name))
    }

    pub fn is_trigger(&self) -> bool {
        self.kind == "trigger"
    }
}

impl Schema {
    pub fn of(connection: &Connection) -> Result<Self> {
        let definition =
            |row: &Row<'_>| Ok(Definition { kind: row.get(0)?, name: row.get(1)?, sql: row.get(2)? });
        Self::new(
            connection.prepare(DEFINITIONS)?.query_map([], definition)?.collect::<rusqlite::Result<_>>()?,
        )
    }

    pub fn new(definitions: Vec<Definition>) -> Result<Self> {
        if let Some(table) =
            definitions.iter().find(|definition| definition.sql.starts_with("CREATE VIRTUAL"))
        {
            return Err(BackupError::Unsupported {
                table: table.name.clone(),
                cause: "it is a virtual table",
            });
        }
        let mut schema = Self { definitions, tables: Vec::new() };
        let model = Connection::open_in_memory()?;
        for definition in schema.structure() {
            model.execute(&definition.sql, [])?;
        }
        let (mut seen, mut names) = (BTreeSet::new(), Vec::new());
        for table in schema.structure().filter(|definition| definition.kind == "table") {
            order_after_parents(&model, &table.name, &mut seen, &mut names)?;
        }
        if model.table_exists(None, SEQUENCES)? {
            names.push(SEQUENCES.into());
        }
        schema.tables = names.into_iter().map(|name| Table::new(&model, name)).collect::<Result<_>>()?;
        Ok(schema)
    }

    /// Tables, indexes and views: what may exist before the rows do.
    pub fn structure(&self) -> impl Iterator<Item = &Definition> {
        let of_kind = |kind| self.definitions.iter().filter(move |definition| definition.kind == kind);
        ["table", "index", "view"].into_iter().flat_map(of_kind)
    }

    pub fn triggers(&self) -> impl Iterator<Item = &Definition> {
        self.definitions.iter().filter(|definition| definition.is_trigger())
    }
}

impl Table {
    fn new(model: &Connection, table: String) -> Result<Self> {
        let unique_key = |index: &String| key_columns(model, index);
        let indexes = "SELECT name FROM pragma_index_list(?1) AS list WHERE \"unique\" AND NOT partial \
             AND NOT EXISTS (SELECT 1 FROM pragma_index_xinfo(list.name) WHERE key AND name IS NULL)";
        let unique_keys = names(model, indexes, &table)?.iter().map(unique_key).collect::<Result<_>>()?;

        // Only a table without rowids is an index itself.
        let mut key = key_columns(model, &table)?;
        if key.is_empty() {
            let taken = names(model, "SELECT lower(name) FROM pragma_table_xinfo(?1)", &table)?;
            let Some(rowid) =
                ["rowid", "_rowid_", "oid"].into_iter().find(|alias| !taken.contains(&alias.to_string()))
            else {
                return Err(BackupError::Unsupported {
                    table,
                    cause: "its columns hide every name of the rowid",
                });
            };
            key.push(KeyColumn { name: rowid.into(), collation: "BINARY".into() });
        }

        let mut columns: Vec<_> = key.iter().map(|column| column.name.clone()).collect();
        for column in names(model, "SELECT name FROM pragma_table_xinfo(?1) WHERE hidden = 0", &table)? {
            if !columns.contains(&name(&column)) {
                columns.push(name(&column));
            }
        }
        Ok(Self { name: table, key, columns, unique_keys })
    }

    pub fn quoted(&self) -> String {
        name(&self.name)
    }

    /// The part of an INSERT between `INTO` and `VALUES`.
    pub fn with_columns(&self) -> String {
        format!("{} ({})", self.quoted(), list(self.columns.iter().cloned()))
    }
}

fn order_after_parents(
    model: &Connection,
    table: &str,
    seen: &mut BTreeSet<String>,
    order: &mut Vec<String>,
) -> Result<()> {
    if seen.insert(table.into()) {
        let parents = "SELECT parent.name FROM pragma_foreign_key_list(?1) AS reference \
             CROSS JOIN sqlite_master AS parent ON parent.type = 'table' \
             AND parent.name = reference.\"table\" COLLATE NOCASE ORDER BY parent.rowid";
        for parent in names(model, parents, table)? {
            order_after_parents(model, &parent, seen, order)?;
        }
        order.push(table.into());
    }
    Ok(())
}

fn key_columns(model: &Connection, index: &str) -> Result<Vec<KeyColumn>> {
    let mut select =
        model.prepare_cached("SELECT name, coll FROM pragma_index_xinfo(?1) WHERE key ORDER BY seqno")?;
    let column = |row: &Row<'_>| {
        let (column, collation): (String, String) = row.try_into()?;
        Ok(KeyColumn { name: name(&column), collation: name(&collation) })
    };
    Ok(select.query_map([index], column)?.collect::<rusqlite::Result<_>>()?)
}

fn names(model: &Connection, sql: &str, argument: &str) -> Result<Vec<String>> {
    Ok(model
        .prepare_cached(sql)?
        .query_map([argument], |row| row.get(0))?
        .collect::<rusqlite::Result<_>>()?)
}
