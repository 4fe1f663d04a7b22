//! What is left to back up after a destroy or a restore that was cut short.

use crate::account::Cloud;
use crate::account::Collection::{Bucket, Database};
use crate::operator::Operator;
use crate::refusal::{assert_says, refusal};

const DELETING_A_WORKER: &[&str] = &["DELETE", "workers/scripts"];
const EMPTYING_A_BUCKET: &[&str] = &["DELETE mnemose-reports-dev"];
const FILLING_A_BUCKET: &[&str] = &["PUT mnemose-reports-dev"];

#[tokio::test(start_paused = true)]
async fn a_destroy_that_has_not_reached_the_stores_can_be_backed_up_or_undone() {
    let operator = Operator::installed().await;
    operator.back_up().await.unwrap();
    let whole = operator.backups().next().unwrap().summary();
    operator.kill_after(DELETING_A_WORKER, async |operator| operator.destroy(false).await).await;

    let (backer, destroyer) = (operator.fork(), operator.fork());
    backer.back_up().await.unwrap();
    destroyer.destroy(true).await.unwrap();
    for backup in [backer.backups().next().unwrap(), destroyer.backups().next().unwrap()] {
        assert_eq!((backup.summary(), backup.label().is_partial), (whole.clone(), false));
    }

    operator.install().await.unwrap();
    operator.assert_settled_on(&operator.release).await;
    assert_eq!(operator.words(), ["precious"]);
}

#[tokio::test(start_paused = true)]
async fn a_destroy_that_has_reached_the_stores_backs_up_the_rest_as_partial() {
    let mut operator = Operator::installed().await;
    let keys = operator.keys();
    operator.kill_after(EMPTYING_A_BUCKET, async |operator| operator.destroy(false).await).await;
    assert_says(&refusal(&operator, async { operator.back_up().await.map(drop) }).await, &["incomplete"]);

    operator.destroy(true).await.unwrap();
    let backup = operator.backups().next().unwrap();
    assert_says(
        &refusal(&operator, operator.restore(backup.folder())).await,
        &["partial", "--allow-partial"],
    );

    operator.restore_options.allow_partial = true;
    operator.restore(backup.folder()).await.unwrap();
    assert_eq!((operator.words(), operator.keys()), (vec!["precious".to_owned()], keys));
}

#[tokio::test(start_paused = true)]
async fn a_restore_that_has_not_reached_the_stores_leaves_the_key_and_tokens() {
    let stranger = Operator::installed().await;
    let folder = stranger.back_up().await.unwrap();
    let mut operator = Operator::installed().await;
    operator.backup_passphrase = Some(stranger.passphrase.clone());
    let keys = operator.keys();
    operator.kill_after(&["queues"], async |operator| operator.restore(&folder).await).await;

    operator.back_up().await.unwrap();
    operator.install().await.unwrap();
    operator.assert_settled_on(&operator.release).await;
    assert_eq!(operator.keys(), keys);
    assert_eq!(
        operator.wire.cloud().column("mnemose-dev", "SELECT hash FROM tokens WHERE revoked_at"),
        [""; 0]
    );
}

#[tokio::test(start_paused = true)]
async fn a_restore_that_is_run_again_backs_up_what_was_written_since() {
    let start = Operator::installed().await;
    let folder = start.back_up().await.unwrap();
    start.kill_after(FILLING_A_BUCKET, async |operator| operator.restore(&folder).await).await;
    start.write_data("meanwhile");

    let mut operator = start.fork();
    operator.restore(&folder).await.unwrap();
    assert_eq!(operator.words(), ["precious"]);
    let backup = operator.backups().next().unwrap();
    assert!(backup.label().is_partial);

    operator.restore_options.allow_partial = true;
    operator.restore(backup.folder()).await.unwrap();
    assert_eq!(operator.words(), ["meanwhile", "precious"]);
}

#[tokio::test(start_paused = true)]
async fn a_killed_restore_is_known_by_its_database_when_the_state_is_lost() {
    let mut operator = Operator::installed().await;
    let folder = operator.back_up().await.unwrap();
    operator.kill_after(FILLING_A_BUCKET, async |operator| operator.restore(&folder).await).await;
    operator.wire.cloud().lose(Bucket, "mnemose-state-dev");
    operator.options.adopt = true;
    assert_says(&refusal(&operator, operator.install()).await, &["a restore of dev did not finish"]);

    operator.restore(&folder).await.unwrap();
    assert_eq!(operator.words(), ["precious"]);
}

#[tokio::test(start_paused = true)]
async fn a_store_that_a_killed_restore_made_anew_does_not_pass_for_the_lost_one() {
    let start = Operator::installed().await;
    let folder = start.back_up().await.unwrap();
    let vanished = start.fork();
    vanished.wire.cloud().lose(Database, "mnemose-dev");
    for operator in [vanished, start.facing(Cloud::shared(0))] {
        operator.kill_after(&["POST", "d1/database"], async |operator| operator.restore(&folder).await).await;
        assert_says(&refusal(&operator, operator.install()).await, &["did not finish"]);

        operator.restore(&folder).await.unwrap();
        assert_eq!(operator.words(), ["precious"]);
        assert!(operator.backups().all(|backup| backup.label().is_partial));
    }
}

#[tokio::test(start_paused = true)]
async fn the_backup_of_an_install_that_has_lost_a_store_is_partial() {
    let operator = Operator::installed().await;
    operator.wire.cloud().lose(Bucket, "mnemose-reports-dev");
    operator.destroy(true).await.unwrap();
    assert!(operator.backups().next().unwrap().label().is_partial);
}
