//! Whatever call fails, and however, running the command again finishes its work.

use mnemose_domain::system::VERSION_KEY;
use mnemose_installer::settings::Requested;
use mnemose_installer::{Backup, Error, Result};

use crate::account::{Call, Channel, Cloud, Collection, Fault};
use crate::every_step::{Reads, assert_same, fail_at_every_step};
use crate::operator::Operator;
use crate::releases::NEW_MIGRATION;

async fn is_settled(operator: &Operator) {
    operator.assert_settled_on(&operator.release).await;
}

/// The numbers of the picked writes among the calls that a command makes.
async fn writes_of(
    start: &Operator,
    command: impl AsyncFn(&Operator) -> Result<()>,
    is_picked: fn(&Call) -> bool,
) -> Vec<usize> {
    let operator = start.fork();
    let (_, calls) = operator.wire.watch(None, command(&operator)).await;
    let numbers: Vec<_> =
        (0..calls.len()).filter(|&number| calls[number].is_write && is_picked(&calls[number])).collect();
    assert!(!numbers.is_empty());
    numbers
}

fn migrations_in(backup: &Backup) -> Vec<String> {
    backup.database().unwrap().unwrap().applied_migrations().unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_first_install_converges() {
    fail_at_every_step(&Operator::new(Cloud::shared(1)), Reads::FailEveryWay, Operator::install, is_settled)
        .await;
}

#[tokio::test(start_paused = true)]
async fn an_install_that_was_killed_can_be_destroyed() {
    let start = Operator::new(Cloud::shared(1));
    for number in writes_of(&start, Operator::install, |_| true).await {
        let operator = start.fork();
        assert!(operator.wire.watch(Some((number, Fault::KillAfter)), operator.install()).await.0.is_none());
        operator.destroy(false).await.unwrap();
        assert_same(&operator.wire.cloud().outline(), &start.wire.cloud().outline());
    }
}

#[tokio::test(start_paused = true)]
async fn a_rollback_that_was_killed_goes_on_to_the_same_release() {
    let mut start = Operator::installed().await;
    start.release = start.releases.second.clone();
    start.install().await.unwrap();
    for number in writes_of(&start, Operator::roll_back, |call| call.channel == Channel::Rest).await {
        let operator = start.fork();
        assert!(
            operator.wire.watch(Some((number, Fault::KillAfter)), operator.roll_back()).await.0.is_none()
        );
        operator.roll_back().await.unwrap();
        let cloud = operator.wire.cloud();
        assert!(cloud.workers.values().all(|worker| worker.serving().code != "second"));
        assert_eq!(cloud.values["mnemose-config-dev"][VERSION_KEY], b"1.0.0");
    }
}

#[tokio::test(start_paused = true)]
async fn destroy_leaves_nothing_behind_and_never_loses_its_backup() {
    let start = Operator::installed().await;
    let (strangers, whole) =
        (Cloud::shared(1).outline(), Backup::open(&start.back_up().await.unwrap()).unwrap());
    let check = async |operator: &Operator| {
        assert_same(&operator.wire.cloud().outline(), &strangers);
        assert!(!operator.backups().next().unwrap().label().is_partial);
        for backup in operator.backups().filter(|backup| !backup.label().is_partial) {
            assert_eq!(backup.summary(), whole.summary());
        }
    };
    fail_at_every_step(&start, Reads::FailEveryWay, async |operator| operator.destroy(true).await, check)
        .await;
}

#[tokio::test(start_paused = true)]
async fn an_upgrade_converges_and_never_migrates_without_a_backup() {
    let mut start = Operator::installed().await;
    start.release = start.releases.second.clone();
    let check = async |operator: &Operator| {
        is_settled(operator).await;
        assert_eq!((operator.keys(), operator.words()), (start.keys(), start.words()));
        let applied =
            operator.wire.cloud().column("mnemose-dev", "SELECT name FROM d1_migrations ORDER BY id");
        assert_eq!(applied.last().unwrap(), NEW_MIGRATION);
        assert_eq!(migrations_in(&operator.backups().next().unwrap()), start.releases.first.migrations);
    };
    fail_at_every_step(&start, Reads::FailOnce, Operator::install, check).await;
}

#[tokio::test(start_paused = true)]
async fn a_broken_release_ends_up_rolled_back() {
    let mut start = Operator::installed().await;
    start.release = start.releases.broken.clone();
    // The command always fails. It has done its work once it has gone back and let go of the lock.
    let install = async |operator: &Operator| {
        let error = operator.install().await.expect_err("it is broken");
        let went_back = matches!(&error, Error::RolledBack { failure, version }
            if version == "1.0.0" && matches!(**failure, Error::Unverified(_)));
        let is_done =
            went_back && operator.wire.cloud().outline().contains("mnemose-state-dev says lock = false");
        if is_done { Ok(()) } else { Err(error) }
    };
    let check = async |operator: &Operator| operator.assert_settled_on(&operator.releases.first).await;
    fail_at_every_step(&start, Reads::FailOnce, install, check).await;
}

#[tokio::test(start_paused = true)]
async fn adopting_after_the_state_is_lost_keeps_the_key_and_replaces_the_root_token() {
    let mut start = Operator::installed().await;
    start.wire.cloud().lose(Collection::Bucket, "mnemose-state-dev");
    start.options.adopt = true;
    let active = |operator: &Operator| {
        operator.wire.cloud().column("mnemose-dev", "SELECT hash FROM tokens WHERE revoked_at IS NULL")
    };
    let check = async |operator: &Operator| {
        is_settled(operator).await;
        assert_eq!((operator.keys(), operator.words()), (start.keys(), start.words()));
        assert!(active(operator).iter().all(|hash| !active(&start).contains(hash)));
    };
    fail_at_every_step(&start, Reads::FailOnce, Operator::install, check).await;
}

#[tokio::test(start_paused = true)]
async fn leaving_a_zone_leaves_nothing_in_it() {
    let mut start = Operator::installed().await;
    start.requested = Requested { no_zone: true, ..Requested::default() };
    let check = async |operator: &Operator| {
        is_settled(operator).await;
        for collection in [Collection::Record, Collection::Route, Collection::Application, Collection::Policy]
        {
            assert_eq!(operator.wire.cloud().all(collection).count(), 1, "{collection:?}");
        }
    };
    fail_at_every_step(&start, Reads::FailOnce, Operator::install, check).await;
}

#[tokio::test(start_paused = true)]
async fn a_restore_converges_and_first_backs_up_what_it_replaces() {
    let start = Operator::installed().await;
    let folder = start.back_up().await.unwrap();
    start.write_data("regretted");
    let replaced = Backup::open(&start.back_up().await.unwrap()).unwrap();
    let check = async |operator: &Operator| {
        is_settled(operator).await;
        assert_eq!((operator.keys(), operator.words()), (start.keys(), vec!["precious".to_owned()]));
        assert_eq!(operator.backups().next().unwrap().summary(), replaced.summary());
        let cloud = operator.wire.cloud();
        assert_eq!(cloud.column("mnemose-dev", "SELECT frozen || '' FROM tenants"), ["1"]);
        assert!(cloud.objects["mnemose-reports-dev"].keys().eq(["precious"]));
        let config = &cloud.values["mnemose-config-dev"];
        assert!(config.contains_key("precious") && !config.contains_key("regretted"));
    };
    fail_at_every_step(&start, Reads::FailOnce, async |operator| operator.restore(&folder).await, check)
        .await;
}
