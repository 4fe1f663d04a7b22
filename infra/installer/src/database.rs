use async_trait::async_trait;
use mnemose_cloudflare::Account;
use mnemose_cloudflare::d1::{Query, Repeat};
use mnemose_store::{Database, DatabaseError, Rows, Statement, Value};

/// The store's database, reached through Cloudflare's REST API. A batch whose reply is lost is sent
/// again, so it serves only use cases that can be repeated, as the seed can.
pub(crate) struct RestDatabase<'a> {
    pub account: &'a Account,
    pub id: &'a str,
}

#[async_trait(?Send)]
impl Database for RestDatabase<'_> {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, DatabaseError> {
        let text = |value| match value {
            Value::Null => None,
            Value::Integer(number) => Some(number.to_string()),
            Value::Text(text) => Some(text),
        };
        let query = |Statement { sql, params }| Query {
            sql: sql.into(),
            params: params.into_iter().map(text).collect(),
        };
        let batch: Vec<_> = statements.into_iter().map(query).collect();
        self.account.query(self.id, &batch, Repeat::Safe).await.map_err(DatabaseError::new)
    }
}
