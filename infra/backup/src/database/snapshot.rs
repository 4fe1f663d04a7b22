//! The database as it was at one moment, though it is in use.
//!
//! A batch is D1's only transaction, so that moment is the closing batch. For a small database, it
//! reads every row. A larger one is first read in pages while a journal notes what changes, and the
//! closing batch reads the changed rows. Either way it also reads the schema and counts the rows,
//! and a copy that disagrees with those is thrown away.

use super::journal::{self, Journal};
use super::page::{Budget, Page, Selection};
use super::record;
use super::remote::Remote;
use super::schema::{DEFINITIONS, SEQUENCES, Schema};
use super::spool::Spool;
use super::sql::query;
use crate::error::{BackupError, Result};

const ATTEMPTS: usize = 3;
const CLOSING_ROUNDS: usize = 10;
const PAGES_PER_ROUND: usize = 20;
/// How much a table may grow between being measured and being read.
const GROWTH_BYTES: usize = 100_000;

pub(super) async fn take(remote: Remote<'_>, progress: &dyn Fn(&str)) -> Result<Spool> {
    let mut attempt = 1;
    loop {
        progress("reading the database");
        let mut definitions = remote.definitions().await?;
        remote.run(&journal::removal(&definitions)).await?;
        definitions.retain(|definition| !journal::owns(definition));
        let spool = Spool::new(Schema::new(definitions)?)?;
        match read(remote, &spool, progress).await {
            Err(BackupError::Unsettled(_)) if attempt < ATTEMPTS => attempt += 1,
            outcome => return outcome.map(|()| spool),
        }
    }
}

async fn read(remote: Remote<'_>, spool: &Spool, progress: &dyn Fn(&str)) -> Result<()> {
    let mut reader =
        Reader { remote, spool, journal: None, last_changes: vec![0; spool.schema.tables.len()] };
    if let Some(budgets) = reader.budgets_for_one_reply().await?
        && reader.close(&budgets).await?.is_empty()
    {
        return Ok(());
    }
    let journal = Journal::new(&spool.schema);
    let outcome = reader.read_journaled(&journal, progress).await;
    let removal = remote.run(&journal.removal()).await;
    outcome.and(removal.map(drop))
}

struct Reader<'a> {
    remote: Remote<'a>,
    spool: &'a Spool,
    journal: Option<&'a Journal>,
    /// For each table, the id of the last change that the spool has.
    last_changes: Vec<i64>,
}

impl<'a> Reader<'a> {
    async fn budgets_for_one_reply(&self) -> Result<Option<Vec<Budget>>> {
        let tables = &self.spool.schema.tables;
        let batch = tables.iter().map(|table| Ok(Selection::of(table, None)?.measure()));
        let mut results = self.remote.run(&batch.collect::<Result<Vec<_>>>()?).await?;
        let sizes = tables.iter().map(|_| Ok(results.number()? as usize)).collect::<Result<Vec<_>>>()?;
        let budgets = sizes.iter().map(|size| Budget { bytes: size + GROWTH_BYTES, ..Budget::REPLY });
        Ok((sizes.iter().sum::<usize>() < Budget::REPLY.bytes).then(|| budgets.collect()))
    }

    async fn read_journaled(&mut self, journal: &'a Journal, progress: &dyn Fn(&str)) -> Result<()> {
        self.remote.run(&journal.creation()).await?;
        self.journal = Some(journal);
        let tables = &self.spool.schema.tables;
        for (source, table) in tables.iter().enumerate().filter(|(_, table)| table.name != SEQUENCES) {
            let (mut last, mut budget, mut count) = (None, Budget::REPLY, 0);
            loop {
                let mut page = self.page(journal, &Selection::of(table, last.as_deref())?, budget).await?;
                page.records.iter().try_for_each(|record| self.spool.put(source, record))?;
                count += page.records.len();
                progress(&format!("reading the database: {count} rows of {}", table.name));
                if !page.is_full {
                    break;
                }
                (budget, last) = (Budget::after(&page), page.records.pop());
            }
        }

        let share = Budget { bytes: (Budget::REPLY.bytes / tables.len()).max(GROWTH_BYTES), ..Budget::REPLY };
        let mut behind = Vec::new();
        for _ in 0..CLOSING_ROUNDS {
            for source in behind {
                self.catch_up(journal, source).await?;
            }
            behind = self.close(&vec![share; tables.len()]).await?;
            if behind.is_empty() {
                return Ok(());
            }
        }
        Err(unsettled("it changes faster than it can be read"))
    }

