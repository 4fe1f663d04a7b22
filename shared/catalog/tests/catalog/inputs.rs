use mnemose_catalog::InputSchema;

use super::*;

/// Each line is a schema, values that Ajv accepts and values that it refuses. tests/e2e/schemas.test.ts
/// makes it.
const VERDICTS: &str = include_str!("verdicts.jsonl");

#[test]
fn every_verdict_is_the_one_that_ajv_reaches() {
    let mut compared = 0;
    for line in VERDICTS.lines() {
        let (schema, accepted, refused): (Value, Vec<Value>, Vec<Value>) =
            serde_json::from_str(line).unwrap();
        let catalog = edited(json!({ "/operations/1/input": { "properties": { "a": schema } } }));
        for (values, is_valid) in [(accepted, true), (refused, false)] {
            for value in values {
                let outcome = plan(&catalog, json!({ "operation": "look", "input": { "a": value } }));
                assert_eq!(outcome.is_ok(), is_valid, "{schema} on {value}: {:?}", outcome.err());
                compared += 1;
            }
        }
    }
    assert!(compared > 1000);
}

#[test]
fn a_keyword_that_is_not_enforced_is_refused() {
    for keyword in ["$ref", "format", "multipleOf", "patternProperties", "if", "maximun"] {
        assert!(from_value::<InputSchema>(json!({ "items": { keyword: 1 } })).is_err(), "{keyword}");
    }
}

#[test]
fn a_whole_number_may_be_written_with_a_fraction() {
    let catalog = edited(json!({ "/operations/0/input/properties/size/enum": [2, 3] }));
    assert!(
        plan(&catalog, json!({ "operation": "scale", "target": "web", "input": { "size": 3.0 } })).is_ok()
    );
}

#[test]
fn a_refusal_names_the_place_and_the_rule_but_not_the_value() {
    let catalog =
        edited(json!({ "/operations/1/input": { "properties": { "a": { "items": { "maxLength": 2 } } } } }));
    let refusal =
        plan(&catalog, json!({ "operation": "look", "input": { "a": ["ok", "hunter2"] } })).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "the input of look is not valid: item 2 of \"a\" in the input must have at most 2 characters"
    );
}
