//! Whatever is sent, the answer is a well-formed one of bounded size, and never an internal error.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use serde_json::json;

use crate::{ROOT, body, post, seeded, send};

const DOCUMENTS: &[&str] = &[
    r#"query Q ( $v : String = "Query" ) { __type ( name : $v ) { fields { name type { ... f } } } }
        fragment f on __Type { kind ofType { name } }"#,
    "query ( $n : Int = 2 , $b : Boolean ! ) { a : members ( first : $n ) @ include ( if : $b ) { nodes { id } } }",
    r#"mutation ( $j : JSON = [ { a : [ 1 ] } ] ) {
        requestCommand ( input : { operation : """system.ping""" , input : $j } ) { id } }"#,
    "query ( $l : [Int] = [ 1 ] ) { ... on Query { platform { profile } } ... { systemTenant { id } } }",
];

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "", "{", "}", "[", "]", "(", ")", ":", "!", "=", "@", "...", "\"", "\"\"\"", "\\\"\"\"", "\\", "#", "\n", "\r",
    "\0", "\u{feff}", "🦀", "\"\\ud800\"", "-1", "1e999", "99999999999999999999", "null", "true", "$v", "$n", "$j",
    "[Unknown]", "[Query]", "[[Int!]]", "on", "Query", "subscription", "__typename", "__schema", "...f", "a:", "id",
    "@skip(if: $b)", "@ifdef", "{a", "...{", "{a:", "fragment f on Query { ...f }", "query R { id }",
];

#[test]
fn no_mangled_document_breaks_the_endpoint() {
    let world = seeded();
    let repeats = prop_oneof![8 => Just(1), 1 => 2..40_usize, 1 => 40..6_000_usize];
    let edit = (any::<Index>(), select(PIECES), repeats, any::<bool>());
    let config = Config { cases: 3_000, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));

    let outcome = runner.run(&(select(DOCUMENTS), vec(edit, 1..4)), |(document, edits)| {
        let mut words: Vec<_> = document.split_whitespace().map(String::from).collect();
        for (place, piece, repeats, replaces) in edits {
            let word = place.get_mut(&mut words);
            *word = format!("{} {}", piece.repeat(repeats), if replaces { "" } else { word.as_str() });
        }
        let response =
            send(&world, post(ROOT, &json!({ "query": words.join(" "), "variables": { "b": true } })));
        let reply = body(&response);
        let errors = reply["errors"].as_array().map_or(&[][..], Vec::as_slice);

        prop_assert!(response.status < 500 && errors.len() <= 20);
        prop_assert!(reply.get("data").is_some() || !errors.is_empty());
        for error in errors {
            prop_assert!(error["extensions"]["code"].as_str().is_some_and(|code| code != "INTERNAL"));
            prop_assert!(error["message"].as_str().unwrap().len() <= 1_000);
        }
        Ok(())
    });
    outcome.unwrap();
}