    /// Closing counts every row, so a backlog of changes is read without it.
    async fn catch_up(&mut self, journal: &Journal, source: usize) -> Result<()> {
        for _ in 0..PAGES_PER_ROUND {
            let page = self.page(journal, &self.outstanding(source)?, Budget::REPLY).await?;
            self.apply(source, &page)?;
            if !page.is_full {
                break;
            }
        }
        Ok(())
    }

    async fn page(&self, journal: &Journal, selection: &Selection, budget: Budget) -> Result<Page> {
        let mut results = self.remote.run(&[selection.query(budget), journal.renewal()]).await?;
        selection.page(results.rows()?, budget)
    }

    /// Tries the closing batch. If some tables had more than their budgets, it gives those and
    /// leaves the spool as it was.
    async fn close(&mut self, budgets: &[Budget]) -> Result<Vec<usize>> {
        let schema = &self.spool.schema;
        let selections =
            (0..budgets.len()).map(|source| self.outstanding(source)).collect::<Result<Vec<_>>>()?;
        let mut batch = vec![query(DEFINITIONS)];
        batch.extend(self.journal.map(Journal::renewal));
        batch.extend(selections.iter().zip(budgets).map(|(selection, &budget)| selection.query(budget)));
        batch.extend(
            schema
                .tables
                .iter()
                .map(|table| query(format!("SELECT count(*) AS number FROM {}", table.quoted()))),
        );
        let mut results = self.remote.run(&batch).await?;

        let definitions = results.definitions()?;
        if !definitions.iter().filter(|definition| !journal::owns(definition)).eq(&schema.definitions)
            || self.journal.is_some_and(|journal| !journal.is_intact(&definitions))
        {
            return Err(unsettled("its schema changed while it was being read"));
        }
        if self.journal.is_some() && results.rows()?.is_empty() {
            return Err(unsettled("the backup was held up for so long that it missed changes"));
        }
        let pages = selections
            .iter()
            .zip(budgets)
            .map(|(selection, &budget)| selection.page(results.rows()?, budget));
        let pages = pages.collect::<Result<Vec<_>>>()?;
        let behind: Vec<_> = (0..pages.len()).filter(|&source| pages[source].is_full).collect();
        if behind.is_empty() {
            for (source, (page, table)) in pages.iter().zip(&schema.tables).enumerate() {
                self.apply(source, page)?;
                if results.number()? != self.spool.count(source)? {
                    return Err(unsettled(format!("rows of {} changed unnoticed", table.name)));
                }
            }
        }
        Ok(behind)
    }

    fn journal_of(&self, source: usize) -> Option<&Journal> {
        self.journal.filter(|_| self.spool.schema.tables[source].name != SEQUENCES)
    }

    /// What the spool lacks of a table: its latest changes if it has a journal, or else all of it.
    fn outstanding(&self, source: usize) -> Result<Selection> {
        let table = &self.spool.schema.tables[source];
        match self.journal_of(source) {
            Some(journal) => Ok(journal.changes(source, table, self.last_changes[source])),
            None => Selection::of(table, None),
        }
    }

    fn apply(&mut self, source: usize, page: &Page) -> Result<()> {
        if self.journal_of(source).is_none() {
            return page.records.iter().try_for_each(|record| self.spool.put(source, record));
        }
        for change in &page.records {
            let (id, rest) = record::split(change, 1)?;
            let (key, row) = record::split(rest, self.spool.schema.tables[source].key.len())?;
            self.spool.remove(source, &key)?;
            self.spool.put(source, row)?;
            self.last_changes[source] =
                id[0].as_i64().map_err(|cause| BackupError::Unreadable(cause.to_string()))?;
        }
        Ok(())
    }
}

fn unsettled(cause: impl Into<String>) -> BackupError {
    BackupError::Unsettled(cause.into())
}
