use super::*;

fn tag(environment: &str) -> Tag {
    Tag { name: format!("tag:{environment}"), mark: format!("mnemose:0f:{environment}") }
}

const ODD: [&str; 14] = [
    "{}",
    "{\n}\n",
    "{\"acls\":[]}",
    "// é {\n{ // ü }\n  \"acls\": [],\n}",
    "{ /* one\ntwo */ \"acls\": []\n}",
    "{\r\n  \"acls\": []\r\n}\r\n",
    "{\"tagOwners\":{}}",
    "{\n\t\"TagOwners\": {\n\t},\n}",
    "{\r\n\t\"tagowners\": { // Ours.\r\n\t\t\"tag:a2\": [] // Last.\r\n\t}\r\n}",
    "{\n  \"tagOwners\": { \"tag:ci\": [\"group:x\",], },\n}",
    "{\n  \"tagOwners\": {\n\n    // \"tag:a\": [],\n  }\n}",
    "{\n  // \"tagOwners\": {},\n  \"hosts\": {\"tagOwners\": \"100.64.0.1\"},\n}",
    "{\"tag\\u004fwners\"\n:\n{\n\"tag:ci\"\n:[]\n,\"tag:cd\":[]}}",
    "{ /* a */ /* b */\n    \"acls\": [{\"dst\": [\"tag:a-b:22\"]}]\n}",
];

#[test]
fn removal_gives_the_original_back() {
    for original in ODD {
        let edited = tag("a").put(original, false).unwrap();
        let entry = Entry { is_ours: true, owners: vec![OWNER.into()] };
        assert_eq!(tag("a").find(&edited), Ok(Some(entry)), "{edited}");
        assert_eq!(tag("a").put(&edited, false).unwrap(), edited);
        assert_eq!(tag("a").remove(&edited).unwrap(), original);
        if original.contains('\r') {
            assert_eq!(edited.matches('\n').count(), edited.matches("\r\n").count());
        }
    }
}

#[test]
fn two_environments_leave_in_either_order() {
    for original in ODD {
        let both = tag("b").put(&tag("a").put(original, false).unwrap(), false).unwrap();
        for (first, last) in [(tag("a"), tag("b")), (tag("b"), tag("a"))] {
            let one = first.remove(&both).unwrap();
            assert!(last.find(&one).unwrap().is_some());
            assert_eq!(last.remove(&one).unwrap(), original);
        }
    }
}

#[test]
fn a_missing_section_is_added_in_the_style_of_the_file() {
    let expected = r#"{
  "tagOwners": /* added by Mnemose */ {
    "tag:a": /* mnemose:0f:a */ ["autogroup:admin"],
  },
  "acls": []
}"#;
    assert_eq!(tag("a").put("{\n  \"acls\": []\n}", false).unwrap(), expected);
}

#[test]
fn what_others_wrote_around_our_entry_stays() {
    for (before, after) in [
        ("\"tag:b\": [],\n@\n", "\"tag:b\": [],\n"),
        ("@, // Why.\n", " // Why.\n"),
        ("@ /* , */,\"tag:b\": []", " /* , */\"tag:b\": []"),
    ] {
        let policy = |members: &str| format!("{{\"tagOwners\": /* added by Mnemose */ {{\n{members}}}}}");
        assert_eq!(
            tag("a").remove(&policy(&before.replace('@', &tag("a").member()))).unwrap(),
            policy(after)
        );
    }
}

#[test]
fn a_tag_in_use_is_not_removed() {
    let policy = format!(
        "{{\"tagOwners\": {{{},\n\"tag:b\": [\"tag:a\"]}},\n// tag:a\n\"acls\": [{{\"dst\": [\"tag:a:22\", \"tag:a:80\"]}}]}}",
        tag("a").member()
    );
    let failure = tag("a").remove(&policy).unwrap_err();
    assert_eq!(failure.cause, "the tailnet's policy file still uses tag:a: line 2, line 4");
}

#[test]
fn what_is_no_policy_is_refused() {
    for text in ["", "[]", "{", "<html>", "{\"tagOwners\": 1}"] {
        assert!(tag("a").put(text, true).is_err(), "{text}");
    }
}
