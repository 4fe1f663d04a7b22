//! Fails a run at each of its calls in turn.

use std::fmt::Debug;

use mnemose_providers::{Goal, Provider};

use crate::installation::{Fault, Installation};

/// Wherever a run toward `goal` fails, one more toward `then` must leave the cloud as if it had not.
///
/// `start` puts the cloud back to where the run begins. `outline` is all that the cloud then holds, less
/// what differs from run to run.
pub async fn converges<Outline: Debug + PartialEq>(
    provider: &dyn Provider,
    (goal, then): (Goal, Goal),
    start: impl AsyncFn() -> Installation,
    outline: impl AsyncFn(&Installation) -> Outline,
) {
    let installation = start().await;
    installation.calls.set(0);
    assert_ne!(installation.reach(provider, goal).await.unwrap(), [], "the run has nothing to do");
    let calls = installation.calls.get();
    installation.reach(provider, then).await.unwrap();
    let expected = outline(&installation).await;

    for (call, fault) in (0..calls).flat_map(|call| [(call, Fault::Killed), (call, Fault::ReplyLost)]) {
        let installation = start().await;
        installation.calls.set(0);
        installation.fault.set(Some((call, fault)));
        let outcome = installation.reach(provider, goal).await;
        installation.fault.set(None);
        match outcome {
            Ok(_) => assert_eq!(
                installation.plan(provider, goal).await,
                Ok(vec![]),
                "{fault:?} at {call} was missed"
            ),
            Err(failure) => assert!(!failure.remedy.is_empty(), "{failure}"),
        }
        let second = installation.reach(provider, then).await;
        assert!(second.is_ok(), "after {fault:?} at {call}: {second:?}");
        assert_eq!(installation.plan(provider, then).await, Ok(vec![]), "after {fault:?} at {call}");
        assert_eq!(outline(&installation).await, expected, "after {fault:?} at {call}");
    }
}
