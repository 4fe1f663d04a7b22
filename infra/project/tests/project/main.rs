//! Reading copies of the example project, saved and broken in the ways that people do.
#![cfg(test)]

mod adoption;
mod errors;
mod limits;
mod operator;
mod published;
mod saving;

use std::{
    fs,
    path::{Path, PathBuf},
};

use mnemose_catalog::Catalog;
use tempfile::TempDir;

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A copy of the example project.
struct Shop(TempDir);

impl Shop {
    fn new() -> Self {
        let (shop, example) = (Self(TempDir::new().unwrap()), checkout().join("examples/shop"));
        for folder in ["origins", "targets", "operations", "policies"] {
            for file in fs::read_dir(example.join(folder)).unwrap().map(Result::unwrap) {
                // Without its first line, the comment for editors, a document starts on line 1.
                let text = fs::read_to_string(file.path()).unwrap();
                shop.write(
                    &format!("{folder}/{}", file.file_name().display()),
                    text.split_once('\n').unwrap().1,
                );
            }
        }
        shop
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn text(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content).unwrap();
        self
    }

    fn edit(&self, file: &str, from: &str, to: &str) -> &Self {
        assert!(self.text(file).contains(from), "{file} lacks {from}");
        self.write(file, self.text(file).replacen(from, to, 1))
    }

    fn rename(&self, from: &str, to: &str) -> &Self {
        fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        fs::rename(self.path(from), self.path(to)).unwrap();
        self
    }

    fn catalog(&self) -> Catalog {
        mnemose_project::read(self.0.path()).unwrap()
    }

    fn errors(&self) -> String {
        let problems = mnemose_project::read(self.0.path()).unwrap_err();
        let lines: Vec<_> = problems.iter().map(ToString::to_string).collect();
        lines.join("\n").replace(&format!("{}/", self.0.path().display()), "")
    }
}

const ORIGIN: &str = "origins/shop.yaml";
const TARGETS: &str = "targets/checkout.yaml";
const SCALE: &str = "operations/scale.yaml";
const POLICY: &str = "policies/scale-staging.yaml";

/// A target's document up to the value of `vars`, which is on line 5.
const VARS: &str = "apiVersion: mnemose/v1\nkind: Target\nname: extra\nenvironment: staging\nvars:";
