mod fuzz;
mod rate;

use serde_json::{Value, json};

use crate::{ANONYMOUS, ROOT, ask, ask_with, body, code, http::get, post, seeded, send};

/// The limit that a reply names, if any.
fn limit(reply: &Value) -> Option<&str> {
    let error =
        reply["errors"].as_array()?.iter().find(|error| error["extensions"]["code"] == "LIMIT_EXCEEDED")?;
    let name = error["extensions"]["limit"].as_str().unwrap();
    assert!(error["message"].as_str().unwrap().contains(&format!("{name} limit")), "{error}");
    Some(name)
}

fn nest(open: &str, core: &str, close: &str, levels: usize) -> String {
    open.repeat(levels) + core + &close.repeat(levels)
}

/// Copies of `template`, with `#` as the number of each and `%` as that of the next.
fn numbered(template: &str, copies: usize) -> String {
    let copy = |n: usize| template.replace('#', &n.to_string()).replace('%', &(n + 1).to_string());
    (0..copies).map(copy).collect::<Vec<_>>().join(" ")
}

fn doubling(fragments: usize) -> String {
    numbered("fragment f# on Query { ...f% ...f% }", fragments)
        + &format!("fragment f{fragments} on Query {{ __typename }}")
}

/// `query(most)` is answered in full, and `query(most + 1)` is refused by name.
#[track_caller]
fn assert_boundary(name: &str, most: usize, query: impl Fn(usize) -> String) {
    let world = seeded();
    let [within, beyond] = [most, most + 1].map(|size| ask(&world, ROOT, &query(size)));
    assert_eq!(code(&within), "OK", "{name}: {within}");
    assert_eq!((limit(&beyond), beyond.get("data")), (Some(name), None), "{beyond}");
}

fn with_default(value: &str) -> String {
    format!(
        r#"query Run {{ __typename }}
        mutation Idle($j: JSON = {value}) {{ requestCommand(input: {{ operation: "x", input: $j }}) {{ id }} }}"#
    )
}

fn run_first(query: &str) -> Value {
    body(&send(&seeded(), post(ANONYMOUS, &json!({ "query": query, "operationName": "Run" }))))
}

