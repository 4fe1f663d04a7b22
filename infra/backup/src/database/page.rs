//! Reading rows in order, in replies of bounded size.

use mnemose_cloudflare::d1::{Query, Rows};
use rusqlite::types::ValueRef;
use serde_json::{Map, Value};

use super::record;
use super::schema::Table;
use super::sql::{Literals, PIECE_BYTES, joined, list, payload_length, query};
use crate::error::{BackupError, Result};

/// What a value counts for besides the bytes of its text or blob.
const VALUE_BYTES: usize = 16;
/// A record doubles as hexadecimal, so one of 2 MB comes in this many columns.
const PIECES: [&str; 3] = ["a", "b", "c"];

/// A page ends with the row that reaches either figure, so it always has room for one.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub rows: usize,
    pub bytes: usize,
}

impl Budget {
    pub const REPLY: Self = Self { rows: 20_000, bytes: 4_000_000 };

    /// D1 measures, and bills, every row that the budget allows, so wide rows get a lower one.
    pub fn after(page: &Page) -> Self {
        Self { rows: (2 * page.records.len()).clamp(100, Self::REPLY.rows), ..Self::REPLY }
    }
}

pub(super) struct Selection {
    pub columns: Vec<String>,
    /// Everything from `FROM` to the end of `ORDER BY`.
    pub source: String,
    pub params: Vec<Option<String>>,
}

pub(super) struct Page {
    pub records: Vec<Vec<u8>>,
    /// If not, no row followed the last one when the page was read.
    pub is_full: bool,
}

impl Selection {
    /// The table's rows in the order of its key, from the start or after the given record.
    pub fn of(table: &Table, after: Option<&[u8]>) -> Result<Self> {
        let (mut filter, mut params) = (String::new(), Vec::new());
        if let Some(record) = after {
            let bound = Literals::of(&record::split(record, table.key.len())?.0);
            let terms = table.key.iter().zip(bound.terms);
            filter = format!(
                "WHERE ({}) > ({})",
                list(table.key.iter().map(|column| format!("t.{}", column.name))),
                list(terms.map(|(column, term)| format!("({term}) COLLATE {}", column.collation))),
            );
            params = bound.params;
        }
        let order =
            list(table.key.iter().map(|column| format!("t.{} COLLATE {}", column.name, column.collation)));
        Ok(Self {
            columns: table.columns.iter().map(|column| format!("t.{column}")).collect(),
            source: format!("FROM {} AS t {filter} ORDER BY {order}", table.quoted()),
            params,
        })
    }

    /// Selects the size of all the rows as `number`. If they fill a reply's rows, that is too large a size.
    pub fn measure(&self) -> Query {
        let Budget { rows, bytes } = Budget::REPLY;
        let total = format!("iif(count(*) < {rows}, coalesce(sum(size), 0), {bytes})");
        Query {
            params: self.params.clone(),
            ..query(format!("SELECT {total} AS number FROM ({})", self.sizes(rows)))
        }
    }

    pub fn query(&self, budget: Budget) -> Query {
        let fitting = format!(
            "SELECT count(*) FROM (SELECT sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS start FROM ({})) \
             WHERE start < {}",
            self.sizes(budget.rows),
            budget.bytes,
        );
        let pieces = PIECES.iter().enumerate().map(|(index, piece)| {
            format!("hex(substr(record, {}, {PIECE_BYTES})) AS {piece}", index * PIECE_BYTES + 1)
        });
        // The offset keeps SQLite from flattening the query, and so building each record once a piece.
        let sql = format!(
            "SELECT {} FROM (SELECT {} AS record {} LIMIT ({fitting}) OFFSET 0)",
            list(pieces),
            record::expression(&self.columns),
            self.source,
        );
        Query { sql, params: self.params.clone() }
    }

    pub fn page(&self, rows: Rows, budget: Budget) -> Result<Page> {
        let records = rows.into_iter().map(|row| assemble(&row)).collect::<Option<Vec<_>>>();
        let records = records.ok_or_else(|| BackupError::Unreadable("a row is not hexadecimal".into()))?;
        let size = |value: &ValueRef<'_>| VALUE_BYTES + payload_length(value);
        let mut bytes = 0;
        for record in &records {
            bytes += record::split(record, self.columns.len())?.0.iter().map(size).sum::<usize>();
        }
        Ok(Page { is_full: records.len() >= budget.rows || bytes >= budget.bytes, records })
    }

    fn sizes(&self, rows: usize) -> String {
        let payload =
            |column| format!("iif(typeof({column}) IN ('text', 'blob'), octet_length({column}), 0)");
        let payloads = joined("+", self.columns.iter().map(payload));
        format!(
            "SELECT {payloads} + {} AS size {} LIMIT {rows}",
            VALUE_BYTES * self.columns.len(),
            self.source
        )
    }
}

fn assemble(row: &Map<String, Value>) -> Option<Vec<u8>> {
    let digits = PIECES.iter().map(|piece| row.get(*piece)?.as_str()).collect::<Option<String>>()?;
    hex::decode(digits).ok()
}
