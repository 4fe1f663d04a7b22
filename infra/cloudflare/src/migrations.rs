//! D1's migrations, sent and recorded as `wrangler d1 migrations apply` does, so that either can follow
//! the other. Starting wrangler would take far longer than these few calls.

use serde_json::{Value, json};

use crate::d1::{Query, Repeat};
use crate::{Account, Method, Request, Result};

const LEDGER: &str = "CREATE TABLE IF NOT EXISTS d1_migrations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT UNIQUE,
  applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL
);";

impl Account {
    /// File names, in the order in which they were applied.
    pub async fn applied_migrations(&self, database: &str) -> Result<Vec<String>> {
        let names = async |sql: &str| -> Result<Vec<String>> {
            let rows =
                self.query(database, &[Query { sql: sql.into(), params: Vec::new() }], Repeat::Safe).await?;
            Ok(rows.iter().flatten().filter_map(|row| Some(row.get("name")?.as_str()?.to_owned())).collect())
        };
        if names("SELECT name FROM sqlite_master WHERE name = 'd1_migrations'").await?.is_empty() {
            return Ok(Vec::new());
        }
        names("SELECT name FROM d1_migrations ORDER BY id").await
    }

    /// Applies and records a migration in one transaction. A name is recorded only once, so no repeat
    /// of the call can apply it twice.
    pub async fn migrate(&self, database: &str, name: &str, sql: &str) -> Result<()> {
        // Wrangler sends no CRLF either. A script of several statements can have no parameters.
        let (sql, quoted) = (sql.replace("\r\n", "\n"), name.replace('\'', "''"));
        let script = format!("{LEDGER}\n{sql}\nINSERT INTO d1_migrations (name) VALUES ('{quoted}');");
        let path = self.path(format_args!("d1/database/{database}/query"));
        let find = async || {
            let applied = self.applied_migrations(database).await?;
            Ok(applied.iter().any(|other| other == name).then_some(Value::Null))
        };
        self.create(Request::json(Method::POST, path, &json!({ "sql": script })), find).await.map(drop)
    }
}
