//! Making a D1 database equal to a local one.
//!
//! The first batch drops whatever is there, so a run that was cut off is simply started again. Each
//! batch also bears repeating by itself. A database that fits one batch is replaced atomically.

use mnemose_cloudflare::Account;
use mnemose_cloudflare::d1::Query;
use rusqlite::types::ValueRef;

use super::local::{LocalDatabase, values};
use super::remote::Remote;
use super::schema::{SEQUENCES, Schema, Table};
use super::snapshot;
use super::sql::{Literals, query};
use crate::error::{BackupError, Result};

const BATCH_BYTES: usize = 4_000_000;
const BATCH_STATEMENTS: usize = 500;
/// With one more row, a statement is still within D1's 100 KB and its 25,000 instructions.
const STATEMENT_BYTES: usize = 60_000;
const STATEMENT_VALUES: usize = 1_500;
/// D1 allows more columns than this, as a table's 100 and its rowid are, only in an INSERT of one row.
const COLUMNS: usize = 100;

/// Replaces everything in the database, and then reads it back and compares digests. Nothing else
/// may write to it meanwhile.
pub async fn replace_database(
    account: &Account,
    id: &str,
    with: &LocalDatabase,
    progress: &dyn Fn(&str),
) -> Result<()> {
    let remote = Remote { account, id };
    let schema = with.schema()?;
    let live = Schema::new(remote.definitions().await?)?;

    let mut batch = Batch::default();
    batch.extend(removal(&live).chain(removal(&schema)));
    batch.extend(schema.structure().map(|definition| definition.sql.clone()));
    for table in &schema.tables {
        progress(&format!("writing the database: {}", table.name));
        if table.name == SEQUENCES {
            batch.extend([format!("DELETE FROM {SEQUENCES}")]);
        }
        let mut select = with.select(table)?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            if batch.is_full() {
                std::mem::take(&mut batch).send(remote).await?;
            }
            batch.insert(table, &values(row)?);
        }
    }
    // If the last batch is repeated, its rows must not meet the triggers that it made the first time.
    batch.statements.splice(..0, schema.triggers().map(|trigger| query(trigger.removal())));
    batch.extend(schema.triggers().map(|trigger| trigger.sql.clone()));
    batch.send(remote).await?;

    let found = snapshot::take(remote, progress).await?.fingerprint()?;
    with.fingerprint(&schema)?.difference(&found).map_or(Ok(()), |fault| Err(BackupError::NotRestored(fault)))
}

/// Triggers go first, so that none can object. Children go before their parents, which spares D1
/// from deleting a parent's rows one by one.
fn removal(schema: &Schema) -> impl Iterator<Item = String> {
    let views = schema.structure().filter(|definition| definition.kind == "view");
    let tables = schema.tables.iter().rev().filter(|table| table.name != SEQUENCES);
    let tables = tables.map(|table| format!("DROP TABLE IF EXISTS {}", table.quoted()));
    schema.triggers().chain(views).map(|definition| definition.removal()).chain(tables)
}

#[derive(Default)]
struct Batch {
    statements: Vec<Query>,
    bytes: usize,
    /// If the last statement is an INSERT that can take more rows: its table, and its count of values.
    open: Option<(String, usize)>,
}

impl Batch {
    fn extend(&mut self, statements: impl IntoIterator<Item = String>) {
        self.statements.extend(statements.into_iter().map(query));
        self.open = None;
    }

    fn insert(&mut self, table: &Table, row: &[ValueRef<'_>]) {
        let Literals { terms, params } = Literals::of(row);
        let tuple = format!("({})", terms.join(","));
        self.bytes += tuple.len() + params.iter().flatten().map(String::len).sum::<usize>();
        let can_share = params.is_empty() && row.len() <= COLUMNS;
        match (&mut self.open, self.statements.last_mut()) {
            (Some((name, count)), Some(last))
                if can_share
                    && *name == table.name
                    && *count < STATEMENT_VALUES
                    && last.sql.len() < STATEMENT_BYTES =>
            {
                last.sql.extend([",", &tuple]);
                *count += row.len();
            }
            _ => {
                let sql = format!("INSERT OR IGNORE INTO {} VALUES {tuple}", table.with_columns());
                self.statements.push(Query { sql, params });
                self.open = can_share.then(|| (table.name.clone(), row.len()));
            }
        }
    }

    fn is_full(&self) -> bool {
        self.bytes >= BATCH_BYTES || self.statements.len() >= BATCH_STATEMENTS
    }

    /// D1 cannot turn foreign keys off, and a row in a cycle may name one of a later batch. SQLite
    /// forgets the violations that it has deferred when deferring is turned off.
    async fn send(mut self, remote: Remote<'_>) -> Result<()> {
        self.statements.insert(0, query("PRAGMA defer_foreign_keys = on"));
        self.statements.push(query("PRAGMA defer_foreign_keys = off"));
        remote.run(&self.statements).await.map(drop)
    }
}
