//! What the GCP extension makes, repairs and removes.

use mnemose_providers::{
    Action, Change, Context, Failure,
    Goal::{self, Absent, Present},
    Provider, converge,
};
use serde_json::{Value, json};

use crate::{
    every_call::converges,
    gcp_project::{Paths, Project},
    installation::Installation,
};

fn steps(changes: &[Change]) -> Vec<(Action, &'static str)> {
    changes.iter().map(|change| (change.action, change.kind)).collect()
}

#[tokio::test]
async fn an_install_trusts_one_subject_and_a_second_plans_nothing() {
    let project = Project::start();
    let installation = project.after(&[]).await;
    let foretold = project.gcp.outputs(&installation.context()).await.unwrap();
    assert_eq!(installation.plan(&project.gcp, Present).await.unwrap().len(), 6);
    assert!(installation.notes.borrow().is_empty());
    installation.reach(&project.gcp, Present).await.unwrap();
    assert_eq!(installation.plan(&project.gcp, Present).await, Ok(vec![]));

    let outline = project.outline().await;
    let [pool, provider, account, bucket] =
        ["pools", "providers", "accounts", "buckets"].map(|all| &outline[all][0]);
    let subject = installation.context().subject();
    assert_eq!(provider["oidc"], json!({ "issuerUri": "https://api.example.com" }));
    assert_eq!(provider["attributeCondition"], format!("assertion.sub == '{subject}'"));
    let principal =
        format!("principal://iam.googleapis.com/{}/subject/{subject}", pool["name"].as_str().unwrap());
    assert_eq!(
        account["bindings"],
        json!([{ "role": "roles/iam.workloadIdentityUser", "members": [principal] }])
    );
    let member = format!("serviceAccount:{}", account["email"].as_str().unwrap());
    assert_eq!(bucket["bindings"][1], json!({ "role": "roles/storage.objectUser", "members": [member] }));
    assert_eq!(
        bucket["iamConfiguration"],
        json!({ "uniformBucketLevelAccess": { "enabled": true }, "publicAccessPrevention": "enforced" })
    );
    let registration = foretold.registration.unwrap();
    assert_eq!(
        json!([registration.project_id, registration.act_as, registration.identity_provider]),
        json!(["example-project", account["email"], provider["name"]])
    );

    installation.reach(&project.gcp, Absent).await.unwrap();
    let left = project.outline().await;
    assert_eq!([&left["pools"][0]["state"], &left["providers"][0]["state"]], ["DELETED"; 2]);
    assert_eq!([&left["accounts"], &left["buckets"]], [&json!([]); 2]);
    installation.reach(&project.gcp, Present).await.unwrap();
    assert_eq!(project.outline().await, outline);
}

async fn fails_at_every_call(before: &[Goal], goals: (Goal, Goal)) {
    let project = Project::start();
    let outline = async |_: &_| {
        let mut outline = project.outline().await;
        for kind in ["pools", "providers"] {
            outline[kind].as_array_mut().unwrap().retain(|resource| resource["state"] != "DELETED");
        }
        outline
    };
    let first = project.after(before).await;
    project.stand_in.control("save", json!({})).await;
    let start = async || {
        project.stand_in.control("restore", json!({})).await;
        let mut installation = Installation::new(&[]);
        (installation.config, installation.notes) = (first.config.clone(), first.notes.clone());
        installation
    };
    converges(&project.gcp, goals, start, outline).await;
}

#[tokio::test]
async fn an_install_that_fails_at_any_call_is_finished_by_the_next() {
    fails_at_every_call(&[], (Present, Present)).await;
}

#[tokio::test]
async fn an_install_that_fails_at_any_call_can_be_destroyed() {
    fails_at_every_call(&[], (Present, Absent)).await;
}

#[tokio::test]
async fn a_reinstall_that_fails_at_any_call_is_finished_by_the_next() {
    fails_at_every_call(&[Present, Absent], (Present, Present)).await;
}

#[tokio::test]
async fn a_destroy_that_fails_at_any_call_is_finished_by_the_next() {
    fails_at_every_call(&[Present], (Absent, Absent)).await;
}

