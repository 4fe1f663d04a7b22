//! Waits for a command to move on, within D1's 50 queries a request.

use jiff::SignedDuration;
use mnemose_domain::lifecycle::State;
use mnemose_store::commands::{self, Record};

use super::Toolbox;
use crate::admission::conceal;

/// Clients give up on a call after a minute. At this length, a wait makes 28 queries.
pub(super) const MAX_SECONDS: u8 = 45;
const FIRST_PAUSE: SignedDuration = SignedDuration::from_millis(100);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_secs(2);

/// Gives the command once it is final or `is_enough`, or as it was last seen. It never fails, since
/// the caller of a request that is on record must learn its id.
pub(super) async fn until(
    tools: &Toolbox<'_>,
    mut record: Record,
    seconds: u8,
    is_enough: impl Fn(&Record) -> bool,
) -> Record {
    let Toolbox { services, by } = tools;
    let deadline = services.runtime.now() + SignedDuration::from_secs(seconds.into());
    let mut pause = FIRST_PAUSE;
    loop {
        let left = deadline.duration_since(services.runtime.now());
        if record.command.progress.state.is_final() || is_enough(&record) || left < FIRST_PAUSE {
            return record;
        }
        services.runtime.pause(pause.min(left)).await;
        pause = LONGEST_PAUSE.min(pause * 3 / 2);
        match commands::find(&*services.db, by, record.command.id).await {
            Ok(latest) => record = latest,
            Err(error) => {
                conceal(services, error);
                return record;
            }
        }
    }
}

pub(super) fn lacks_executor(tools: &Toolbox, record: &Record) -> bool {
    let now = tools.services.runtime.now();
    matches!(record.command.progress.state, State::Requested | State::Approved)
        && record.execution.as_ref().is_some_and(|execution| !execution.has_executor_online(now))
}
