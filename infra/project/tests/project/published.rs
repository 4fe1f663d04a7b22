//! What users are handed: the schemas, and the project that `init` lays out.

use mnemose_catalog::Kind;
use mnemose_project::{schema, starter};

use super::*;

#[test]
fn the_published_schemas_are_those_of_the_code() {
    for kind in Kind::ALL {
        let path = checkout().join("schemas/v1").join(schema::file_name(kind));
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::write(&path, schema::text(kind)).unwrap();
        }
        let is_current = fs::read_to_string(&path).unwrap() == schema::text(kind);
        assert!(is_current, "{} is out of date; run this test with UPDATE_SCHEMAS=1", path.display());
    }
}

#[test]
fn a_new_project_is_valid_and_needs_no_secret_and_grants_no_autonomy() {
    let root = Shop(TempDir::new().unwrap());
    let added = starter::lay_out(&root.path("new"), None).unwrap().added;
    let catalog = mnemose_project::read(&root.path("new")).unwrap();
    assert_eq!(catalog.resources().len(), 4);
    assert!(catalog.secret_uses().is_empty() && catalog.policies[0].autonomy.is_none());

    for file in added.iter().filter(|file| file.ends_with(".yaml")).map(|file| format!("new/{file}")) {
        let text = root.text(&file);
        let schema = text.lines().next().unwrap().strip_prefix("# yaml-language-server: $schema=").unwrap();
        assert!(root.path(&file).with_file_name(schema).is_file(), "{file}");
    }
}

#[test]
fn what_a_new_project_has_commented_out_is_valid_too() {
    let root = Shop(TempDir::new().unwrap());
    starter::lay_out(root.0.path(), None).unwrap();
    for (file, first) in [
        ("origins/local.yaml", "# headers"),
        ("policies/flags.yaml", "# autonomy"),
        ("notifications/chat.yaml", "# apiVersion"),
    ] {
        let text = root.text(file);
        let (before, commented) = text.split_at(text.find(first).unwrap());
        root.write(file, format!("{before}{}", commented.replace("# ", "")));
    }
    root.write(
        "origins/slack.yaml",
        "{ apiVersion: mnemose/v1, kind: Origin, name: slack, url: 'https://example.com' }",
    );
    let catalog = root.catalog();
    assert!(catalog.notifications.len() == 1 && catalog.policies[0].autonomy.is_some());
}

#[test]
fn an_existing_project_gets_only_the_schemas_that_it_lacks() {
    let shop = Shop::new();
    let before = shop.write("schemas/mnemose/v1/origin.json", "mine").catalog();
    assert_eq!(starter::lay_out(shop.0.path(), None).unwrap().added.len(), Kind::ALL.len() - 1);
    assert_eq!((shop.catalog(), shop.text("schemas/mnemose/v1/origin.json")), (before, "mine".into()));
    assert!(starter::lay_out(shop.0.path(), None).unwrap().added.is_empty());
}
