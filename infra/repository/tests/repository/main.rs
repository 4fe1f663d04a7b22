//! Snapshots of real folders and repositories, and listings as ansible-inventory prints them.
#![cfg(test)]

mod digest;
mod listing;
mod refusals;

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
    path::PathBuf,
    process::Command,
};

use mnemose_repository::{Checkout, Error, Snapshot};
use tempfile::TempDir;

/// A folder named `work`, beside one for snapshots.
struct Work(TempDir);

impl Work {
    fn plain() -> Self {
        let work = Self(TempDir::new().unwrap());
        work.write("site.yml", "- hosts: all\n").write("roles/web/tasks/main.yml", "[]\n");
        work
    }

    fn in_git() -> Self {
        let work = Self::plain();
        work.git("init -q");
        work
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join("work").join(file)
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content).unwrap();
        self
    }

    fn script(&self, file: &str, content: &str) -> &Self {
        fs::set_permissions(self.write(file, content).path(file), Permissions::from_mode(0o755)).unwrap();
        self
    }

    fn link(&self, file: &str, target: &str) -> &Self {
        fs::remove_file(self.path(file)).ok();
        symlink(target, self.path(file)).unwrap();
        self
    }

    fn git(&self, arguments: &str) -> String {
        let output = Command::new("git")
            .current_dir(self.path(""))
            .envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")])
            .args(["-c", "user.name=Ana", "-c", "user.email=ana@example.com"])
            .args(arguments.split(' '))
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    fn commit(&self) -> &Self {
        self.git("add -A");
        self.git("commit -qm work");
        self
    }

    fn of_folder(&self, folder: &str) -> Result<Snapshot, Error> {
        Snapshot::of_folder(&self.path(folder), &self.0.path().join("scratch"))
    }

    fn of_head(&self, folder: &str) -> Result<Snapshot, Error> {
        Snapshot::of_commit(
            &self.path(".git"),
            &self.git("rev-parse HEAD"),
            folder,
            &self.0.path().join("scratch"),
        )
    }

    fn digest(&self) -> String {
        self.of_folder("").unwrap().digest().to_string()
    }
}

fn files(snapshot: &Snapshot) -> String {
    snapshot.files().map(|file| file.to_str().unwrap()).collect::<Vec<_>>().join(" ")
}
