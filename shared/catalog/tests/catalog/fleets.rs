use mnemose_catalog::{Catalog, Kind, fleet};
use mnemose_domain::{autonomy::Bound, terms::Terms};
use serde_json::{Value, json};

use crate::{edited, plan};

/// The sample catalog with two fleets and, as its third operation, a playbook.
fn with(edits: Value) -> Catalog {
    let staging = json!({ "environment": "staging" });
    let mut all = json!({
        "/fleets": [{ "name": "main" }, { "name": "lab", "inventory": ["lab.ini"], "environment": "lab" }],
        "/servers": [
            { "name": "www2", "fleet": "main", "groups": ["www"] },
            { "name": "www1", "fleet": "main", "groups": ["canary", "www"], "vars": staging },
            { "name": "pg1", "fleet": "main", "groups": ["canary", "pg"], "vars": staging },
            { "name": "toy", "fleet": "lab", "groups": ["www"] },
        ],
        "/repository": { "digest": "d1", "commit": "c1" },
        "/operations/2": {
            "name": "site",
            "risk": "mutating",
            "targets": ["www"],
            "input": { "properties": { "motd": {} } },
            "ansible": { "playbook": "site.yml", "verify": "unchanged" },
        },
    });
    all.as_object_mut().unwrap().extend(edits.as_object().unwrap().clone());
    edited(all)
}

fn site(catalog: &Catalog, target: &str, input: Value) -> Result<Terms, String> {
    let request = json!({ "operation": "site", "target": target, "input": input });
    plan(catalog, request).map(|plan| plan.terms).map_err(|cause| cause.to_string())
}

#[test]
fn a_target_means_servers_of_one_fleet_and_environment_within_the_declared_ones() {
    let catalog = with(json!({}));
    let meant = |target| site(&catalog, target, json!({})).map(|terms| terms.target.unwrap());
    for (target, server, environment) in
        [("www2", "www2", "production"), ("www:&canary", "www1", "staging"), ("lab", "toy", "lab")]
    {
        let target = meant(target).unwrap();
        assert_eq!((target.servers, target.environment.as_str()), (vec![server.to_owned()], environment));
    }
    assert!(meant("www").unwrap_err().contains("www spans lab, main"));
    assert!(meant("www:&main").unwrap_err().contains("spans production, staging"));
    assert!(meant("canary").unwrap_err().contains("pg1 is outside"));
}

#[test]
fn no_pattern_or_flag_is_a_target() {
    let catalog = with(json!({}));
    for target in [
        "www*",
        "www1,pg1",
        "www1:pg1",
        "www1 pg1",
        "~.*",
        "!www1",
        "@hosts",
        "--become",
        "www[0]",
        "www1:&",
        "localhost",
    ] {
        assert!(site(&catalog, target, json!({})).unwrap_err().contains("matches no server"), "{target}");
    }
}

#[test]
fn an_input_cannot_set_one_of_ansibles_variables_or_give_it_orders() {
    let catalog = with(json!({}));
    assert!(site(&catalog, "www2", json!({ "motd": "{{ lookup('pipe', 'id') }}" })).is_ok());
    let hostile = [
        json!({ "ansible_host": "elsewhere" }),
        json!({ "motd": { "__ansible_vault": "x" } }),
        json!({ "motd": [{ "a": { "{{ 1 }}": 1 } }] }),
    ];
    for input in hostile {
        assert!(site(&catalog, "www2", input.clone()).unwrap_err().contains("is not valid"), "{input}");
    }
}