#[test]
fn each_limit_admits_its_figure_and_no_more() {
    assert_boundary("query size", 32 * 1024, |n| format!("{:n$}", "{ __typename }"));
    assert_boundary("name length", 128, |n| format!("{{ {}: __typename }}", "a".repeat(n)));
    assert_boundary("directives", 100, |n| format!("{{ {} }}", "__typename @include(if: true) ".repeat(n)));
    assert_boundary("aliases", 50, |n| format!("{{ {} }}", numbered("a#: __typename", n)));
    assert_boundary("depth", 24, |n| format!("{{ {} }}", nest("... {", "__typename", "}", n - 1)));
    assert_boundary("depth", 24, |n| {
        let chain = numbered("fragment f# on Query { ...f% }", n - 2);
        format!("{{ ...f0 }} {chain} fragment f{} on Query {{ __typename }}", n - 2)
    });
    assert_boundary("fragment expansion", 2_000, |n| format!("{{ {} }}", "__typename ".repeat(n)));
    assert_boundary("definitions", 100, |n| {
        format!(
            "{{ {} }} {}",
            numbered("...f#", n - 1),
            numbered("fragment f# on Query { __typename }", n - 1)
        )
    });
    assert_boundary("root fields", 20, |n| format!("{{ {} }}", numbered("a#: systemTenant { id }", n)));
    assert_boundary("root fields", 20, |n| format!("{{ {} }}", "members { nodes { id } } ".repeat(n)));
    assert_boundary("mutations", 5, |n| {
        let ping = r#"a#: requestCommand(input: { operation: "system.ping", input: { nonce: "n" } }) { id }"#;
        format!("mutation {{ {} }}", numbered(ping, n))
    });
    assert_boundary("introspection depth", 2, |n| {
        format!(r#"{{ __type(name: "Query") {{ {} }} }}"#, nest("fields { type {", "name", "} }", n))
    });
}

#[test]
fn a_page_multiplies_the_cost_of_what_is_below_it() {
    let page = |head: &str, arguments: &str, fields: usize| {
        format!("{head} {{ members{arguments} {{ nodes {{ {} }} }} }}", "id ".repeat(fields))
    };
    assert_boundary("cost", 98, |n| page("", "(first: 100)", n));
    assert_boundary("cost", 198, |n| page("", "", n));
    assert_boundary("cost", 98, |n| page("query ($n: Int! = 100)", "(first: $n)", n));

    let query = page("query ($n: Int! = 1)", "(first: $n)", 99);
    let replies = [99, 100].map(|n| ask_with(&seeded(), ROOT, &query, json!({ "n": n })));
    assert_eq!(replies.each_ref().map(limit), [None, Some("cost")]);
}

#[test]
fn values_in_a_query_are_bounded_in_nesting_and_number() {
    // The parenthesis is the first level.
    let [within, beyond] = [31, 32].map(|n| run_first(&with_default(&nest("[", "", "]", n))));
    assert_eq!((code(&within), limit(&beyond)), ("OK", Some("nesting")));
    let [within, beyond] = [3_900, 4_000].map(|n| run_first(&with_default(&format!("[{}]", "1 ".repeat(n)))));
    assert_eq!((code(&within), limit(&beyond)), ("OK", Some("tokens")));
}

#[test]
fn every_way_to_nest_is_stopped_before_the_parser() {
    let deep = |open, core, close| nest(open, core, close, 5_000);
    for query in [
        format!("{{ a(x: {}) }}", deep("[", "", "]")),
        format!("{{ a(x: {}) }}", deep("{a:", "1", "}")),
        format!("{{ a @b(x: {}) }}", deep("[", "", "]")),
        format!("query ($a: {}) {{ a }}", deep("[", "Int", "]")),
        format!("query ($a: JSON = {}) {{ a }}", deep("[", "", "]")),
        deep("{a", "", "}"),
        deep("{...", "", ""),
        format!("{{ a(x: {}", deep("[\"]\"", "", "")),
        format!("{{ a(x: {}", deep("[#]\r", "", "")),
        format!(r#"{{ a(x: ["\\" "\"" "" """ \""" " # """ {}"#, deep("[", "", "")),
    ] {
        assert_eq!(limit(&ask(&seeded(), ANONYMOUS, &query)), Some("nesting"), "{query:.40}");
    }
}

#[test]
fn an_open_block_string_hides_nothing_from_the_limits() {
    let query = format!(r#"{{ a(x: [""" " {}"#, "[".repeat(30_000));
    assert_eq!(
        ask(&seeded(), ANONYMOUS, &query)["errors"][0]["message"],
        "syntax error: a string is never closed"
    );
}

#[test]
fn brackets_in_strings_and_comments_are_not_nesting() {
    let brackets = "[{(@".repeat(200);
    let values = format!(r#"["\"{brackets}", """ " \""" {brackets}""" # "{brackets}{}]"#, '\n');
    assert_eq!(code(&run_first(&with_default(&values))), "OK");
    let variables = json!({ "text": format!("\\\"{brackets}") });
    assert_eq!(code(&ask_with(&seeded(), ANONYMOUS, "{ __typename }", variables)), "OK");
}

#[test]
fn json_is_bounded_wherever_it_is_sent() {
    let world = seeded();
    for (value, name) in [
        (nest("[", "", "]", 5_000), "nesting"),
        (nest(r#"{"]":"#, "1", "}", 5_000), "nesting"),
        (format!("[{}0]", "0,".repeat(20_000)), "JSON values"),
    ] {
        for member in ["variables", "extensions"] {
            let mut posted = post(ANONYMOUS, &json!({}));
            posted.body = format!(r#"{{"query":"{{ __typename }}","{member}":{{"a":{value}}}}}"#).into();
            let got = get(&[("query", "{ __typename }"), (member, &format!(r#"{{"a":{value}}}"#))]);
            for response in [posted, got].map(|request| send(&world, request)) {
                assert_eq!((response.status, limit(&body(&response))), (400, Some(name)));
            }
        }
    }
}

#[test]
fn a_batch_is_refused_by_name() {
    let response = send(&seeded(), post(ANONYMOUS, &json!([{ "query": "{ __typename }" }])));
    assert_eq!((response.status, limit(&body(&response))), (400, Some("batch size")));
}

#[test]
fn fragments_are_bounded_even_where_they_would_never_run() {
    for query in [
        format!("query Run {{ ...f0 }} {}", doubling(22)),
        format!("query Run {{ __typename }} query Idle {{ ...f0 }} {}", doubling(22)),
        format!("query Run {{ ...f0 @skip(if: true) }} {}", doubling(22)),
        format!("query Run {{ __typename }} {} {}", numbered("query Q# { ...f0 }", 80), doubling(5)),
        "query Run { ...a } fragment a on Query { ...b } fragment b on Query { ... { ...a } }".into(),
    ] {
        assert_eq!(limit(&run_first(&query)), Some("fragment expansion"), "{query:.60}");
    }
    let unused = run_first(&format!("query Run {{ __typename }} {}", doubling(90)));
    assert_eq!(unused["errors"][0]["message"], "the fragment `f0` is never used");
}

#[test]
fn a_variable_counts_each_time_that_it_is_used() {
    let replies = [5, 6].map(|uses| {
        let query = format!("query ($name: String!) {{ {} }}", "__type(name: $name) { name } ".repeat(uses));
        ask_with(&seeded(), ANONYMOUS, &query, json!({ "name": "x".repeat(200_000) }))
    });
    assert_eq!((code(&replies[0]), limit(&replies[1])), ("OK", Some("argument size")));
}

#[test]
fn introspection_cannot_be_multiplied() {
    let types = |selection: &str| format!("{{ __schema {{ types {{ {selection} }} }} }}");
    for query in [
        types(&format!("fields {{ {} }}", numbered("a#: description", 50) + &" name".repeat(50))),
        types(&"name ".repeat(1_000)),
        types(&"...f ".repeat(600)) + "fragment f on __Type { name @skip(if: true) }",
    ] {
        assert_eq!(limit(&ask(&seeded(), ANONYMOUS, &query)), Some("introspection size"), "{query:.60}");
    }
}

#[test]
fn a_receipts_body_costs_as_a_document() {
    let page =
        |copies| format!("{{ receipts(first: 100) {{ nodes {{ {} }} }} }}", numbered("b#: body", copies));
    let world = seeded();
    assert_eq!([4, 5].map(|copies| limit(&ask(&world, ROOT, &page(copies))).is_some()), [false, true]);
}

#[test]
fn a_field_selected_again_and_again_stops_at_the_databases_allowance() {
    let world = seeded();
    let reply = ask(&world, ROOT, &format!("{{ platform {{ {} }} }}", "health ".repeat(60)));
    assert_eq!(limit(&reply), Some("database queries"));
    assert_eq!(limit(&ask(&world, ROOT, &format!("{{ platform {{ {} }} }}", "health ".repeat(40)))), None);
}

#[test]
fn errors_are_few_and_short() {
    let world = seeded();
    let reply = ask(&world, ROOT, &format!("{{ systemTenant({}) {{ id }} }}", numbered("a#: 1", 500)));
    assert_eq!((reply["errors"].as_array().unwrap().len(), limit(&reply)), (20, Some("errors")));
    assert_eq!(limit(&ask(&world, ROOT, &format!("{{ {} }}", numbered("unknown#", 500)))), Some("errors"));

    let reply =
        body(&send(&world, post(ROOT, &json!({ "query": "{ a }", "operationName": "🦀".repeat(9_000) }))));
    let message = reply["errors"][0]["message"].as_str().unwrap();
    assert!(message.len() <= 1_000 && message.ends_with("🦀…"));
}

#[test]
fn what_the_validator_would_panic_on_or_report_without_end_is_one_error() {
    let arguments = numbered("a#: 1", 500);
    for query in [
        "query ($a: [Unknown] = [1]) { __typename }".into(),
        format!("{{ platform({arguments}) {} }}", "platform ".repeat(1_000)),
        "{ a: __typename ... on Query { a: systemTenant { id } } }".into(),
    ] {
        let reply = ask(&seeded(), ROOT, &query);
        assert_eq!((code(&reply), reply["errors"].as_array().unwrap().len()), ("BAD_INPUT", 1), "{reply}");
    }
}
