use mnemose_catalog::{hide_secrets, parse_origin};

use super::*;

fn faults(edits: Value) -> Vec<String> {
    let describe = |fault: &mnemose_catalog::Fault| format!("{} {} {fault}", fault.kind, fault.index);
    edited(edits).check().iter().map(describe).collect()
}

/// Each row is a pointer below `base`, a value for it, and how the one fault that it causes starts.
#[track_caller]
fn assert_faults(base: &str, resource: &str, rows: Value) {
    for row in rows.as_array().unwrap() {
        let found = faults(json!({ format!("{base}/{}", row[0].as_str().unwrap()): row[1] }));
        let wanted = format!("{resource} {}", row[2].as_str().unwrap());
        assert!(found.len() == 1 && found[0].starts_with(&wanted), "{row} gave {found:?}");
    }
}

#[test]
fn the_sample_and_the_empty_catalog_are_sound() {
    assert_eq!((sample().check(), Catalog::default().check()), (vec![], vec![]));
}

#[test]
fn an_origin_is_a_bare_host_with_harmless_headers() {
    assert_faults(
        "/origins/0",
        "origin 0",
        json!([
            ["url", "shop.example.com", "url: an origin is written like"],
            ["url", "ftp://example.com", "url: an origin is written like"],
            ["url", "http://example.com", "url: only loopback"],
            ["url", "http://127.0.0.1.example.com", "url: only loopback"],
            ["url", "https://me:pw@example.com", "url: an origin holds no user"],
            ["url", "https://example.com/api", "url: an origin ends"],
            ["url", "https://example.com?a", "url: an origin ends"],
            ["headers/Host", "a", "headers.Host: this header cannot be set"],
            ["headers/a b", "a", "headers.a b: a header's name"],
            ["headers/a", "x\r\ny", "headers.a: a header holds only"],
            ["headers/authorization", { "secret": "b" }, "headers.authorization: this header is given twice"],
            ["headers/Authorization/prefix", "\n", "headers.Authorization.prefix: a prefix"],
            ["headers/Authorization/secret", "Shop", "headers.Authorization.secret: the secret's name"],
        ]),
    );
    assert_eq!(parse_origin("HTTPS://Example.com:443/").unwrap(), "https://example.com");
    assert_eq!(parse_origin("http://[::1]:80").unwrap(), "http://[::1]");
}

#[test]
fn an_origins_headers_use_only_what_every_call_knows() {
    let with = |text: &str| faults(json!({ "/origins/0/headers/a": text, "/notifications": [] })).join("");
    assert_eq!(with("{{ command.id }} {{ target.id }}"), "");
    assert!(with("Bearer {{ secret.token }}").contains("as `{ secret: NAME }`"));
    assert!(with("{{ run.id }}").contains("run.id is not known here"));
    assert!(with("{{ command.id").contains("has no `}}`"));
}

#[test]
fn a_target_has_a_name_an_environment_and_plain_values() {
    assert_faults(
        "/targets/1",
        "target 1",
        json!([
            ["environment", "Prod", "environment: the environment may hold only"],
            ["origin", "store", "origin: there is no origin named \"store\""],
            ["description", "x".repeat(2001), "description: the description is longer"],
            ["vars", { "id": 9_007_199_254_740_993_u64 }, "vars.id: JSON cannot keep"],
            ["vars", { "a": ["\0"] }, "vars.a.0: it holds a NUL"],
        ]),
    );
    assert_faults(
        "/targets",
        "target 2",
        json!([
            ["2", { "name": "web", "environment": "a" }, "name: another target has this name"],
            ["2", { "name": "My Web", "environment": "a" }, "name: the name may hold only"],
        ]),
    );
}

