//! The extensions' settings, as people write them.

use std::collections::BTreeMap;

use mnemose_installer::settings::{ConfigFile, Sources};
use mnemose_providers::Setting;

use crate::refusal::assert_says;

const KNOWN: [Setting; 3] =
    [Setting::Switch("enableAwsExtension"), Setting::List("awsPolicies"), Setting::Text("keyDays")];
const PLAIN: &str = "enableAwsExtension: true\nawsPolicies:\n  - a\n  - b\nkeyDays: 7\n";

fn read(file: impl AsRef<[u8]>, assignments: &[&str]) -> Result<BTreeMap<String, String>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("mnemose.dev.yaml"), file).unwrap();
    assert!(mnemose_project::load(folder.path()).is_ok(), "a project takes the file for its own");
    let assignments = assignments.iter().map(ToString::to_string).collect();
    let sources = Sources { file: ConfigFile::In(folder.path().into()), assignments };
    sources.read(&"dev".parse().unwrap(), &KNOWN).map_err(|problems| {
        problems.iter().map(|problem| format!("{}: {}\n", problem.cause, problem.remedy)).collect()
    })
}

fn settings(switch: &str, policies: &str) -> BTreeMap<String, String> {
    mnemose_providers::fields([("enableAwsExtension", &switch), ("awsPolicies", &policies), ("keyDays", &7)])
}

#[test]
fn each_shape_and_encoding_gives_the_same_settings() {
    let pulumi = "encryptionsalt: v1:x\nconfig:\n  mnemose:enableAwsExtension: \"True\"\n  mnemose:awsPolicies: a, b\n  keyDays: '7'\n";
    let windows = format!("\u{feff}{}", PLAIN.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [PLAIN.as_bytes(), pulumi.as_bytes(), windows.as_bytes(), &utf16] {
        assert_eq!(read(file, &[]), Ok(settings("true", "a,b")));
    }
    assert_eq!(read("# nothing yet\n", &[]), Ok(BTreeMap::new()));
}

#[test]
fn the_command_line_wins() {
    assert_eq!(read(PLAIN, &["mnemose:enableAwsExtension=false", "awsPolicies="]), Ok(settings("false", "")));
}

#[test]
fn a_mistake_is_named_with_its_place() {
    let files: [(&str, &[&str]); 8] = [
        ("enableAwsExtention: true", &["dev.yaml:1:1", "did you mean enableAwsExtension?"]),
        ("enableAws: true", &["did you mean enableAwsExtension?"]),
        ("enableAwsExtension: yes", &["neither true nor false"]),
        ("keyDays: 1\nconfig:\n  mnemose:keyDays: 2", &[":3:3", "set twice"]),
        ("keyDays: [1]", &["is a list"]),
        ("keyDays: 0x10", &["another way"]),
        ("config:\n\tkeyDays: 1", &["this is a tab"]),
        ("keyDays=1", &["`name: value`"]),
    ];
    for (file, expected) in files {
        assert_says(&read(file, &[]).unwrap_err(), expected);
    }
    assert_says(&read("", &["keyDays", "zone=1"]).unwrap_err(), &["a name and a value", "the settings are"]);
}
