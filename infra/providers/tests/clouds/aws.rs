//! The AWS extension against moto. That takes seconds to start, so each test runs several stories on one.

use mnemose_domain::system;
use mnemose_providers::{
    Action, Change, Failure,
    Goal::{Absent, Present},
    Provider, converge,
};
use serde_json::{Value, json};

use crate::{
    aws_moto::{ACCOUNT, Moto, ROLE, TRUST_ALL, aws_at, policy},
    every_call::converges,
    installation::Installation,
};

pub fn with_policies(names: &[&str]) -> Installation {
    let policies: Vec<_> = names.iter().copied().map(policy).collect();
    Installation::new(&[("enableAwsExtension", "true"), ("awsPolicies", &policies.join(","))])
}

pub fn summary(changes: &[Change]) -> Vec<String> {
    let last_part = |name: &str| name.rsplit('/').next().unwrap().to_owned();
    changes
        .iter()
        .map(|change| format!("{:?} {} {}", change.action, change.kind, last_part(&change.name)))
        .collect()
}

fn installed(issuer: &str, policies: &[&str]) -> Value {
    let provider = format!("arn:aws:iam::{ACCOUNT}:oidc-provider/{issuer}");
    json!({
        "providers": [provider],
        "roles": ["mnemose-staging"],
        "trust": [{ "Version": "2012-10-17", "Statement": [{
            "Effect": "Allow",
            "Action": "sts:AssumeRoleWithWebIdentity",
            "Principal": { "Federated": provider },
            "Condition": { "StringEquals": {
                format!("{issuer}:aud"): "sts.amazonaws.com",
                format!("{issuer}:sub"): format!("mnemose:staging:tenant:{}", system::TENANT),
            } },
        }] }],
        "policies": policies,
        "tags": [format!("mnemose:{}:staging", "0f".repeat(16))],
    })
}

#[tokio::test]
async fn an_install_keeps_exactly_its_own_trust_and_touches_nothing_else() {
    let moto = Moto::start().await;
    from_install_through_drift_to_destroy(&moto).await;
    moto.reset().await;
    namesakes_are_never_deleted(&moto).await;
    moto.reset().await;
    crate::aws_quirks::all(&moto).await;
}

async fn from_install_through_drift_to_destroy(moto: &Moto) {
    let (aws, empty, mut staging) =
        (aws_at(&moto.url), moto.outline().await, with_policies(&["a", "b", "a"]));
    let foreseen = aws.outputs(&staging.context()).await.unwrap();
    assert_eq!(staging.plan(&aws, Present).await.unwrap().len(), 4);
    assert_eq!((moto.outline().await, staging.notes.borrow().len()), (empty.clone(), 0));

    staging.reach(&aws, Present).await.unwrap();
    assert_eq!(moto.outline().await, installed("api.example.com", &["a", "b"]));
    assert_eq!(staging.plan(&aws, Present).await, Ok(vec![]));
    assert_eq!(aws.outputs(&staging.context()).await.unwrap(), foreseen);
    let registration = foreseen.registration.unwrap();
    assert_eq!(registration.project_id, ACCOUNT);
    assert_eq!(registration.act_as, "arn:aws:iam::123456789012:role/mnemose-staging");

    // The same trust in another spelling is no drift.
    let mut trust = installed("api.example.com", &[])["trust"][0].take();
    trust["Statement"][0]["Action"] = json!(["sts:AssumeRoleWithWebIdentity"]);
    moto.iam("UpdateAssumeRolePolicy", &[ROLE, ("PolicyDocument", &format!("{trust:#}"))]).await;
    assert_eq!(staging.plan(&aws, Present).await, Ok(vec![]));
    trust["Statement"][0]["Condition"]["StringEquals"]["api.example.com:sub"] =
        json!([staging.context().subject(), "another"]);
    moto.iam("UpdateAssumeRolePolicy", &[ROLE, ("PolicyDocument", &trust.to_string())]).await;
    assert_eq!(summary(&staging.plan(&aws, Present).await.unwrap()), ["Update AWS role mnemose-staging"]);

    moto.widen_role().await;
    moto.iam("DetachRolePolicy", &[ROLE, ("PolicyArn", &policy("b"))]).await;
    staging.baseline.issuer = "https://new.example.com".into();
    let repairs = staging.reach(&aws, Present).await.unwrap();
    let expected = [
        "Create AWS OIDC provider new.example.com",
        "Delete AWS policy attachment c",
        "Delete AWS inline policy extra",
        "Update AWS role mnemose-staging",
        "Create AWS policy attachment b",
        "Delete AWS OIDC provider api.example.com",
    ];
    assert_eq!(summary(&repairs), expected);
    assert_eq!(
        [&repairs[3].from["description"], &repairs[3].from["longest session"]],
        ["<mine> & yours", "43200"]
    );
    assert_eq!(moto.outline().await, installed("new.example.com", &["a", "b"]));
    assert_eq!(staging.plan(&aws, Present).await, Ok(vec![]));

    staging.notes.take();
    assert_eq!(summary(&staging.reach(&aws, Present).await.unwrap()), ["Adopt AWS account 123456789012"]);
    assert_eq!(staging.notes.borrow()["account"], ACCOUNT);

    let failure = with_policies(&["absent"]).reach(&aws, Present).await.unwrap_err();
    assert!(failure.cause.contains("policy/absent") && failure.remedy.contains("awsPolicies"), "{failure:?}");

    staging.baseline.issuer.clear();
    staging.reach(&aws, Absent).await.unwrap();
    assert_eq!(moto.outline().await, empty);
}

