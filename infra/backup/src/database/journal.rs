//! Temporary triggers that note the key of every row that changes while the tables are being read.
//!
//! They work only while a lease lasts, which each read renews. So those of a backup that was killed
//! soon fall silent, and the next backup removes them.

use jiff::Timestamp;
use mnemose_cloudflare::d1::Query;

use super::page::Selection;
use super::schema::{Definition, KeyColumn, SEQUENCES, Schema, Table};
use super::sql::{joined, list, query};

const PREFIX: &str = "_mnemose_backup_";
/// Longer than a call can take, with every wait for the rate limit.
const LEASE_SECONDS: u32 = 30 * 60;

pub(super) struct Journal {
    /// Unique, so that a backup whose journal was removed cannot go on with another's.
    prefix: String,
    definitions: Vec<Definition>,
}

pub(super) fn owns(definition: &Definition) -> bool {
    definition.name.starts_with(PREFIX)
}

/// Removes whatever journals are among the definitions.
pub(super) fn removal(definitions: &[Definition]) -> Vec<Query> {
    definitions
        .iter()
        .filter(|definition| owns(definition))
        .map(|definition| query(definition.removal()))
        .collect()
}

impl Journal {
    pub fn new(schema: &Schema) -> Self {
        let prefix = format!("{PREFIX}{}_", Timestamp::now().as_nanosecond());
        let mut journal = Self { prefix, definitions: Vec::new() };
        // It has no constraint, so that it can never make the install's own write fail.
        let width = schema.tables.iter().map(|table| table.key.len()).max().unwrap_or(1);
        journal.define(
            "table",
            "changes",
            &format!("(id INTEGER PRIMARY KEY, source, {})", key_slots(width)),
        );
        journal.define("table", "lease", "(deadline INTEGER)");
        for (source, table) in schema.tables.iter().enumerate().filter(|(_, table)| table.name != SEQUENCES) {
            journal.watch(source, table);
        }
        journal
    }

    pub fn creation(&self) -> Vec<Query> {
        let mut batch = self.removal();
        batch.extend(self.definitions.iter().map(|definition| query(&definition.sql)));
        batch.push(query(format!("INSERT INTO {}lease VALUES (unixepoch() + {LEASE_SECONDS})", self.prefix)));
        batch
    }

    pub fn removal(&self) -> Vec<Query> {
        removal(&self.definitions)
    }

    /// Gives a row only if the lease has never lapsed, and so no change has been missed.
    pub fn renewal(&self) -> Query {
        query(format!(
            "UPDATE {}lease SET deadline = unixepoch() + {LEASE_SECONDS} WHERE deadline > unixepoch() RETURNING deadline",
            self.prefix
        ))
    }

    /// Dropping a table drops its triggers, even if it is then made again as it was.
    pub fn is_intact(&self, found: &[Definition]) -> bool {
        self.definitions.iter().all(|own| found.iter().any(|definition| definition.name == own.name))
    }

    /// For each of the table's changes after the given one: its id, the key, and the row as it is
    /// now, which is all nulls if there is none.
    pub fn changes(&self, source: usize, table: &Table, after: i64) -> Selection {
        let slots = (0..table.key.len()).map(|index| format!("j.k{index}"));
        let row = table.columns.iter().map(|column| format!("t.{column}"));
        let matches = table.key.iter().zip(slots.clone());
        let matches =
            matches.map(|(column, slot)| format!("t.{} = +{slot} COLLATE {}", column.name, column.collation));
        Selection {
            columns: ["j.id".into()].into_iter().chain(slots).chain(row).collect(),
            source: format!(
                "FROM {}changes AS j LEFT JOIN {} AS t ON {} WHERE j.source = {source} AND j.id > {after} ORDER BY j.id",
                self.prefix,
                table.quoted(),
                joined("AND", matches),
            ),
            params: Vec::new(),
        }
    }

    fn watch(&mut self, source: usize, table: &Table) {
        let (prefix, quoted) = (self.prefix.clone(), table.quoted());
        let note = |row: &str, rest: &str| {
            let key = list(table.key.iter().map(|column| format!("{row}.{}", column.name)));
            format!(
                "INSERT INTO {prefix}changes (source, {}) SELECT {source}, {key} {rest};",
                key_slots(table.key.len())
            )
        };
        let is_another = |row| format!("NOT ({})", same(&table.key, row, "OLD"));
        // OR REPLACE deletes the rows that are in its way without firing their triggers.
        let in_the_way = |condition: &str| -> String {
            let rivals =
                |key: &Vec<_>| format!("FROM {quoted} AS t WHERE {} {condition}", same(key, "t", "NEW"));
            table.unique_keys.iter().map(|key| note("t", &rivals(key))).collect()
        };
        let triggers = [
            ("BEFORE INSERT", in_the_way("")),
            ("BEFORE UPDATE", in_the_way(&format!("AND {}", is_another("t")))),
            ("AFTER INSERT", note("NEW", "")),
            ("AFTER UPDATE", note("OLD", "") + &note("NEW", &format!("WHERE {}", is_another("NEW")))),
            ("AFTER DELETE", note("OLD", "")),
        ];
        for (index, (event, body)) in triggers.iter().enumerate().filter(|(_, (_, body))| !body.is_empty()) {
            let is_leased = format!("(SELECT deadline FROM {prefix}lease) > unixepoch()");
            self.define(
                "trigger",
                &format!("{source}_{index}"),
                &format!("{event} ON {quoted} WHEN {is_leased} BEGIN {body} END"),
            );
        }
    }

    fn define(&mut self, kind: &str, suffix: &str, rest: &str) {
        let name = format!("{}{suffix}", self.prefix);
        let sql = format!("CREATE {} {name} {rest}", kind.to_uppercase());
        self.definitions.push(Definition { kind: kind.into(), name, sql });
    }
}

fn key_slots(width: usize) -> String {
    list((0..width).map(|index| format!("k{index}")))
}

fn same(key: &[KeyColumn], left: &str, right: &str) -> String {
    let equal =
        |KeyColumn { name, collation }: &_| format!("{left}.{name} = {right}.{name} COLLATE {collation}");
    joined("AND", key.iter().map(equal))
}
