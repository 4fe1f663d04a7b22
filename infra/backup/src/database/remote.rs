use mnemose_cloudflare::Account;
use mnemose_cloudflare::d1::{Query, Repeat, Rows};
use serde_json::Value;

use super::schema::{DEFINITIONS, Definition, Schema};
use super::sql::{query, text};
use crate::error::{BackupError, Result};

/// A D1 database. A batch whose reply is lost is sent again, so every batch must bear repeating.
#[derive(Clone, Copy)]
pub(super) struct Remote<'a> {
    pub account: &'a Account,
    pub id: &'a str,
}

/// The results of a batch, to be taken in the order of its statements.
pub(super) struct Results(std::vec::IntoIter<Rows>);

impl Remote<'_> {
    pub async fn run(self, batch: &[Query]) -> Result<Results> {
        let results = match batch {
            [] => Vec::new(),
            _ => self.account.query(self.id, batch, Repeat::Safe).await?,
        };
        Ok(Results(results.into_iter()))
    }

    pub async fn definitions(self) -> Result<Vec<Definition>> {
        self.run(&[query(DEFINITIONS)]).await?.definitions()
    }

    pub async fn dangling_references(self, schema: &Schema) -> Result<u64> {
        let count =
            |name| query(format!("SELECT count(*) AS number FROM pragma_foreign_key_check({})", text(name)));
        let batch: Vec<_> = schema.tables.iter().map(|table| count(&table.name)).collect();
        let mut results = self.run(&batch).await?;
        batch.iter().map(|_| results.number()).sum()
    }
}

impl Results {
    pub fn rows(&mut self) -> Result<Rows> {
        self.0.next().ok_or_else(|| BackupError::Unreadable("a statement has no result".into()))
    }

    /// The result of a statement that selects one `number`.
    pub fn number(&mut self) -> Result<u64> {
        let number = self.rows()?.first().and_then(|row| row.get("number")?.as_u64());
        number.ok_or_else(|| BackupError::Unreadable("a count is not a number".into()))
    }

    pub fn definitions(&mut self) -> Result<Vec<Definition>> {
        serde_json::from_value(Value::from(self.rows()?))
            .map_err(|cause| BackupError::Unreadable(cause.to_string()))
    }
}
