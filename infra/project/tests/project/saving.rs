//! YAML as people save it.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::*;

fn vars(yaml: &str) -> Value {
    let catalog = Shop::new().write("targets/extra.yaml", format!("{VARS}{yaml}")).catalog();
    json!(catalog.target("extra").unwrap().vars)
}

#[test]
fn line_ends_marks_and_empty_documents_change_nothing() {
    let (clean, text) = (Shop::new().catalog(), Shop::new().text(TARGETS));
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let forms: [Vec<u8>; 10] = [
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.replace('\n', " \t\n").into(),
        text.trim_end().into(),
        format!("\u{feff}{text}").into(),
        format!("---\n# nothing\n---\n{text}---\n...\n").into(),
        format!("%YAML 1.2\n---\n{text}").into(),
        text.replace("---\n", "...\n\u{feff}---\n").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for (index, form) in forms.iter().enumerate() {
        assert_eq!(Shop::new().write(TARGETS, form).catalog(), clean, "form {index}");
    }
}

#[test]
fn positions_are_the_same_with_a_mark_and_crlf() {
    let shop = Shop::new();
    let errors = shop.edit(ORIGIN, "v1", "v9").edit(TARGETS, "production", "[é, ü]").errors();
    for file in [ORIGIN, TARGETS] {
        shop.write(file, format!("\u{feff}{}", shop.text(file).replace('\n', "\r\n")));
    }
    assert_eq!(shop.errors(), errors);
}

#[test]
fn another_encoding_is_refused_at_its_first_letter() {
    let errors = Shop::new().write("origins/old.yaml", b"apiVersion: mnemose/v1\r\n# caf\xe9\n").errors();
    assert_eq!(errors, "origins/old.yaml:2:6: this is not UTF-8 text; save the file as UTF-8");
}

#[test]
fn files_may_be_named_nested_and_linked_freely() {
    let shop = Shop::new();
    let digest = shop.catalog().digest();
    shop.rename(SCALE, "operations/a/b c/it's.YML")
        .rename(POLICY, "policies/p.yml")
        .rename(ORIGIN, "kept/o.yaml");
    symlink("../kept/o.yaml", shop.path(ORIGIN)).unwrap();
    assert_eq!(shop.catalog().digest(), digest);
}

#[test]
fn the_users_other_files_are_left_alone() {
    let shop = Shop::new();
    let clean = shop.catalog();
    for file in
        ["compose.yaml", "playbooks/site.yml", "target/x.yaml", "origins/README.md", "origins/._shop.yaml"]
    {
        shop.write(file, "{{ not: [yaml mnemose/v1");
    }
    shop.write("deploy.yaml", "apiVersion: apps/v1\nkind: Policy\n").write("policies/empty.yaml", "");
    symlink("someone@example.com.1234", shop.path("origins/.#shop.yaml")).unwrap();
    assert_eq!(shop.catalog(), clean);
}

#[test]
fn a_link_that_leads_nowhere_is_an_error() {
    let shop = Shop::new();
    symlink("gone.yaml", shop.path("policies/strict.yaml")).unwrap();
    symlink(".", shop.path("targets/again")).unwrap();
    let errors = shop.errors();
    assert!(errors.starts_with("policies/strict.yaml: cannot read it: No such file"), "{errors}");
    assert!(errors.ends_with("targets/again: cannot read it: its links form a loop"), "{errors}");
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_over_later() {
    let found = vars(
        "\n  a: &a { x: 1, y: 1 }\n  b: &b { y: 2, z: 2 }\n  c: { x: 3, <<: [*a, *b] }\n  d: *a\n  e: { '<<': 1 }",
    );
    assert_eq!(found["c"], json!({ "x": 3, "y": 1, "z": 2 }));
    assert_eq!((&found["d"], &found["e"]), (&found["a"], &json!({ "<<": 1 })));
}

#[test]
fn scalars_are_read_as_yaml_1_2_says() {
    assert_eq!(
        vars(
            "\n  all: [no, on, 22:00, 2024-01-02, 1.4.0, nan, 1_000, '1.10', !!str 007, -3, 0.5, True, ~]\n  404: x"
        ),
        json!({
            "all": ["no", "on", "22:00", "2024-01-02", "1.4.0", "nan", "1_000", "1.10", "007", -3, 0.5, true, null],
            "404": "x",
        })
    );
}

#[test]
fn a_no_break_space_from_a_web_page_is_named() {
    for (file, from, to, place) in [
        (SCALE, "apiVersion: ", "apiVersion:\u{a0}", "1:12"),
        (SCALE, "risk: ", "risk:\u{a0}", "5:6"),
        (POLICY, "  verifiedRuns", "  \u{a0}verifiedRuns", "8:3"),
    ] {
        let errors = Shop::new().edit(file, from, to).errors();
        let advice = "this is a no-break space, which YAML takes for a letter; type a plain space";
        assert_eq!(errors, format!("{file}:{place}: {advice}"));
    }
}
