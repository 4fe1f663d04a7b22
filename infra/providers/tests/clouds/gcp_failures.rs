//! What the GCP extension says when it cannot go on.

use std::{env, net::TcpListener, process::Command};

use mnemose_providers::{
    Gcp,
    Goal::{Absent, Present},
    Provider,
};
use serde_json::json;

use crate::{
    gcp_project::{Project, provider_from},
    installation::Installation,
};

#[test]
fn settings_are_checked_without_a_call() {
    let faults = |settings: &[(&str, &str)]| Gcp::default().check(&Installation::new(settings).config).len();
    assert_eq!(faults(&[("gcpProject", "example-project"), ("gcpLocation", "europe-west1")]), 0);
    assert_eq!(faults(&[("gcpLocation", "the moon")]), 2);
    for project in ["123456789012", "Example Project", "short", "example-", "example/../other"] {
        assert_eq!(faults(&[("gcpProject", project)]), 1, "{project}");
    }
}

#[tokio::test]
async fn the_project_and_the_buckets_location_cannot_change_unnoticed() {
    let project = Project::start();
    let mut installation = project.after(&[Present]).await;
    installation.config.0.insert("gcpLocation".into(), "eu".into());
    assert!(installation.plan(&project.gcp, Present).await.unwrap_err().remedy.contains("gcpLocation=US"));

    installation.config.0.insert("gcpProject".into(), "other-project".into());
    for goal in [Present, Absent] {
        let failure = installation.plan(&project.gcp, goal).await.unwrap_err();
        assert!(failure.remedy.contains("gcpProject=example-project"), "{failure}");
    }
    installation.config.0.clear();
    assert_eq!(installation.reach(&project.gcp, Absent).await.unwrap().len(), 4);

    let unknown = Installation::new(&[("gcpProject", "other-project")]);
    assert!(unknown.plan(&project.gcp, Absent).await.unwrap_err().remedy.contains("check gcpProject"));
}

#[tokio::test]
async fn each_obstacle_in_the_project_is_named() {
    let project = Project::start();
    let outputs = project.gcp.outputs(&project.after(&[]).await.context()).await.unwrap();
    for (faults, expected) in [
        (
            json!({ "disabledServices": ["iam.googleapis.com"] }),
            "gcloud services enable iam.googleapis.com --project 123456789012",
        ),
        (
            json!({ "deniedPermissions": ["iam.serviceAccounts.create"] }),
            "the permission iam.serviceAccounts.create",
        ),
        (
            json!({ "deniedPermissions": ["storage.buckets.setIamPolicy"] }),
            "the permission storage.buckets.setIamPolicy",
        ),
        (json!({ "takenBuckets": [outputs.resources["bucket"]] }), "a bucket of another GCP project"),
        (json!({ "operations": "fail" }), "iam.workloadIdentityPools.create: Quota exceeded."),
        (json!({ "operations": "hang" }), "has not finished"),
    ] {
        let installation = project.after(&[]).await;
        project.stand_in.control("faults", faults).await;
        let failure = installation.reach(&project.gcp, Present).await.unwrap_err();
        assert!(format!("{failure:?}").contains(expected), "{failure:?}");
    }
}

#[tokio::test]
async fn bad_credentials_and_endpoints_are_named_and_no_secret_is() {
    let project = Project::start();
    for (pointer, value, expected) in [
        ("/credentials/refresh_token", "revoked-secret", "gcloud auth application-default login"),
        ("/credentials/quota_project_id", "quota-project", "quota-project"),
        (
            "/variables/CLOUDSDK_API_ENDPOINT_OVERRIDES_IAM",
            "http://iam.example.com/",
            "OVERRIDES_IAM is neither",
        ),
    ] {
        let mut greeting = project.stand_in.greeting.clone();
        *greeting.pointer_mut(pointer).unwrap() = value.into();
        let failure = project.after(&[]).await.plan(&provider_from(&greeting), Present).await.unwrap_err();
        let said = format!("{failure:?}");
        assert!(said.contains(expected), "{said}");
        for secret in ["refresh_token", "client_secret"] {
            assert!(!said.contains(greeting["credentials"][secret].as_str().unwrap()), "{said}");
        }
    }
}

#[tokio::test]
async fn the_project_is_noted_again_after_the_state_is_lost() {
    let project = Project::start();
    let mut installation = project.after(&[Present]).await;
    installation.notes.take();
    installation.reach(&project.gcp, Present).await.unwrap();
    assert_eq!(installation.plan(&project.gcp, Present).await, Ok(vec![]));

    installation.config.0.insert("gcpProject".into(), "other-project".into());
    let failure = installation.plan(&project.gcp, Present).await.unwrap_err();
    assert!(failure.remedy.contains("gcpProject=example-project"), "{failure}");
}

#[tokio::test]
async fn a_denial_of_a_new_or_deleted_account_is_told_from_a_lacking_permission() {
    let project = Project::start();
    let installation = project.after(&[]).await;
    project.stand_in.control("faults", json!({ "deniesUnknownAccounts": true })).await;
    for (goal, accounts) in [(Present, 1), (Absent, 0), (Present, 1)] {
        installation.reach(&project.gcp, goal).await.unwrap();
        assert_eq!(installation.plan(&project.gcp, goal).await, Ok(vec![]));
        assert_eq!(project.outline().await["accounts"].as_array().unwrap().len(), accounts);
    }

    project.stand_in.control("faults", json!({ "deniedPermissions": ["iam.serviceAccounts.get"] })).await;
    let failure = installation.plan(&project.gcp, Absent).await.unwrap_err();
    assert!(failure.remedy.contains("the permission iam.serviceAccounts.get"), "{failure}");
}

/// It runs itself again, since a process's own variables cannot safely be set.
#[tokio::test]
async fn credentials_pasted_in_place_of_their_path_are_not_repeated() {
    const VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
    const PASTED: &str = r#"{"type":"authorized_user","refresh_token":"pasted-secret"}"#;
    if env::var(VARIABLE).as_deref() == Ok(PASTED) {
        let installation = Installation::new(&[("gcpProject", "example-project")]);
        return println!("{:?}", installation.plan(&Gcp::default(), Present).await);
    }
    let home = tempfile::tempdir().unwrap();
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(["credentials_pasted_in_place_of_their_path", "--nocapture"]).env(VARIABLE, PASTED);
    again.env("HOME", home.path()).env("GCE_METADATA_HOST", closed.to_string());
    let said = String::from_utf8(again.output().unwrap().stdout).unwrap();
    assert!(said.contains("could not find or open") && !said.contains("pasted-secret"), "{said}");
}
