//! Queue messages that were given up.

use async_graphql::{Context, ID, Object, Result, SimpleObject};
use mnemose_store::dead_letters;

use super::{
    connection::{connection, paging},
    date_time::DateTime,
};
use crate::call::act;

#[derive(Default)]
pub(crate) struct DeadLetterQuery;

#[Object]
impl DeadLetterQuery {
    /// The queue messages that were given up, newest first. Those of no known tenant are the system tenant's.
    async fn dead_letters(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<DeadLetterConnection> {
        let paging = paging(first, after)?;
        act(context, async |services, by| dead_letters::list(&*services.db, by.tenant, &paging).await).await
    }
}

#[derive(Default)]
pub(crate) struct DeadLetterMutation;

#[Object]
impl DeadLetterMutation {
    /// Sends again the command or event that a dead letter names. A command still has to pass the gate.
    async fn replay_dead_letter(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The letter's `queue`.")] queue: String,
        #[graphql(desc = "The letter's `messageId`.")] message_id: String,
    ) -> Result<DeadLetter> {
        act(context, async |services, by| dead_letters::replay(services, by, &queue, &message_id).await).await
    }
}

/// A queue message that was given up. Its text may hold a secret, and is not kept.
#[derive(SimpleObject)]
struct DeadLetter {
    /// The queue that it was last taken from.
    queue: String,
    /// That queue's id for it.
    message_id: String,
    /// The command or event that it names; null if it is a producer's or cannot be read.
    subject_id: Option<ID>,
    /// Why it was given up.
    cause: String,
    /// When it was given up.
    recorded_at: DateTime,
    /// Whether what it names is still unfinished, and so can be sent again.
    replayable: bool,
}

connection!(DeadLetterConnection of DeadLetter);

impl From<dead_letters::DeadLetter> for DeadLetter {
    fn from(letter: dead_letters::DeadLetter) -> Self {
        Self {
            queue: letter.queue,
            message_id: letter.message_id,
            subject_id: letter.subject_id.map(Into::into),
            cause: letter.cause,
            recorded_at: DateTime(letter.recorded_at),
            replayable: letter.replayable,
        }
    }
}
