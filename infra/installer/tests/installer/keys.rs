//! A restore never parts data from its key, and never changes the install's passphrase unasked.

use std::path::PathBuf;

use mnemose_installer::state::Passphrase;

use crate::account::Cloud;
use crate::account::Collection::Bucket;
use crate::operator::Operator;
use crate::refusal::{assert_says, refusal};

const STATE: &str = "mnemose-state-dev";

/// An install, its backup, and another install with a key and a passphrase of its own.
async fn two_installs() -> (Operator, PathBuf, Operator) {
    let (source, target) = (Operator::installed().await, Operator::installed().await);
    let folder = source.back_up().await.unwrap();
    (source, folder, target)
}

#[tokio::test(start_paused = true)]
async fn a_backup_under_another_passphrase_is_restored_and_that_can_be_undone() {
    let (source, folder, mut target) = two_installs().await;
    let keys = target.keys();
    assert_says(
        &refusal(&target, target.restore(&folder)).await,
        &["the backup's key", "MNEMOSE_BACKUP_PASSPHRASE"],
    );

    target.backup_passphrase = Some(source.passphrase.clone());
    target.restore(&folder).await.unwrap();
    target.assert_settled_on(&target.release).await;
    assert_eq!(target.keys(), source.keys());

    target.backup_passphrase = None;
    target.restore(target.backups().next().unwrap().folder()).await.unwrap();
    assert_eq!(target.keys(), keys);
}

#[tokio::test(start_paused = true)]
async fn the_backups_passphrase_in_place_of_the_installs_is_refused_even_with_adopt() {
    let (source, folder, mut target) = two_installs().await;
    target.passphrase = source.passphrase.clone();
    target.options.adopt = true;
    assert_says(
        &refusal(&target, target.restore(&folder)).await,
        &["MNEMOSE_BACKUP_PASSPHRASE to the backup's"],
    );
}

#[tokio::test(start_paused = true)]
async fn a_key_that_cannot_be_backed_up_is_replaced_only_on_purpose() {
    let (source, folder, mut start) = two_installs().await;
    start.backup_passphrase = Some(source.passphrase.clone());
    start.options.adopt = true;
    let (stateless, mut locked_out) = (start.fork(), start.fork());
    stateless.wire.cloud().lose(Bucket, STATE);
    locked_out.passphrase = Passphrase::generate().unwrap();

    for target in [stateless, locked_out] {
        assert_says(&refusal(&target, target.restore(&folder)).await, &["install --adopt", "--discard-key"]);
        let mut hasty = target.fork();
        hasty.restore_options.discard_key = true;
        hasty.restore(&folder).await.unwrap();
        assert_eq!(hasty.keys(), source.keys());

        target.install().await.unwrap();
        target.restore(&folder).await.unwrap();
        assert_eq!(target.keys(), source.keys());
        assert!(target.backups().next().unwrap().label().sealed_key.is_some());
    }
}

#[tokio::test(start_paused = true)]
async fn with_the_state_lost_a_backup_of_the_same_key_lends_it_to_the_safety_backup() {
    let mut operator = Operator::installed().await;
    let folder = operator.back_up().await.unwrap();
    operator.wire.cloud().lose(Bucket, STATE);
    operator.options.adopt = true;
    operator.restore(&folder).await.unwrap();
    let sealed: Vec<_> = operator.backups().map(|backup| backup.label().sealed_key.is_some()).collect();
    assert_eq!(sealed, [true, true]);
}

#[tokio::test(start_paused = true)]
async fn a_backup_without_its_key_goes_only_where_that_key_is() {
    // An upgrade that also adopts takes its backup before it has recovered the key.
    let mut source = Operator::installed().await;
    source.wire.cloud().lose(Bucket, STATE);
    source.options.adopt = true;
    source.release = source.releases.second.clone();
    source.install().await.unwrap();
    let (backup, keys) = (source.backups().next().unwrap(), source.keys());
    assert_eq!(backup.label().sealed_key, None);

    let mut other = Operator::installed().await;
    other.release = source.release.clone();
    for target in [other, source.facing(Cloud::shared(0))] {
        let id = backup.label().key_id.as_deref().unwrap();
        assert_says(&refusal(&target, target.restore(backup.folder())).await, &["needs the install key", id]);
    }

    let stateless = source.fork();
    stateless.wire.cloud().lose(Bucket, STATE);
    for target in [source.fork(), stateless] {
        target.restore(backup.folder()).await.unwrap();
        target.assert_settled_on(&target.release).await;
        assert_eq!(target.keys(), keys);
    }
}
