use jiff::Timestamp;
use mnemose_backup::{Backup, BackupError, replace_bucket, replace_namespace};
use mnemose_cloudflare::s3::Object;
use serde_json::{Value, json};

use crate::cloud::{Cloud, Fate};

const KEYS: [&str; 7] = ["../../escape", "/etc/passwd", "A", "a", "a/", "line\nbreak", "é 🧠%2F?#"];

fn put_value(cloud: &Cloud, key: &str, mut listed: Value) {
    listed["name"] = json!(key);
    cloud.values.borrow_mut().insert(key.into(), ([b"\xff\0", key.as_bytes()].concat(), listed));
}

pub fn with_keys(keys: &[&str]) -> Cloud {
    let cloud = Cloud::with("CREATE TABLE t (a); INSERT INTO t VALUES ('needle')");
    for key in keys {
        put_value(&cloud, key, json!({}));
        let headers =
            [("content-type".into(), "text/plain".into()), ("x-amz-meta-of".into(), key.to_string())];
        cloud
            .objects
            .borrow_mut()
            .insert(key.to_string(), Object { bytes: key.as_bytes().into(), headers: headers.into() });
    }
    cloud
}

fn keys(cloud: &Cloud) -> Vec<String> {
    cloud.values.borrow().keys().cloned().collect()
}

async fn restore_values(cloud: &Cloud, backup: &Backup) -> Result<(), BackupError> {
    replace_namespace(&cloud.account(), "n", backup, "config", &|_| true, &|_| false).await
}

#[tokio::test]
async fn values_and_objects_come_back_with_their_attributes_and_replace_all_others() {
    let source = with_keys(&KEYS);
    let metadata = json!({ "ratio": 0.1 + 0.2, "list": [null, "é"] });
    put_value(&source, "a", json!({ "metadata": metadata, "expiration": 32_000_000_000_i64 }));
    source.objects.borrow_mut().insert("empty".into(), Object::default());
    let (backup, _parent) = source.back_up().await;
    assert_eq!(backup.summary(), "1 row, 7 keys, 8 objects");

    let target = with_keys(&["0", "1", "2", "3", "a", "z"]);
    restore_values(&target, &backup).await.unwrap();
    replace_bucket(&target, "b", &backup, "reports").await.unwrap();
    assert_eq!(target.values, source.values);
    assert_eq!(target.objects, source.objects);
}

#[tokio::test]
async fn the_caller_picks_the_keys_that_are_restored_and_those_that_stay() {
    let (backup, _parent) = with_keys(&["config", "seed", "session"]).back_up().await;
    let target = with_keys(&["other", "session"]);
    put_value(&target, "seed", json!({ "metadata": "live" }));
    replace_namespace(&target.account(), "n", &backup, "config", &|key| key == "config", &|key| {
        key == "seed"
    })
    .await
    .unwrap();
    assert_eq!(keys(&target), ["config", "seed"]);
    assert_eq!(target.values.borrow()["seed"].1["metadata"], "live");
}

#[tokio::test]
async fn a_key_that_has_expired_or_is_about_to_is_not_restored() {
    let source = with_keys(&["lasting"]);
    put_value(&source, "expired", json!({ "expiration": 1 }));
    put_value(&source, "expiring", json!({ "expiration": Timestamp::now().as_second() + 59 }));
    let target = with_keys(&["expired"]);
    restore_values(&target, &source.back_up().await.0).await.unwrap();
    assert_eq!(keys(&target), ["lasting"]);
}

#[tokio::test]
async fn what_vanishes_between_list_and_get_is_left_out() {
    let source = with_keys(&["a", "b"]);
    source.before_each_call(|state, _, call| {
        match call {
            "/b/a" => drop(state.objects.borrow_mut().remove("a")),
            _ if call.contains("values/b") => drop(state.values.borrow_mut().remove("b")),
            _ => {}
        }
        Fate::Answered
    });
    assert_eq!(source.back_up().await.0.summary(), "1 row, 1 key, 1 object");
}

#[tokio::test(start_paused = true)]
async fn a_partial_bulk_write_is_completed_or_reported() {
    let (backup, _parent) = with_keys(&["a", "b"]).back_up().await;
    let target = with_keys(&["stray"]);
    target.bulk_failures.set(100);
    let error = restore_values(&target, &backup).await.unwrap_err();
    assert!(matches!(error, BackupError::KeysRefused { count: 1, example, .. } if example == "a"));
    assert_eq!(keys(&target), ["b", "stray"]);

    target.bulk_failures.set(2);
    restore_values(&target, &backup).await.unwrap();
    assert_eq!(keys(&target), ["a", "b"]);
}
