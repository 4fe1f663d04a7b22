use super::*;

fn loosens(old: &Value, new: &Value) -> bool {
    let changes = edited(old.clone()).changes_to(&edited(new.clone()));
    assert!(!changes.is_empty(), "{old} and {new} are the same");
    changes.iter().any(|change| change.loosens)
}

#[test]
fn the_order_of_resources_is_no_change() {
    let mut reversed = sample();
    reversed.targets.reverse();
    assert_eq!((sample().changes_to(&reversed), reversed.digest()), (vec![], sample().digest()));
}

#[test]
fn what_tightens_one_way_loosens_the_other() {
    for tighter in [
        json!({ "/operations/1": null }),
        json!({ "/operations/0/risk": "destructive" }),
        json!({ "/operations/0/targets": ["web"] }),
        json!({ "/targets/1": null }),
        json!({ "/policies/0/approvers": 1 }),
        json!({ "/policies/0/approvalWindow": "1h" }),
        json!({ "/policies/0/autonomy": null }),
        json!({ "/policies/0": null }),
        json!({ "/policies/1": { "name": "two", "environment": "production", "approvers": 2 } }),
    ] {
        assert!(!loosens(&json!({}), &tighter) && loosens(&tighter, &json!({})), "{tighter}");
    }
}

#[test]
fn what_is_not_plainly_stricter_loosens_both_ways() {
    for other in [
        json!({ "/origins/0/url": "https://example.org" }),
        json!({ "/targets/1/environment": "staging" }),
        json!({ "/operations/0/http/run/path": "/other" }),
        json!({ "/operations/0/idempotent": true }),
        json!({ "/policies/0/environment": "production" }),
        json!({ "/policies/0/autonomy/perHour": 6 }),
        json!({ "/notifications/0": null }),
    ] {
        assert!(loosens(&json!({}), &other) && loosens(&other, &json!({})), "{other}");
    }
}

#[test]
fn a_description_loosens_nothing() {
    assert!(!loosens(
        &json!({}),
        &json!({ "/origins/0/description": "a", "/notifications/0/description": "a" })
    ));
}

#[test]
fn dropping_a_window_that_hid_a_longer_one_loosens() {
    let long = json!({ "name": "long", "environment": "staging", "approvalWindow": "168h" });
    let both = json!({ "/policies/0/approvalWindow": "24h", "/policies/1": long });
    assert!(loosens(&both, &json!({ "/policies/1": long })));
}

#[test]
fn what_must_not_be_overlooked_is_warned_of() {
    let warnings = |old, new| -> Vec<String> {
        edited(old).changes_to(&edited(new)).into_iter().flat_map(|change| change.warnings).collect()
    };
    assert_eq!(
        warnings(json!({ "/operations/0/risk": "destructive", "/policies": [] }), json!({})),
        [
            "its risk is lowered from destructive to mutating",
            "scale may run unattended in staging once 2 approved runs verify"
        ]
    );
    let posts = json!({ "/operations/0/http/preconditions/0/method": "POST", "/operations/1/http/run/method": "PUT" });
    assert_eq!(
        warnings(json!({}), posts),
        ["the run sends PUT / with no approval", "precondition 1 sends POST /ready with no approval"]
    );
    let moved = warnings(json!({}), json!({ "/targets/1/environment": "staging" }));
    assert_eq!(moved, ["the policies of staging replace those of production"]);
}
