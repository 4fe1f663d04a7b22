//! What one request may ask of the gateway. `docs/api.md` lists these figures.
//!
//! async-graphql's parser and validator recurse, and several of its rules are quadratic or worse. So
//! the checks come in stages, each quick on whatever the one before lets through: the raw [`text`],
//! then the document's [`outline`](crate::outline), then the [`cost`] of the operation to be run.

pub(crate) mod cost;
pub(crate) mod database;
mod introspection;
pub(crate) mod text;

use async_graphql::{Error, Result};
use mnemose_store::MAX_PAGE;

use crate::error::Code;

/// The limit on a request's body, and on its query string.
pub const MAX_REQUEST_BYTES: usize = 256 * 1024;

pub(crate) const BODY_SIZE: Limit = Limit::new("body size", MAX_REQUEST_BYTES, "bytes");
pub(crate) const BATCH_SIZE: Limit =
    Limit::new("batch size", 1, "request, sent as an object and not an array");
pub(crate) const JSON_VALUES: Limit = Limit::new("JSON values", 20_000, "values");
/// A literal may hold a variable, and the two together must stay well within serde_json's 128 levels.
pub(crate) const NESTING: Limit = Limit::new("nesting", 32, "levels of brackets");

pub(crate) const QUERY_SIZE: Limit =
    Limit::new("query size", 32 * 1024, "bytes; send large values as variables");
pub(crate) const TOKENS: Limit = Limit::new("tokens", 4_000, "names, values and punctuation marks");
pub(crate) const NAME_LENGTH: Limit = Limit::new("name length", 128, "characters");
pub(crate) const DIRECTIVES: Limit = Limit::new("directives", 100, "in a document");

pub(crate) const DEFINITIONS: Limit = Limit::new("definitions", 100, "operations and fragments");
pub(crate) const DEPTH: Limit = Limit::new("depth", 24, "levels of fields and fragments");
pub(crate) const EXPANSION: Limit =
    Limit::new("fragment expansion", 2_000, "selections and values, with every fragment written out");
pub(crate) const ARGUMENT_SIZE: Limit =
    Limit::new("argument size", 1024 * 1024, "bytes, counting a value each time that it is used");
pub(crate) const ALIASES: Limit = Limit::new("aliases", 50, "in an operation");

pub(crate) const COST: Limit =
    Limit::new("cost", 10_000, "points; ask for fewer fields or a smaller `first`");
pub(crate) const ROOT_FIELDS: Limit = Limit::new("root fields", 20, "in a request");
pub(crate) const MUTATIONS: Limit = Limit::new("mutations", 5, "in a request");
pub(crate) const INTROSPECTION_DEPTH: Limit = Limit::new(
    "introspection depth",
    2,
    "levels of `fields`, `inputFields`, `interfaces` and `possibleTypes`",
);
pub(crate) const PAGE_SIZE: Limit = Limit::new("page size", MAX_PAGE as usize, "items");
/// What D1 allows one invocation on the free plan.
pub(crate) const DATABASE_QUERIES: Limit = Limit::new("database queries", 50, "in a request");

pub(crate) const ERRORS: Limit = Limit::new("errors", 20, "in a response; the rest are left out");
/// Messages quote the request, so they are cut to this many bytes.
pub(crate) const MAX_MESSAGE_BYTES: usize = 1_000;

pub(crate) struct Limit {
    name: &'static str,
    pub max: usize,
    unit: &'static str,
}

impl Limit {
    const fn new(name: &'static str, max: usize, unit: &'static str) -> Self {
        Self { name, max, unit }
    }

    pub fn check(&self, amount: usize) -> Result<()> {
        if amount > self.max { Err(self.exceeded()) } else { Ok(()) }
    }

    /// Adds `amount` to a running total, and checks that.
    pub fn spend(&self, total: &mut usize, amount: usize) -> Result<()> {
        *total = total.saturating_add(amount);
        self.check(*total)
    }

    pub fn exceeded(&self) -> Error {
        self.error(format!("the {} limit is {} {}", self.name, self.max, self.unit))
    }

    pub fn error(&self, message: String) -> Error {
        let mut error = Code::LimitExceeded.error(message);
        error.extensions.get_or_insert_default().set("limit", self.name);
        error
    }
}
