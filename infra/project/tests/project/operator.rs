//! The kinds that the operator acts on.

use insta::assert_snapshot;

use super::*;

const RULE: &str = "alert-rules/slow.yaml";
const SCHEDULE: &str = "schedules/morning.yaml";
const CHECK: &str = "health-checks/shop.yaml";
const MODEL: &str = "models/triage.yaml";

fn watched_shop() -> Shop {
    let shop = Shop::new();
    let declare = |file, text: &str| _ = shop.write(file, format!("apiVersion: mnemose/v1\n{text}"));
    declare(
        RULE,
        r#"kind: AlertRule
name: slow
match: { alertname: Slow }
target: "{{ alert.labels.service }}"
evidence: [{ operation: service.status }]
diagnosis: "{{ alert.labels.service }} is slow"
remedy: { operation: service.scale, input: { replicas: 3 } }
coolDown: 15m
"#,
    );
    declare(
        SCHEDULE,
        r#"kind: Schedule
name: morning
cron: "30 7 * * 1-5"
timeZone: Europe/Berlin
operation: service.scale
target: checkout
input: { replicas: 3 }
"#,
    );
    declare(CHECK, "kind: HealthCheck\nname: shop\norigin: shop\npath: /health\nfailures: 2\n");
    declare(MODEL, "kind: Model\nname: triage\norigin: shop\nmodel: small-1\nsteps: 2\n");
    shop
}

#[test]
fn each_is_read_from_its_folder() {
    let catalog = serde_json::json!(watched_shop().catalog());
    let names = ["alertRules", "schedules", "healthChecks", "models"].map(|key| &catalog[key][0]["name"]);
    assert_eq!(names, ["slow", "morning", "shop", "triage"]);
    assert_eq!(catalog["alertRules"][0]["remedy"]["input"]["replicas"], 3);
}

#[test]
fn their_errors_are_reported_where_they_stand() {
    let shop = watched_shop();
    shop.edit(RULE, "service.status", "service.staus")
        .edit(RULE, "coolDown", "cooldown")
        .edit(SCHEDULE, "Europe/Berlin", "Europe/Berlyn")
        .edit(SCHEDULE, "30 7", "30 25")
        .edit(CHECK, "origin: shop", "origin: shpo")
        .edit(MODEL, "steps: 2", "steps: two");
    assert_snapshot!(shop.errors());
}

#[test]
fn a_fault_that_only_follows_from_another_is_left_out() {
    for (file, from, to) in [
        (SCHEDULE, "target: checkout", "target: [checkout]"),
        (SCHEDULE, "input: { replicas: 3 }", "input: 3"),
        (SCHEDULE, "timeZone: Europe/Berlin", "timeZone:"),
        (RULE, "target: \"{{ alert.labels.service }}\"", "target: 7"),
        (RULE, "remedy: { operation: service.scale, input: { replicas: 3 } }", "remedy: service.scale"),
        (TARGETS, "environment: production", "environment:"),
        (SCALE, "risk: mutating", "risk: some"),
    ] {
        let errors = watched_shop().edit(file, from, to).errors();
        assert_eq!(errors.lines().count(), 1, "{errors}");
    }
}

#[test]
fn one_that_is_misplaced_or_misspelt_is_never_silently_left_out() {
    for folder in ["alertrules", "alert_rules", "alert-rule", "AlertRules"] {
        let errors = watched_shop().rename(RULE, &format!("{folder}/slow.yaml")).errors();
        assert!(errors.contains("move it to alert-rules/"), "{errors}");
    }
    for kind in ["AlertRule", "alert-rule", "Alert Rule"] {
        let shop = watched_shop();
        let errors = shop.edit(RULE, "apiVersion: mnemose/v1\n", "").edit(RULE, "AlertRule", kind).errors();
        assert!(errors.starts_with(RULE), "{errors}");
    }
}

#[test]
fn other_tools_may_keep_files_in_folders_of_the_same_names() {
    let shop = watched_shop();
    let before = shop.catalog();
    shop.write("alert-rules/node.yml", "groups:\n  - name: node\n    rules: []\n")
        .write("models/schema.yml", "version: 2\nmodels:\n  - name: orders\n")
        .write(
            "schedules/velero.yaml",
            "apiVersion: velero.io/v1\nkind: Schedule\nmetadata: { name: daily }\n",
        );
    assert_eq!(shop.catalog(), before);
}

#[test]
fn another_tools_deployments_count_against_no_limit() {
    let shop = Shop::new();
    let before = shop.catalog();
    for index in 0..2001 {
        shop.write(&format!("deployments/{index}.yaml"), "apiVersion: apps/v1\nkind: Deployment\n");
    }
    std::os::unix::fs::symlink("nowhere", shop.path("deployments/current")).unwrap();
    assert_eq!(shop.catalog(), before);
}
