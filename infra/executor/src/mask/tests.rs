use serde_json::json;

use super::*;

fn knowing(secrets: &[&str]) -> Mask {
    let mut mask = Mask::default();
    secrets.iter().for_each(|secret| mask.learn(secret));
    mask
}

#[test]
fn a_secret_is_masked_in_each_spelling() {
    let mut mask = knowing(&["pä ss/\"w'rd"]);
    for spelling in [
        "pä ss/\"w'rd",
        r#"pä ss/\"w'rd"#,
        r#"p\u00e4 ss/\"w'rd"#,
        "p%C3%A4%20ss%2F%22w%27rd",
        "p%C3%A4%20ss/%22w%27rd",
        "p%C3%A4+ss%2F%22w%27rd",
        "pä ss/\"w''rd",
        &STANDARD.encode("pä ss/\"w'rd"),
    ] {
        assert_eq!(mask.text(&format!("<{spelling}>")), "<***>", "{spelling}");
    }
    for user in ["a:", "ab:", "abc:"] {
        let masked = mask.text(&STANDARD.encode(format!("{user}pä ss/\"w'rd")));
        assert!(masked.contains(HIDDEN) && masked.len() <= 13, "{masked}");
    }
}

#[test]
fn secrets_that_overlap_leave_no_part_of_either() {
    assert_eq!(knowing(&["abcdef", "defghi", "cdef"]).text("-abcdefghi-"), "-***-");
}

#[test]
fn a_very_short_secret_is_masked_only_as_a_word() {
    assert_eq!(knowing(&["on", "", " "]).text("pin=on; the configuration"), "pin=***; the configuration");
}

#[test]
fn no_cut_lays_bare_a_part_of_a_secret() {
    let secret = "QWÉRTYUIOPASDFGHJKLZXCVBNM".repeat(2) + "QAZWSXEDCRFVTGBYHNUJMIKOLPÖ";
    let mut mask = knowing(&[&secret]);
    for (at, _) in secret.char_indices() {
        let padding = "a".repeat(50);
        let masked = mask.text(&format!("{padding}{}{CUT}{}{padding}", &secret[..at], &secret[at..]));
        assert!(!masked.contains(char::is_uppercase) && masked.contains("cut"), "{masked}");
    }
}

#[test]
fn a_diff_shows_neither_a_secret_nor_the_value_before_it() {
    let mut mask = knowing(&["new-password", "first line\n}\n  second line\n"]);
    let diff =
        "--- a\n+++ b\n@@ -1 +1 @@\n-password = old\n-old key\n }\n+password = new-password\n+first line\n";
    let masked = "--- a\n+++ b\n@@ -1 +1 @@\n-password = ***\n-***\n }\n+password = ***\n+***\n";
    assert_eq!(mask.diff(diff), masked);

    let beside = "--- a\n+++ b\n@@ -1 +1 @@\n-port = 80\n+port = 81\n password = new-password\n";
    assert_eq!(mask.diff(beside), beside.replace("new-password", HIDDEN));
    let cut = mask.diff(&format!("--- a\n+++ b\n-password = old\n{}{CUT}", "-more\n".repeat(20)));
    assert!(!cut.contains("old"), "{cut}");
}

#[test]
fn data_keeps_its_shape() {
    let masked = knowing(&["4711", "hunter2"]).value(json!({ "hunter2": [4711, 147110, "a hunter2", true] }));
    assert_eq!(masked, json!({ "***": ["***", 147110, "a ***", true] }));
}
