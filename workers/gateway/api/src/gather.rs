//! Sends the reads that a request makes side by side to the database as one batch.

use std::{cell::RefCell, future::poll_fn, mem, pin::pin, rc::Rc, task::Poll};

use async_trait::async_trait;
use futures::{StreamExt, channel::oneshot, stream::FuturesUnordered};
use mnemose_store::{Database, DatabaseError, Rows, Statement};

pub(crate) struct Gatherer {
    db: Rc<dyn Database>,
    waiting: RefCell<Vec<Read>>,
}

struct Read {
    statements: Vec<Statement>,
    reply: oneshot::Sender<Result<Vec<Rows>, DatabaseError>>,
}

impl Gatherer {
    /// Puts a gatherer in the place of `db`. Its reads are sent only within [`drive`](Self::drive).
    pub fn fit(db: &mut Rc<dyn Database>) -> Rc<Self> {
        let gatherer = Rc::new(Self { db: db.clone(), waiting: RefCell::default() });
        *db = gatherer.clone();
        gatherer
    }

    /// Runs `work`. Each time that it can go no further, sends all that it has asked to read.
    pub async fn drive<T>(&self, work: impl Future<Output = T>) -> T {
        let (mut work, mut round_trips) = (pin!(work), FuturesUnordered::new());
        poll_fn(|context| {
            loop {
                if let Poll::Ready(outcome) = work.as_mut().poll(context) {
                    return Poll::Ready(outcome);
                }
                let reads = self.waiting.take();
                if !reads.is_empty() {
                    round_trips.push(self.send(reads));
                }
                if round_trips.poll_next_unpin(context) != Poll::Ready(Some(())) {
                    return Poll::Pending;
                }
            }
        })
        .await
    }

    async fn send(&self, mut reads: Vec<Read>) {
        let counts: Vec<_> = reads.iter().map(|read| read.statements.len()).collect();
        let statements = reads.iter_mut().flat_map(|read| mem::take(&mut read.statements)).collect();
        let mut results = self.db.batch(statements).await.map(Vec::into_iter);
        for (read, count) in reads.into_iter().zip(counts) {
            let share = results.as_mut().map(|rest| rest.take(count).collect()).map_err(DatabaseError::new);
            // Its resolver is gone if a sibling has failed meanwhile.
            let _ = read.reply.send(share);
        }
    }
}

#[async_trait(?Send)]
impl Database for Gatherer {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, DatabaseError> {
        // A write is a transaction of its own, which no other may fail.
        if !only_read(&statements) {
            return self.db.batch(statements).await;
        }
        let (reply, rows) = oneshot::channel();
        self.waiting.borrow_mut().push(Read { statements, reply });
        rows.await.map_err(DatabaseError::new)?
    }
}

/// No statement of SQLite's that starts so can write, and each of ours is a single one.
pub(crate) fn only_read(statements: &[Statement]) -> bool {
    statements.iter().all(|statement| statement.sql.starts_with("SELECT"))
}
