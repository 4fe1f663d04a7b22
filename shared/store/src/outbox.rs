//! Wakes consumers for rows that are already committed.
//!
//! Each such row has a `due_at`, after which the sweep sends its message again. So a send that
//! fails here costs only time, and is not the caller's failure.

use jiff::SignedDuration;
use mnemose_domain::message::Message;
use serde_json::json;

use crate::{Level, Queue, Services};

/// How long a consumer gets to act on a first message.
pub(crate) const STALLED_AFTER: SignedDuration = SignedDuration::from_secs(15);

/// The most that Cloudflare takes in one send.
const MAX_SEND: usize = 100;

pub(crate) async fn send(services: &Services, queue: &dyn Queue, messages: &[Message]) {
    for messages in messages.chunks(MAX_SEND) {
        if let Err(error) = queue.send(messages.iter().map(|message| message.encode()).collect()).await {
            let details = json!({ "messages": messages.len(), "error": error.to_string() });
            services.runtime.log(Level::Warn, "queue.send_failed", details);
        }
    }
}
