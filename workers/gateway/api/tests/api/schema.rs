use std::fs;

use serde_json::Value;

use crate::{ANONYMOUS, ask, seeded};

#[test]
fn the_committed_schema_matches_the_code() {
    let committed =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../schema.graphql")).unwrap();
    assert!(
        committed == mnemose_api::sdl(),
        "run `cargo run -p mnemose-api --example schema > schema.graphql`"
    );
}

#[test]
fn every_type_field_argument_and_enum_value_has_a_description() {
    let query = "{ __schema { types {
        name description
        fields { name description args { name description } }
        inputFields { name description }
        enumValues { name description }
    } } }";
    let reply = ask(&seeded(), ANONYMOUS, query);
    let types = reply["data"]["__schema"]["types"].as_array().unwrap();
    let ours = types.iter().filter(|kind| !name(kind).starts_with("__") && name(kind) != "ID");
    assert_eq!(ours.flat_map(undescribed).collect::<Vec<_>>(), [""; 0]);
}

fn name(item: &Value) -> &str {
    item["name"].as_str().unwrap()
}

fn undescribed(item: &Value) -> Vec<String> {
    let members = item.as_object().unwrap().values().filter_map(Value::as_array).flatten();
    let within = members.flat_map(undescribed).map(|member| format!("{}.{member}", name(item)));
    within.chain(item["description"].is_null().then(|| name(item).to_owned())).collect()
}
