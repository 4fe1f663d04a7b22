use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::account::{codes, found};
use crate::{Account, Method, Request, Result};

const MISSING: &[u32] = &[7404];

pub const LOCATION_HINTS: [&str; 6] = ["wnam", "enam", "weur", "eeur", "apac", "oc"];

#[derive(Debug, Clone, Deserialize)]
pub struct Database {
    pub uuid: String,
    pub name: String,
}

/// One statement. The API documents its parameters as text.
#[derive(Debug, Clone, Serialize)]
pub struct Query {
    pub sql: String,
    pub params: Vec<Option<String>>,
}

pub type Rows = Vec<Map<String, Value>>;

/// Whether a batch may be sent again when its reply is lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Safe,
    Never,
}

#[derive(Deserialize)]
struct Outcome {
    results: Option<Rows>,
}

impl Account {
    pub async fn databases(&self) -> Result<Vec<Database>> {
        self.every_page(Request::get(self.path("d1/database")).query("per_page", 1000)).await
    }

    pub async fn create_database(&self, name: &str, location_hint: Option<&str>) -> Result<Database> {
        let body = match location_hint {
            Some(hint) => json!({ "name": name, "primary_location_hint": hint }),
            None => json!({ "name": name }),
        };
        let find = async || Ok(self.databases().await?.into_iter().find(|database| database.name == name));
        self.create(Request::json(Method::POST, self.path("d1/database"), &body), find).await
    }

    pub async fn delete_database(&self, id: &str) -> Result<()> {
        let request = Request::delete(self.path(format_args!("d1/database/{id}")));
        found(self.perform(request).await, codes(MISSING)).map(drop)
    }

    /// Runs the statements as one transaction, and gives the rows of each.
    pub async fn query(&self, id: &str, batch: &[Query], repeat: Repeat) -> Result<Vec<Rows>> {
        let path = self.path(format_args!("d1/database/{id}/query"));
        let request = Request::json(Method::POST, path, &json!({ "batch": batch }));
        let outcomes: Vec<Outcome> = match repeat {
            Repeat::Safe => self.call(request.idempotent()).await?,
            Repeat::Never => self.call(request).await?,
        };
        Ok(outcomes.into_iter().map(|outcome| outcome.results.unwrap_or_default()).collect())
    }
}