#[test]
fn an_operation_that_changes_things_is_locked_and_verified() {
    assert_faults(
        "/operations/0",
        "operation 0",
        json!([
            ["targets/1", "cache", "targets.1: there is no target named \"cache\""],
            ["timeout", "5m", "timeout: it must be from 1s to 4m"],
            ["http/origin", "store", "http.origin: there is no origin"],
            ["http/verify", null, "http: an operation that changes things needs a `verify`"],
            ["http/verify/expect", null, "http.verify: the verify step needs `expect`"],
            ["http/verify/expect", {}, "http.verify: the verify step needs `expect`"],
            ["http/verify/expect/status", [], "http.verify.expect.status: a status is"],
            ["http/verify/expect/status", 99, "http.verify.expect.status: a status is"],
            ["http/verify/expect/json", { "size": 1 }, "http.verify.expect.json.size: a JSON pointer"],
            ["http/verify/patience", "30s", "http.verify.patience: it must be more than 0s"],
            ["http/verify/show", { "a": "/a" }, "http.verify.show: only the preview and the run"],
            ["http/run/patience", "1s", "http.run.patience: only the verify step"],
            ["http/preview/show/size", "size", "http.preview.show.size: a JSON pointer"],
            ["http/preconditions", vec![json!({ "path": "/" }); 6], "http.preconditions: the limit is 5"],
        ]),
    );
    assert_faults("/targets/1", "operation 0", json!([["origin", null, "targets.1: neither this target"]]));
    let unlocked = faults(json!({ "/operations/1/risk": "destructive" }));
    assert!(unlocked[0].starts_with("operation 1 targets: an operation that changes things needs `targets`"));
    let blind =
        faults(json!({ "/operations/0/http/preview/show": null, "/operations/0/http/rollback": null }));
    assert_eq!(
        blind,
        ["operation 0 http.preview: a preview needs `show`, which picks what the approver sees"]
    );
}

#[test]
fn what_runs_without_approval_changes_nothing_unless_declared_safe() {
    for call in ["0/http/preconditions/0", "0/http/preview", "0/http/verify", "1/http/run"] {
        let (method, safe) = (format!("/operations/{call}/method"), format!("/operations/{call}/safe"));
        assert!(faults(json!({ &method: "POST" }))[0].contains("must change nothing"), "{call}");
        assert!(faults(json!({ &method: "POST", safe: true })).is_empty());
        assert!(faults(json!({ method: "HEAD" })).is_empty());
    }
}

#[test]
fn a_read_is_one_well_formed_request() {
    assert_faults(
        "/operations/1",
        "operation 1",
        json!([
            ["name", "flag.set", "name: this name is kept"],
            ["name", "system.look", "name: this name is kept"],
            ["http/origin", null, "http: with no targets, it needs an `origin`"],
            ["http/rollback", { "path": "/" }, "http.rollback: a read has nothing"],
            ["http/preview", { "path": "/", "show": { "a": "" } }, "http.preview: a read needs no preview"],
            ["http/run/path", "https://example.com/", "http.run.path: a path starts with `/`"],
            ["http/run/path", "{{ command.id }}", "http.run.path: a path starts with `/`"],
            ["http/run/path", "/a?b=1", "http.run.path: a path has no `?`"],
            ["http/run/path", "/a b", "http.run.path: a path's spaces"],
            ["http/run/path", "/a/../b", "http.run.path: a path must not have"],
            ["http/run/path", "/{{ target.id }}", "http.run.path: the operation has no targets"],
            ["http/run/query", { "a": [1] }, "http.run.query.a: a parameter is"],
            ["http/run/json", {}, "http.run.json: a GET or a HEAD has no body"],
        ]),
    );
}

#[test]
fn a_placeholder_names_something_that_is_known_by_then() {
    assert_faults(
        "/operations/0/http",
        "operation 0",
        json!([
            ["run/json", "{{ input.sise }}", "http.run.json: the operation's `input` has no property"],
            ["run/json", "{{ input.size", "http.run.json: a `{{` has no `}}`"],
            ["run/json", "{{ input.size | upper }}", "http.run.json: a placeholder holds only a name"],
            ["run/json", ["{{ env.HOME }}"], "http.run.json.0: env.HOME is not known"],
            ["run/json", "{{ secret.shop-token }}", "http.run.json: a secret goes only into a header"],
            [
                "run/json",
                "{{ target.vars.zone }}",
                "http.run.json: the target \"db\" has no target.vars.zone"
            ],
            ["run/json", "{{ run.id }}", "http.run.json: run.id is not known until after the run"],
            ["preview/path", "/{{ preview.size }}", "http.preview.path: preview.size is not known until"],
            ["rollback/json", "{{ run.id }}", "http.rollback.json: the `show` of the run has no \"id\""],
        ]),
    );
}

#[test]
fn an_input_schema_must_be_usable() {
    assert_faults(
        "/operations/0/input",
        "operation 0",
        json!([
            ["type", "string", "input.type: an input is an object"],
            ["required", ["sise"], "input.required: `properties` has no \"sise\""],
            ["properties/size/default", "two", "input.properties.size.default: the default must be of type"],
            ["properties/a", { "items": { "pattern": "(?=a)" } }, "input.properties.a.items.pattern: this pattern"],
            ["anyOf", [{}, { "pattern": "(a{99}){99}" }], "input.anyOf.1.pattern: this pattern"],
        ]),
    );
}