async fn namesakes_are_never_deleted(moto: &Moto) {
    let (aws, mut staging) = (aws_at(&moto.url), with_policies(&["a"]));
    let stale_plan = staging.plan(&aws, Present).await.unwrap();
    let provider = [("Url", "https://api.example.com"), ("ClientIDList.member.1", "sts.amazonaws.com")];
    moto.iam("CreateOpenIDConnectProvider", &provider).await;
    moto.iam("CreateRole", &[ROLE, ("Path", "/team/"), ("AssumeRolePolicyDocument", TRUST_ALL)]).await;
    moto.widen_role().await;
    let theirs = moto.outline().await;

    assert!(staging.plan(&aws, Present).await.unwrap_err().remedy.contains("--adopt"));
    assert!(
        converge(&aws, &staging.context(), &stale_plan, |_| ()).await.unwrap_err().remedy.contains("--adopt")
    );
    assert_eq!(staging.plan(&aws, Absent).await, Ok(vec![]));
    for made in &stale_plan[..2] {
        let deletion = Change::bare(Action::Delete, made.kind, &made.name);
        assert_eq!(
            aws.destroy(&staging.context(), &deletion).await,
            Err(Failure::unmarked(made.kind, &made.name))
        );
    }
    assert_eq!(moto.outline().await, theirs);

    staging.adopt = true;
    assert_eq!(summary(&staging.reach(&aws, Present).await.unwrap())[0], "Adopt AWS role mnemose-staging");
    assert_eq!(moto.outline().await, installed("api.example.com", &["a"]));
    let outputs = aws.outputs(&staging.context()).await.unwrap();
    assert_eq!(outputs.resources["role"], "arn:aws:iam::123456789012:role/team/mnemose-staging");
    staging.reach(&aws, Absent).await.unwrap();
    let left = moto.outline().await;
    assert_eq!((&left["roles"], &left["providers"]), (&json!([]), &theirs["providers"]));
}

#[tokio::test]
async fn install_and_destroy_converge_after_a_failure_at_any_call() {
    let moto = Moto::start().await;
    let (aws, outline) = (aws_at(&moto.url), async |_: &Installation| moto.outline().await);
    let empty = async || {
        moto.reset().await;
        with_policies(&["a"])
    };
    let full = async || {
        let staging = with_policies(&["a"]);
        staging.reach(&aws, Present).await.unwrap();
        staging
    };
    converges(&aws, (Present, Present), &empty, &outline).await;
    converges(&aws, (Present, Absent), &empty, &outline).await;
    converges(&aws, (Absent, Absent), &full, &outline).await;
}

#[tokio::test]
async fn an_update_converges_after_a_failure_at_any_call() {
    let moto = Moto::start().await;
    let aws = aws_at(&moto.url);
    let outdated = async || {
        with_policies(&["a"]).reach(&aws, Present).await.unwrap();
        let mut staging = with_policies(&["b"]);
        staging.baseline.issuer = "https://new.example.com".into();
        staging
    };
    converges(&aws, (Present, Present), outdated, async |_: &Installation| moto.outline().await).await;
}

#[test]
fn only_the_arn_of_a_managed_policy_is_accepted() {
    let faults =
        |text| aws_at("http://127.0.0.1:1").check(&Installation::new(&[("awsPolicies", text)]).config).len();
    assert_eq!(faults("arn:aws:iam::aws:policy/job-function/Billing, arn:aws:iam::123456789012:policy/a"), 0);
    assert_eq!(
        faults("ReadOnlyAccess,arn:aws:iam::aws:role/a,arn:aws:iam::12:policy/a,arn:aws:iam::aws:policy/*"),
        4
    );
}
