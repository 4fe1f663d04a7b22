use jiff::SignedDuration;
use mnemose_domain::{
    autonomy::Bound,
    terms::{Risk, Terms},
};

use super::*;

fn scale(edits: Value) -> Terms {
    plan(&edited(edits), json!({ "operation": "scale", "target": "web" })).unwrap().terms
}

#[test]
fn a_request_outside_the_catalog_is_told_what_there_is() {
    let refusal = |request| plan(&sample(), request).unwrap_err().to_string();
    let undeclared = refusal(json!({ "operation": "grow" }));
    assert_eq!(
        undeclared,
        "the catalog declares no operation grow; it has scale, look, flag.set, system.ping"
    );
    for target in [json!(null), json!("cache")] {
        let cause = refusal(json!({ "operation": "scale", "target": target }));
        assert_eq!(cause, "scale needs one of these targets: web, db");
    }
    assert_eq!(refusal(json!({ "operation": "look", "target": "web" })), "look takes no target");
    let extra = refusal(json!({ "operation": "scale", "target": "web", "input": { "sise": 1 } }));
    assert!(extra.ends_with("has no property \"sise\"; it takes [\"size\"]"), "{extra}");
}

#[test]
fn defaults_and_an_only_target_are_filled_in() {
    let catalog = edited(json!({ "/operations/0/targets": ["db"] }));
    let terms = plan(&catalog, json!({ "operation": "scale" })).unwrap().terms;
    assert_eq!((json!(terms.input), terms.target.unwrap().id), (json!({ "size": 2 }), "db".into()));
}

#[test]
fn an_input_that_would_stop_the_rollback_is_refused_before_the_run() {
    let catalog = edited(json!({
        "/operations/0/input/properties/note": {},
        "/operations/0/http/rollback/headers": { "note": "{{ input.note }}" },
    }));
    let request = json!({ "operation": "scale", "target": "web", "input": { "note": "a\nb" } });
    assert!(matches!(plan(&catalog, request), Err(Unplannable::Input { .. })));
}

#[test]
fn whatever_changes_a_run_voids_its_terms_and_nothing_else_does() {
    for (voids, edits) in [
        (true, json!({ "/operations/0/http/run/method": "POST" })),
        (true, json!({ "/operations/0/input/properties/size/default": 3 })),
        (true, json!({ "/origins/0/url": "https://example.org" })),
        (true, json!({ "/origins/0/headers/Authorization/secret": "other" })),
        (true, json!({ "/targets/0/vars/zone": "b" })),
        (true, json!({ "/policies/0/approvers": 1 })),
        (false, json!({ "/operations/0/description": "a", "/origins/0/description": "a" })),
        (false, json!({ "/targets/0/description": "a", "/policies/0/description": "a" })),
        (false, json!({ "/operations/0/targets": ["web"], "/targets/1/vars": { "a": 1 } })),
    ] {
        assert_eq!(scale(json!({})).voided_by(&scale(edits.clone())).is_some(), voids, "{edits}");
    }
}

#[test]
fn the_strictest_demand_of_the_policies_that_apply_holds() {
    let rules = scale(json!({
        "/policies/0/approvalWindow": "1h",
        "/policies/1": { "name": "all", "environment": "staging", "approvers": 2, "approvalWindow": "48h" },
        "/policies/2": { "name": "elsewhere", "environment": "production", "approvers": 5 },
    }))
    .rules;
    assert_eq!((rules.approvers, rules.approval_window), (2, SignedDuration::from_hours(1)));
}

#[test]
fn with_no_policy_there_is_no_autonomy_and_prod_needs_a_second_person() {
    for (profile, approvers) in [(Profile::Solo, 0), (Profile::Prod, 1)] {
        let request = json!({ "operation": "scale", "target": "db" });
        let rules = plan_as(profile, &sample(), request).unwrap().terms.rules;
        assert_eq!((rules.approvers, rules.autonomy), (approvers, None));
    }
}

#[test]
fn autonomy_is_bounded_by_what_was_approved_unless_the_policy_says_otherwise() {
    let bounds =
        |edits| scale(edits).rules.autonomy.map(|autonomy| (autonomy.input, autonomy.target)).unwrap();
    let up_to = |size: u32, targets: &[&str]| {
        let input = json!({ "properties": { "size": { "maximum": size } } });
        bounds(json!({ "/policies/0/autonomy/input": input, "/policies/0/autonomy/targets": targets }))
    };
    assert_eq!(bounds(json!({})), (Bound::AsApproved, Bound::AsApproved));
    assert_eq!(up_to(2, &["web"]), (Bound::Within, Bound::Within));
    assert_eq!(up_to(1, &[]), (Bound::Outside, Bound::Outside));
}

#[test]
fn the_preview_shows_the_value_to_come_and_the_exact_request() {
    let plan =
        plan(&sample(), json!({ "operation": "scale", "target": "web", "input": { "size": 5 } })).unwrap();
    let preview = action(plan).preview(from_value(json!({ "size": 1 })).unwrap()).unwrap();
    assert_eq!((json!(preview.before), json!(preview.after)), (json!({ "size": 1 }), json!({ "size": 5 })));
    let request = preview.request.unwrap();
    assert_eq!(
        (&request["url"], &request["json"]),
        (&json!("https://shop.example.com/services/web/size"), &json!(5))
    );
}

#[test]
fn a_flag_is_its_own_target() {
    let set = |input| plan(&Catalog::default(), json!({ "operation": "flag.set", "input": input }));
    let terms = set(json!({ "key": "beta", "enabled": true })).unwrap().terms;
    assert_eq!((terms.risk, terms.target.unwrap().id), (Risk::Mutating, "flag:beta".into()));
    assert!(
        set(json!({ "key": "beta" })).is_err() && set(json!({ "key": "Beta!", "enabled": true })).is_err()
    );
}

#[test]
fn each_secret_is_listed_with_the_origin_that_it_goes_to() {
    let catalog = edited(json!({
        "/origins/1": { "name": "vault", "url": "https://example.org" },
        "/targets/1/origin": "vault",
        "/operations/0/http/verify/headers": { "a": { "secret": "own" } },
        "/notifications/0/path": { "secret": "hook" },
    }));
    let shop = "https://shop.example.com";
    assert_eq!(
        json!(catalog.secret_uses()),
        json!([["hook", shop], ["own", "https://example.org"], ["own", shop], ["shop-token", shop]])
    );
}
