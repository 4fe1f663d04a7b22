//! An approved record is committed as text, and `apply` must find that same record in it.

use std::fs;

use mnemose_catalog::{Kind, hosting::Deployment};
use proptest::{
    collection::{btree_map, vec},
    option,
    prelude::*,
    sample::select,
    test_runner::RngSeed,
};
use serde_json::{Value, json};

#[rustfmt::skip]
const AWKWARD: [&str; 40] = [
    "", " ", "\n", "\r\n", "\t", "\"", "'", "\\", "#", ": ", "- ", "---", "...", "<<", "*a", "&a", "!a", "|", ">", "%",
    "{{ a }}", "[", ",", "?", "~", "null", "True", "1.10", "007", "0x1f", "\u{1b}", "\u{7f}", "\u{85}", "\u{a0}",
    "\u{2028}", "\u{feff}", "\u{fffd}", "\u{ffff}", "中", "😀",
];

fn text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![4 => select(&AWKWARD[..]).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    vec(piece, 0..4).prop_map(|pieces| pieces.concat())
}

fn variable() -> impl Strategy<Value = String> {
    let words =
        ["null", "NULL", "nUll", "true", "False", "no", "on", "y", "inf", "NaN", "e1", "_", "name", "kind"];
    prop_oneof![select(words.to_vec()).prop_map(String::from), "[A-Za-z_][A-Za-z0-9_]{0,5}"]
}

fn value() -> impl Strategy<Value = Value> {
    let fraction = (any::<i32>(), 1..30).prop_map(|(digits, places)| f64::from(digits) / 10f64.powi(places));
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        fraction.prop_filter("a whole one is refused", |number| number.fract() != 0.0).prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map(text(), inner, 0..3).prop_map(|map| json!(map))
        ]
    })
}

prop_compose! {
    fn component()(name in text(), words in vec(text(), 0..3), port in option::of(any::<u16>()), health in option::of(text())) -> Value {
        // A record's checks leave none of these lists empty.
        let words = [words, vec![name.clone()]].concat();
        json!({ "name": name, "servers": words, "command": words, "port": port, "health": health })
    }
}

prop_compose! {
    fn record()(
        [a, b, c] in [text(), text(), text()],
        words in vec(text(), 0..3),
        has in any::<[bool; 7]>(),
        components in vec(component(), 0..3),
        env in btree_map(variable(), text(), 0..4),
        vars in btree_map(text(), value(), 0..3),
    ) -> Deployment {
        let optional = has[0].then_some(&c);
        serde_json::from_value(json!({
            "name": a, "description": b, "components": components, "packages": words, "servers": words,
            "source": has[1].then(|| json!({ "repository": a, "ref": b, "runtime": "node", "path": optional, "build": words })),
            "web": has[2].then(|| json!({ "domain": a, "server": b, "component": c, "tls": has[3] })),
            "database": has[4].then(|| json!({ "server": a, "name": optional })),
            "redis": has[5].then(|| json!({ "server": b, "port": 6380 })),
            "grafana": has[6].then(|| json!({ "url": a, "datasource": b, "selector": optional })),
            "storage": { "volumes": words, "keepReleases": 3 }, "env": env, "secrets": env, "vars": vars,
        }))
        .unwrap()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_records_text_is_read_back_as_the_same_record(record in record()) {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("deployments")).unwrap();
        fs::write(root.path().join("deployments/a.yaml"), record.to_text()).unwrap();
        let findings = crate::declarations(root.path()).unwrap();
        prop_assert_eq!(&findings.problems, &[], "{}", record.to_text());
        let read: Vec<Deployment> = findings.whole(Kind::Deployment).into_iter().map(|(_, read)| read).collect();
        prop_assert_eq!(read, [record]);
    }
}
