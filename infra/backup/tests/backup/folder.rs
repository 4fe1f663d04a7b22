use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use mnemose_backup::{Backup, BackupError};
use rusqlite::Connection;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::cloud::{Fate, label};
use crate::entries::with_keys;

async fn error_after(harm: impl Fn(&Path)) -> String {
    let (backup, _parent) = with_keys(&["a"]).back_up().await;
    harm(backup.folder());
    Backup::open(backup.folder()).unwrap_err().to_string()
}

fn replace(path: &Path, old: &str, new: &str) {
    let mut bytes = fs::read(path).unwrap();
    let start = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    bytes.splice(start..start + old.len(), new.bytes());
    fs::write(path, bytes).unwrap();
}

/// As if the file had been written wrongly in the first place, so that only its contents tell.
fn miswrite(folder: &Path, part: &str, sql: &str) {
    let (file, manifest) = (folder.join(format!("{part}.sqlite")), folder.join("manifest.json"));
    Connection::open(&file).unwrap().execute_batch(sql).unwrap();
    let bytes = fs::read(file).unwrap();
    let mut document: Value = serde_json::from_slice(&fs::read(&manifest).unwrap()).unwrap();
    document["backup"][part]["file"] =
        json!({ "bytes": bytes.len(), "sha256": hex::encode(Sha256::digest(bytes)) });
    document["sha256"] = json!(hex::encode(Sha256::digest(document["backup"].to_string())));
    fs::write(manifest, document.to_string()).unwrap();
}

#[tokio::test]
async fn the_folder_is_private_ignored_by_git_and_opens_offline() {
    let (backup, _parent) = with_keys(&["../a"]).back_up().await;
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let files = fs::read_dir(backup.folder()).unwrap().map(|entry| entry.unwrap());
    let mut files: Vec<_> =
        files.map(|file| format!("{} {:o}", file.file_name().display(), mode(&file.path()))).collect();
    files.sort();
    assert_eq!(files, [".gitignore 600", "database.sqlite 600", "entries.sqlite 600", "manifest.json 600"]);
    assert_eq!(mode(backup.folder()), 0o700);
    assert_eq!(fs::read_to_string(backup.folder().join(".gitignore")).unwrap(), "*\n");
    assert_eq!(*Backup::open(backup.folder()).unwrap().label(), label());
}

#[tokio::test]
async fn an_existing_folder_is_refused_and_left_alone() {
    let cloud = with_keys(&[]);
    let (backup, _parent) = cloud.back_up().await;
    assert!(matches!(cloud.back_up_into(backup.folder()).await, Err(BackupError::FolderExists(_))));
    Backup::open(backup.folder()).unwrap();
}

#[tokio::test]
async fn a_backup_under_way_is_not_taken_for_one() {
    let (cloud, parent) = (with_keys(&["a"]), tempfile::tempdir().unwrap());
    let folder = parent.path().join("new/backup");
    let watched = folder.clone();
    cloud.before_each_call(move |_, _, _| {
        assert!(matches!(Backup::open(&watched), Err(BackupError::Unfinished(_))));
        Fate::Answered
    });
    cloud.back_up_into(&folder).await.unwrap();
}

#[tokio::test]
async fn each_kind_of_damage_is_named() {
    type Harm = fn(&Path);
    let cases: [(Harm, &str); 11] = [
        (|at| fs::remove_dir_all(at).unwrap(), "No such file"),
        (|at| fs::remove_file(at.join("entries.sqlite")).unwrap(), "entries.sqlite is missing"),
        (|at| fs::write(at.join("database.sqlite"), "SQL").unwrap(), "database.sqlite is cut off after 3 of"),
        (|at| replace(&at.join("database.sqlite"), "needle", "noodle"), "database.sqlite has changed"),
        (|at| fs::write(at.join("manifest.json"), "{").unwrap(), "manifest.json cannot be read (EOF"),
        (|at| fs::write(at.join("manifest.json"), "[]").unwrap(), "manifest.json names no known format"),
        (|at| replace(&at.join("manifest.json"), "prod", "test"), "manifest.json has changed"),
        (|at| replace(&at.join("manifest.json"), "\"format\": 1", "\"format\": 2"), "has format 2"),
        (|at| miswrite(at, "database", "UPDATE t SET a = CAST(a AS BLOB)"), "contents of t do not match"),
        (
            |at| miswrite(at, "entries", "UPDATE entries SET bytes = x'00'"),
            "contents of kv/config do not match",
        ),
        (
            |at| miswrite(at, "entries", "DELETE FROM entries WHERE store = 'r2/reports'"),
            "r2/reports is missing",
        ),
    ];
    for (harm, cause) in cases {
        let error = error_after(harm).await;
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_copy_that_breaks_a_constraint_is_not_verified() {
    for (sql, cause) in [
        (
            "CREATE TABLE u (a CHECK (a > 0)); PRAGMA ignore_check_constraints = ON; INSERT INTO u VALUES (0)",
            "integrity",
        ),
        (
            "CREATE TABLE u (a REFERENCES gone); PRAGMA foreign_keys = OFF; INSERT INTO u VALUES (0)",
            "foreign key",
        ),
    ] {
        let error = error_after(|folder| miswrite(folder, "database", sql)).await;
        assert!(error.contains(cause), "{error}");
    }
}
