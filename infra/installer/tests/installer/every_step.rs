//! Spoils each call of a command in turn, in each way that it can be spoiled.

use std::collections::{BTreeSet, HashSet};
use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use mnemose_installer::Result;

use crate::account::{Call, Channel, Cloud, Collection, Fault};
use crate::operator::Operator;

/// Writes are always spoiled in every way. Reads are most of the calls, and so most of the time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reads {
    FailEveryWay,
    /// Little is lost, since a kill or an outage at a read leaves what one at the next write does.
    FailOnce,
}

/// After any one fault, `command` must succeed at once or when it is next run, leave the account as an
/// undisturbed run does, and pass `check`.
pub async fn fail_at_every_step(
    start: &Operator,
    reads: Reads,
    command: impl AsyncFn(&Operator) -> Result<()>,
    check: impl AsyncFn(&Operator),
) {
    let clean = start.fork();
    let (outcome, calls) = clean.wire.watch(None, command(&clean)).await;
    outcome.unwrap().unwrap();
    check(&clean).await;
    let wanted = clean.wire.cloud().outline();
    assert_eq!(Cloud::shared(1).outline().difference(&wanted).next(), None, "another's resource was touched");

    let mut trials = 0;
    let mut followed_up = HashSet::new();
    let mut failures = Vec::new();
    for (number, call) in calls.iter().enumerate() {
        for fault in faults_of(call, reads) {
            let trial = async {
                let operator = start.fork();
                let (outcome, made) = operator.wire.watch(Some((number, fault)), command(&operator)).await;
                assert_eq!(made[number], *call, "the run took another course before its fault");
                assert_never_exposed(&operator.wire.cloud());
                let is_done = matches!(outcome, Some(Ok(())));
                assert!(is_done || !must_be_absorbed(call, fault), "it was not retried: {outcome:?}");
                if !followed_up.insert((is_done, operator.traces())) {
                    return;
                }
                if !is_done {
                    command(&operator).await.expect("the second run");
                }
                assert_same(&operator.wire.cloud().outline(), &wanted);
                check(&operator).await;
            };
            trials += 1;
            if AssertUnwindSafe(trial).catch_unwind().await.is_err() {
                failures.push(format!("{fault:?} at call {number}, {}", call.label));
            }
        }
    }
    println!(
        "{} calls, spoiled in {trials} ways, with {} different aftermaths",
        calls.len(),
        followed_up.len()
    );
    assert!(failures.is_empty(), "{failures:#?}");
}

/// A read has no effect, so for a read it is all one whether the fault comes before or after.
fn faults_of(call: &Call, reads: Reads) -> Vec<Fault> {
    let mut faults = vec![Fault::Refuse];
    if call.is_write || reads == Reads::FailEveryWay {
        faults.extend([Fault::KillBefore, Fault::Outage]);
        faults.extend((call.channel == Channel::Rest).then_some(Fault::Fail));
    }
    if call.is_write {
        faults.extend([Fault::LoseReply, Fault::KillAfter]);
        faults.extend((call.channel == Channel::State).then_some(Fault::Resend));
    }
    faults
}

fn must_be_absorbed(call: &Call, fault: Fault) -> bool {
    fault == Fault::Resend
        || (call.channel == Channel::Rest && matches!(fault, Fault::Fail | Fault::LoseReply))
}

/// These hold wherever a run stops.
fn assert_never_exposed(cloud: &Cloud) {
    let is_served = cloud.named(Collection::Route, "console-dev.example.com/*").is_some();
    let is_guarded = cloud.named(Collection::Application, "console-dev.example.com").is_some();
    assert!(is_guarded || !is_served, "the console is served without Access");
    for (name, worker) in &cloud.workers {
        assert!(
            !worker.preview_urls && (!worker.workers_dev || name == "mnemose-gateway-dev"),
            "{name} is public"
        );
    }
}

pub fn assert_same(found: &BTreeSet<String>, wanted: &BTreeSet<String>) {
    let (extra, missing): (Vec<_>, Vec<_>) =
        (found.difference(wanted).collect(), wanted.difference(found).collect());
    assert!(extra.is_empty() && missing.is_empty(), "extra: {extra:#?}\nmissing: {missing:#?}");
}