#[test]
fn an_unsound_declaration_is_refused_where_it_is_wrong() {
    let cases = [
        (
            "input/properties/ansible_user",
            json!({}),
            "input.properties.ansible_user: ansible_user is Ansible's own",
        ),
        ("input/properties/hostvars", json!({}), "input.properties.hostvars: hostvars is Ansible's own"),
        ("input/additionalProperties", json!(true), "input.additionalProperties: each input"),
        ("ansible/playbook", json!("../site.yml"), "ansible.playbook: a path starts from"),
        ("ansible/rollback", json!("--version"), "ansible.rollback: a path does not start"),
        ("ansible/verify", Value::Null, "ansible: an operation that changes things needs `verify`"),
        ("ansible/tags", json!(["a,b"]), "ansible.tags.0: a tag"),
        ("ansible/vars", json!({ "motd": 1 }), "ansible.vars.motd: an input has this name"),
        (
            "ansible/vars",
            json!({ "db_password": "hunter2" }),
            "ansible.vars.db_password: this looks like a secret",
        ),
        (
            "ansible/secrets",
            json!({ "mnemose_command": "x" }),
            "ansible.secrets.mnemose_command: mnemose_command is",
        ),
        ("ansible/keep", json!(true), "ansible.keep: only a read"),
        ("ansible", Value::Null, "http: an operation needs either"),
        ("idempotent", json!(true), "idempotent: a playbook may still be running"),
        ("targets", json!(["ww*"]), "targets.0: \"ww*\" matches no server"),
    ];
    for (pointer, value, expected) in cases {
        let faults = with(json!({ format!("/operations/2/{pointer}"): value })).check();
        assert!(
            matches!(&faults[..], [fault] if fault.to_string().starts_with(expected)),
            "{pointer}: {faults:?}"
        );
    }
}

#[test]
fn a_server_whose_name_would_mean_others_to_ansible_or_whose_variables_hold_a_secret_is_refused() {
    let cases = [
        (json!({ "name": "a,b" }), "its name must be"),
        (json!({ "name": "-v" }), "its name must be"),
        (json!({ "name": "www" }), "of other servers has the same name"),
        (json!({ "name": "all" }), "of other servers has the same name"),
        (json!({ "name": "toy" }), "both have it"),
        (json!({ "name": "x", "vars": { "environment": "Prod" } }), "the environment may hold only"),
        (
            json!({ "name": "x", "vars": { "db": { "password": "hunter2" } } }),
            "db.password looks like a secret",
        ),
        (json!({ "name": "x", "groups": ["main"] }), "its group main has a fleet's name"),
        (json!({ "name": "solo", "groups": ["solo"] }), ""),
    ];
    for (mut server, expected) in cases {
        server["fleet"] = "main".into();
        let catalog = with(json!({ "/servers/4": server }));
        let faults = fleet::check(&catalog.fleets, &catalog.servers).join("\n");
        assert!(faults.contains(expected) && faults.is_empty() == expected.is_empty(), "{server}: {faults}");
    }
}

#[test]
fn other_files_or_servers_void_a_command_and_another_commit_of_the_same_files_does_not() {
    let terms = |edits| site(&with(edits), "lab", json!({})).unwrap();
    let voided = |edits| terms(json!({})).voided_by(&terms(edits));
    assert_eq!(voided(json!({ "/repository/commit": "c2" })), None);
    assert!(voided(json!({ "/repository/digest": "d2" })).unwrap().starts_with("the repository has changed"));
    let grown = json!({ "/servers/4": { "name": "toy2", "fleet": "lab", "groups": ["www"] } });
    assert!(voided(grown).unwrap().starts_with("the target's list of servers has changed"));
    assert_ne!(
        terms(json!({})).operation_digest,
        terms(json!({ "/repository/digest": "d2" })).operation_digest
    );

    let changes = |edits| {
        let changes = with(json!({})).changes_to(&with(edits)).into_iter();
        changes.map(|change| (change.kind, change.loosens, change.warnings)).collect::<Vec<_>>()
    };
    assert_eq!(changes(json!({ "/repository/commit": "c2" })), [(Kind::Repository, false, vec![])]);
    assert_eq!(changes(json!({ "/repository/digest": "d2" })), [(Kind::Repository, true, vec![])]);
    let moved = vec!["the policies of staging replace those of production".to_owned()];
    assert_eq!(
        changes(json!({ "/servers/0/vars": { "environment": "staging" } })),
        [(Kind::Server, true, moved)]
    );
}

#[test]
fn a_policys_targets_bound_autonomy_server_by_server() {
    let autonomy = json!({ "verifiedRuns": 1, "perHour": 1, "targets": ["www"] });
    let policy = json!({ "name": "p", "operation": "site", "environment": "staging", "autonomy": autonomy });
    let catalog = with(json!({ "/policies/1": policy, "/operations/2/targets": ["all"] }));
    let bound = |target| site(&catalog, target, json!({})).unwrap().rules.autonomy.unwrap().target;
    assert_eq!(["www1", "pg1", "canary"].map(bound), [Bound::Within, Bound::Outside, Bound::Outside]);
}
