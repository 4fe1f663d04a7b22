//! Releases made of the real configs and migrations, around code that only the fake edge reads.

use std::fs;
use std::path::Path;

use mnemose_installer::release::Release;
use serde_json::json;
use tempfile::TempDir;

/// Code that answers no request.
pub const BROKEN: &str = "throw";
pub const NEW_MIGRATION: &str = "9999_notes.sql";

pub struct Releases {
    pub first: Release,
    /// Has other code, and [`NEW_MIGRATION`].
    pub second: Release,
    pub broken: Release,
    _folder: TempDir,
}

impl Releases {
    pub fn build() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let release = |version: &str, code: &str, migration: Option<&str>| {
            let root = folder.path().join(version);
            let write = |path: &Path, text: &str| {
                fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
                fs::write(root.join(path), text).unwrap();
            };
            let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
            let copy = |path: &Path| write(path, &fs::read_to_string(checkout.join(path)).unwrap());
            for file in fs::read_dir(checkout.join("migrations")).unwrap() {
                copy(&Path::new("migrations").join(file.unwrap().file_name()));
            }
            for role in ["gateway", "agent", "command-runner"] {
                copy(format!("wrangler/{role}.json").as_ref());
                write(format!("workers/{role}/build/index.js").as_ref(), code);
            }
            write("console/build/index.html".as_ref(), "console");
            write("release.json".as_ref(), &json!({ "format": 1, "version": version }).to_string());
            migration.into_iter().for_each(|sql| write(&Path::new("migrations").join(NEW_MIGRATION), sql));
            Release::load(&root).unwrap()
        };
        Self {
            first: release("1.0.0", "first", None),
            second: release("2.0.0", "second", Some("CREATE TABLE notes (text TEXT NOT NULL) STRICT;")),
            broken: release("3.0.0", BROKEN, None),
            _folder: folder,
        }
    }
}