#[tokio::test]
async fn each_drift_is_planned_by_its_field_and_repaired() {
    let project = Project::start();
    let installation = project.after(&[Present]).await;
    let Paths { pool, provider, account, bucket, member } = project.paths(&installation).await;
    let expected = project.outline().await;
    let patch = |path: &str, field: &str, value: Value| {
        ("PATCH", format!("{path}?updateMask={field}"), json!({ field: value }))
    };
    let oidc = |field: &str, value: Value| {
        patch(&provider, "oidc", json!({ "issuerUri": "https://api.example.com", field: value }))
    };
    let access = |value: Value| ("PATCH", bucket.clone(), json!({ "iamConfiguration": value }));
    let mut trust = expected["accounts"][0]["bindings"].clone();
    trust[0]["members"].as_array_mut().unwrap().push("user:sam@example.com".into());
    let mut roles = expected["buckets"][0]["bindings"].clone();
    roles.as_array_mut().unwrap().push(json!({ "role": "roles/storage.admin", "members": [member] }));

    for (field, (method, path, body)) in [
        ("disabled", patch(&pool, "disabled", json!(true))),
        ("disabled", patch(&provider, "disabled", json!(true))),
        ("disabled", ("POST", format!("{account}:disable"), json!({}))),
        ("condition", patch(&provider, "attributeCondition", json!("true"))),
        ("mapping", patch(&provider, "attributeMapping", json!({ "google.subject": "assertion.aud" }))),
        ("issuer", oidc("issuerUri", json!("https://other.example.com"))),
        ("audiences", oidc("allowedAudiences", json!(["sts.amazonaws.com"]))),
        ("uploaded keys", oidc("jwksJson", json!(r#"{"keys":[]}"#))),
        ("discovery", oidc("discoveryUri", json!("https://api.example.com/.well-known/other"))),
        ("grants", ("POST", format!("{account}:setIamPolicy"), json!({ "policy": { "bindings": trust } }))),
        ("grants", ("PUT", format!("{bucket}/iam"), json!({ "bindings": roles }))),
        ("public access prevention", access(json!({ "publicAccessPrevention": "inherited" }))),
        ("uniform access", access(json!({ "uniformBucketLevelAccess": { "enabled": false } }))),
    ] {
        project.as_owner(method, &path, body).await;
        let changes = installation.reach(&project.gcp, Present).await.unwrap();
        let [Change { action: Action::Update, from, to, .. }] = &changes[..] else {
            panic!("{field}: {changes:?}")
        };
        assert_ne!(from.get(field), to.get(field), "{field}");
        assert_eq!(project.outline().await, expected, "{field}");
    }
    for path in [pool, provider, account, bucket] {
        project.as_owner("DELETE", &path, json!({})).await;
        installation.reach(&project.gcp, Present).await.unwrap();
        assert_eq!(project.outline().await, expected, "{path}");
    }
}

#[tokio::test]
async fn other_providers_in_the_pool_are_disabled_and_kept() {
    let project = Project::start();
    let installation = project.after(&[Present]).await;
    let pool = project.paths(&installation).await.pool;
    for id in ["second", "third"] {
        let body = json!({ "oidc": { "issuerUri": "https://other.example.com" }, "attributeMapping": { "google.subject": "assertion.sub" } });
        project
            .as_owner("POST", &format!("{pool}/providers?workloadIdentityPoolProviderId={id}"), body)
            .await;
    }
    let changes = installation.reach(&project.gcp, Present).await.unwrap();
    assert_eq!(changes[0].from["other enabled providers"], "second, third");
    let outline = project.outline().await;
    assert_eq!([0, 1, 2].map(|index| outline["providers"][index]["disabled"] == true), [false, true, true]);
}

#[tokio::test]
async fn other_peoples_bindings_stay_with_their_conditions() {
    let project = Project::start();
    let installation = project.after(&[Present]).await;
    let Paths { account, bucket, .. } = project.paths(&installation).await;
    let condition =
        json!({ "title": "For now", "expression": "request.time < timestamp('2040-01-01T00:00:00Z')" });
    let theirs =
        |role: &str| json!({ "role": role, "members": ["user:sam@example.com"], "condition": condition });
    let policy = |role: &str| json!({ "version": 3, "bindings": [theirs(role)] });
    let (on_account, on_bucket) = ("roles/iam.serviceAccountViewer", "roles/storage.objectUser");
    project
        .as_owner("POST", &format!("{account}:setIamPolicy"), json!({ "policy": policy(on_account) }))
        .await;
    project.as_owner("PUT", &format!("{bucket}/iam"), policy(on_bucket)).await;

    assert_eq!(installation.reach(&project.gcp, Present).await.unwrap().len(), 2);
    let outline = project.outline().await;
    assert_eq!(outline["accounts"][0]["bindings"][0], theirs(on_account));
    assert_eq!(outline["buckets"][0]["bindings"][0], theirs(on_bucket));
}

#[tokio::test]
async fn namesakes_are_refused_never_deleted_and_adopted_when_asked() {
    let project = Project::start();
    let mut installation = project.after(&[]).await;
    let stale_plan = installation.plan(&project.gcp, Present).await.unwrap();
    project.after(&[Present]).await;
    let theirs = project.outline().await;
    installation.baseline.account_id = "1e".repeat(16);

    assert!(installation.plan(&project.gcp, Present).await.unwrap_err().remedy.contains("--adopt"));
    for change in stale_plan.iter().filter(|change| !change.kind.ends_with("binding")) {
        let failure = project.gcp.apply(&installation.context(), change).await.unwrap_err();
        assert!(failure.cause.contains(change.kind) && failure.remedy.contains("--adopt"), "{failure}");
        let deletion = Change::bare(Action::Delete, change.kind, &change.name);
        assert_eq!(
            project.gcp.destroy(&installation.context(), &deletion).await,
            Err(Failure::unmarked(change.kind, &change.name))
        );
    }
    assert_eq!(installation.reach(&project.gcp, Absent).await, Ok(vec![]));
    assert_eq!(project.outline().await, theirs);

    installation.adopt = true;
    let kinds = ["GCP identity pool", "GCP identity provider", "GCP service account", "GCP bucket"];
    assert_eq!(
        steps(&installation.reach(&project.gcp, Present).await.unwrap()),
        kinds.map(|kind| (Action::Adopt, kind))
    );
    installation.adopt = false;
    assert_eq!(installation.plan(&project.gcp, Present).await, Ok(vec![]));
}

#[tokio::test]
async fn a_bucket_with_objects_is_kept_after_the_trust_is_revoked() {
    let project = Project::start();
    let installation = project.after(&[Present]).await;
    let bucket = project.paths(&installation).await.bucket;
    project.as_owner("POST", &format!("/upload{bucket}/o?uploadType=media&name=report"), json!("kept")).await;
    let before = project.outline().await;

    let failure = installation.reach(&project.gcp, Absent).await.unwrap_err();
    assert!(
        failure.cause.contains("holds objects") && failure.remedy.contains("gcloud storage rm"),
        "{failure}"
    );
    assert_eq!(
        steps(&installation.plan(&project.gcp, Absent).await.unwrap()),
        [(Action::Delete, "GCP bucket")]
    );
    installation.reach(&project.gcp, Present).await.unwrap();
    assert_eq!(project.outline().await, before);
}

#[tokio::test]
async fn environments_with_awkward_names_share_a_project() {
    let project = Project::start();
    let installation = project.after(&[]).await;
    let long = "x".repeat(39);
    let environments =
        ["1", "google", "ninechars-a", "ninechars-b", &format!("{long}a"), &format!("{long}b")];
    for environment in environments {
        let context = Context { environment, ..installation.context() };
        let changes = project.gcp.plan(&context, Present).await.unwrap();
        converge(&project.gcp, &context, &changes, |_| ()).await.unwrap();
    }
    for (kind, all) in project.outline().await.as_object().unwrap() {
        assert_eq!(all.as_array().unwrap().len(), environments.len(), "{kind}");
    }
}
