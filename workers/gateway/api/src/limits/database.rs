//! Holds a request to D1's allowance on every plan, whatever its resolvers do.
//!
//! The limits on root fields and mutations keep requests well short of this. It is for the field
//! that queries once for each row of a page, or that is selected again and again.

use std::{cell::Cell, rc::Rc};

use async_graphql::ServerError;
use async_trait::async_trait;
use mnemose_store::{Database, DatabaseError, Rows, Statement};

use super::DATABASE_QUERIES;
use crate::reply::without_location;

const SPENT: &str = "the request has used all of its database queries";

pub(crate) struct Meter {
    db: Rc<dyn Database>,
    queries: Cell<usize>,
}

impl Meter {
    /// Puts a meter in the place of `db`.
    pub fn fit(db: &mut Rc<dyn Database>) -> Rc<Self> {
        let meter = Rc::new(Self { db: db.clone(), queries: Cell::new(0) });
        *db = meter.clone();
        meter
    }

    /// Resolvers take a refused query for a fault of ours, but it is the client's to know about.
    pub fn explain(&self, errors: &mut Vec<ServerError>) {
        if let Err(limit) = DATABASE_QUERIES.check(self.queries.get()) {
            errors.retain(|error| error.source.is_none() || !error.message.contains(SPENT));
            errors.insert(0, without_location(limit));
        }
    }
}

#[async_trait(?Send)]
impl Database for Meter {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, DatabaseError> {
        if self.queries.replace(self.queries.get() + 1) >= DATABASE_QUERIES.max {
            return Err(DatabaseError::new(SPENT));
        }
        self.db.batch(statements).await
    }
}