#[test]
fn a_policy_governs_something_real_and_never_licenses_destruction() {
    let hours = |from, until, offset| json!({ "from": from, "until": until, "utcOffset": offset });
    assert_faults(
        "/policies/0",
        "policy 0",
        json!([
            ["operation", "grow", "operation: there is no operation named"],
            ["operation", "look", "operation: a read runs at once"],
            ["operation", null, "autonomy: autonomy is earned by one operation"],
            ["environment", "stagign", "environment: no target is in the environment"],
            ["approvers", 11, "approvers: the limit is 10"],
            ["approvalWindow", "169h", "approvalWindow: it must be from"],
            ["autonomy/verifiedRuns", 0, "autonomy.verifiedRuns: it must be from 1"],
            ["autonomy/perHour", 0, "autonomy.perHour: it must be at least 1"],
            ["autonomy/targets", ["db"], "autonomy.targets.0: there is no target named \"db\" in"],
            ["autonomy/input", { "required": ["a"] }, "autonomy.input.required: `properties` has no"],
            ["autonomy/quietHours", hours("10pm", "06:00", "+02:00"), "autonomy.quietHours.from: a time is"],
            ["autonomy/quietHours", hours("06:00", "06:00", "+02:00"), "autonomy.quietHours.until: quiet hours"],
            ["autonomy/quietHours", hours("22:00", "06:00", "Europe/Oslo"), "autonomy.quietHours.utcOffset: an"],
        ]),
    );
    assert_faults(
        "/operations/0",
        "policy 0",
        json!([["risk", "destructive", "autonomy: no policy can license"]]),
    );
    let mut twin = document()["policies"][0].take();
    twin["name"] = "twin".into();
    assert_faults("/policies", "policy 1", json!([["1", twin, "autonomy: another policy grants"]]));
}

#[test]
fn a_notification_has_a_fixed_address() {
    assert_faults(
        "/notifications/0",
        "notification 0",
        json!([
            ["origin", "chat", "origin: there is no origin"],
            ["path", "hook", "path: a path starts with"],
            ["path", "/{{ command.id }}", "path: a notification's path has no placeholders"],
        ]),
    );
    assert_faults(
        "/origins/0",
        "notification 0",
        json!([["headers/a", "{{ command.id }}", "path: its origin's"]]),
    );
    let six: Vec<_> =
        (0..6).map(|n| json!({ "name": format!("n{n}"), "origin": "shop", "path": "/" })).collect();
    assert_eq!(faults(json!({ "/notifications": six })), ["notification 5 the limit is 5 notifications"]);
}

#[test]
fn a_secrets_value_is_caught_wherever_it_stands() {
    let (random, known) = ("4f9a".repeat(8), format!("ghp_{}", "abcd".repeat(9)));
    for edits in [
        json!({ "/origins/0/headers/Authorization": "Bearer hunter2" }),
        json!({ "/origins/0/headers/Authorization/secret": random }),
        json!({ "/origins/0/headers/Authorization/secret": known }),
        json!({ "/origins/0/description": format!("use {known}.") }),
        json!({ "/targets/0/vars/db_password": "hunter2" }),
        json!({ "/operations/0/http/run/query": { "api-key": random } }),
        json!({ "/operations/0/http/run/json": { "a": { "token": random } } }),
        json!({ "/notifications/0/path": format!("/services/{random}") }),
    ] {
        let found = edited(edits.clone()).check();
        assert!(found.len() == 1 && found[0].is_a_secret(), "{edits} gave {found:?}");
    }
    assert!(faults(json!({ "/operations/0/http/run/query": { "token": "next" } })).is_empty());
}

#[test]
fn no_fault_quotes_what_may_be_a_secret() {
    let random = "4f9a".repeat(8);
    assert_eq!(
        faults(json!({ "/targets/0/origin": random, "/targets/0/vars": { &random: "\0" } })),
        [
            "target 0 vars.[hidden]: it holds a NUL character",
            "target 0 origin: there is no origin named \"[hidden]\""
        ]
    );
    assert_eq!(hide_secrets("é `additionalProperties`"), "é `additionalProperties`");
}
