//! Inputs stay data.

use percent_encoding::percent_decode_str;
use proptest::{prelude::*, test_runner::RngSeed};
use url::Url;

use super::*;

/// The request that `call` makes for an input.
fn request(call: Value, input: Value) -> Result<Value, String> {
    let schema = json!({ "properties": { "a": {}, "b": {} } });
    let catalog = edited(json!({ "/operations/1/input": schema, "/operations/1/http/run": call }));
    let plan =
        plan(&catalog, json!({ "operation": "look", "input": input })).map_err(|error| error.to_string())?;
    Ok(action(plan).preview(None)?.request.unwrap())
}

fn post(json: Value) -> Value {
    json!({ "method": "POST", "safe": true, "path": "/", "json": json })
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = "/ \\ . .. ? # & = % %2e %2F @ : + \" ' , \r\n \t a é 🦀 //example.org {{input.b}} }} $&";
    let pieces: Vec<_> = pieces.split(' ').chain([" "]).collect();
    prop::collection::vec(prop::sample::select(pieces), 0..6).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_value_in_a_path_is_one_segment_on_the_same_origin(text in awkward_text()) {
        let made = request(json!({ "path": "/{{ input.a }}/end" }), json!({ "a": text, "b": "other" }));
        let climbs = text.split(['/', '\\']).any(|segment| matches!(segment, "." | ".."));
        prop_assert_eq!(made.is_err(), text.is_empty() || climbs);
        if let Ok(made) = made {
            let url = Url::parse(made["url"].as_str().unwrap()).unwrap();
            let decode = |segment| percent_decode_str(segment).decode_utf8().unwrap();
            prop_assert_eq!(url.path_segments().unwrap().map(decode).collect::<Vec<_>>(), [text.as_str(), "end"]);
            prop_assert_eq!(url.origin().ascii_serialization(), "https://shop.example.com");
            prop_assert_eq!((url.username(), url.query(), url.fragment()), ("", None, None));
        }
    }

    #[test]
    fn a_value_in_a_query_is_one_parameter(text in awkward_text()) {
        let call = json!({ "path": "/", "query": { "q": "{{ input.a }}", "z": 1 } });
        let made = request(call, json!({ "a": text, "b": "other" })).unwrap();
        let pairs: Vec<_> = Url::parse(made["url"].as_str().unwrap()).unwrap().query_pairs().into_owned().collect();
        prop_assert_eq!(json!(pairs), json!([["q", text], ["z", "1"]]));
    }

    #[test]
    fn a_value_in_a_header_is_kept_exactly_or_refused(text in awkward_text()) {
        let made = request(json!({ "path": "/", "headers": { "X-A": "{{ input.a }}" } }), json!({ "a": text }));
        let fits = text.is_ascii() && !text.contains(['\r', '\n', '\t']) && text.trim() == text;
        prop_assert_eq!(made.ok().map(|mut made| made["headers"]["x-a"].take()), fits.then(|| json!(text)));
    }

    #[test]
    fn a_value_in_a_body_is_never_read_again(text in awkward_text()) {
        let call = post(json!({ "whole": "{{ input.a }}", "part": ["<{{ input.a }}>"] }));
        let made = request(call, json!({ "a": text, "b": "other" })).unwrap();
        prop_assert_eq!(&made["json"], &json!({ "whole": text, "part": [format!("<{text}>")] }));
    }
}

#[test]
fn two_values_cannot_join_to_climb_a_path() {
    let made = request(json!({ "path": "/a/{{ input.a }}{{ input.b }}" }), json!({ "a": ".", "b": "." }));
    assert!(made.unwrap_err().contains("must not have `.` or `..`"));
}

#[test]
fn an_input_cannot_name_a_secret() {
    let input = json!({ "a": { "secret": "shop-token" } });
    let in_header = request(json!({ "path": "/", "headers": { "a": "{{ input.a }}" } }), input.clone());
    assert!(in_header.unwrap_err().contains("must be a string, a number or a boolean"));
    let made = request(post(json!("{{ input.a }}")), input.clone()).unwrap();
    assert_eq!(made["json"], input["a"]);
    assert_eq!(made["headers"]["authorization"], json!({ "secret": "shop-token", "prefix": "Bearer " }));
}

#[test]
fn a_lone_placeholder_keeps_its_type_and_keys_are_never_filled_in() {
    let call =
        post(json!({ "{{ input.a }}": "{{ input.a }}", "text": "n={{ input.a }}", "all": "{{ input }}" }));
    let made = request(call, json!({ "a": 3 })).unwrap();
    assert_eq!(made["json"], json!({ "{{ input.a }}": 3, "text": "n=3", "all": { "a": 3 } }));
    assert_eq!(made["headers"]["content-type"], "application/json");
}

#[test]
fn an_input_that_is_left_out_takes_its_field_with_it() {
    let mut call = post(json!({ "a": "{{ input.a }}", "list": ["{{ input.a }}", 1] }));
    call["query"] = json!({ "a": "{{ input.a }}" });
    call["headers"] = json!({ "a": "{{ input.a }}" });
    let made = request(call, json!({})).unwrap();
    assert_eq!((&made["url"], &made["json"]), (&json!("https://shop.example.com/"), &json!({ "list": [1] })));
    assert_eq!(made["headers"].get("a"), None);
    assert!(
        request(json!({ "path": "/{{ input.a }}" }), json!({}))
            .unwrap_err()
            .ends_with("input.a has no value")
    );
}
