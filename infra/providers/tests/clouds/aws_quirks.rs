//! What AWS does and moto does not, played by a wire in front of moto.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    time::Duration,
};

use async_trait::async_trait;
use aws_config::SdkConfig;
use mnemose_providers::{
    Aws, Change, Context,
    Goal::{self, Absent, Present},
    Provider, Request, Response, Result, Wire, converge,
};

use crate::{
    aws::{summary, with_policies},
    aws_moto::{ACCOUNT, Moto, aws_at},
    installation::Installation,
};

type Form = BTreeMap<String, String>;

/// `meddle` may change a request, or answer it in moto's place.
struct Front<'a, F> {
    installation: &'a Installation,
    meddle: F,
}

#[async_trait(?Send)]
impl<F: Fn(&Form, &mut Request) -> Option<Response>> Wire for Front<'_, F> {
    async fn send(&self, mut request: Request) -> std::result::Result<Response, String> {
        match (self.meddle)(&serde_urlencoded::from_bytes(request.body()).unwrap(), &mut request) {
            Some(response) => Ok(response),
            None => self.installation.send(request).await,
        }
    }

    async fn pause(&self, _: Duration) {}
}

async fn reach(
    (moto, installation): (&Moto, &Installation),
    goal: Goal,
    meddle: impl Fn(&Form, &mut Request) -> Option<Response>,
) -> Result<Vec<Change>> {
    let (aws, front) = (aws_at(&moto.url), Front { installation, meddle });
    let context = Context { wire: &front, ..installation.context() };
    let changes = aws.plan(&context, goal).await?;
    converge(&aws, &context, &changes, |_| ()).await.map(|()| changes)
}

fn refusal(status: u16, code: &str, message: &str) -> Response {
    let error = format!("<Error><Type>Sender</Type><Code>{code}</Code><Message>{message}</Message></Error>");
    http::Response::builder()
        .status(status)
        .body(format!("<ErrorResponse>{error}</ErrorResponse>").into())
        .unwrap()
}

pub async fn all(moto: &Moto) {
    let stage = (moto, &with_policies(&["a", "b", "c"]));
    refusals_name_their_remedy(stage).await;
    throttling_and_lag_are_outwaited(stage, Present).await;
    every_page_is_read(stage).await;
    another_account_is_refused(stage).await;
    throttling_and_lag_are_outwaited(stage, Absent).await;
    client_ids_are_exact_unless_the_provider_is_shared(stage).await;
}

async fn refusals_name_their_remedy(stage: (&Moto, &Installation)) {
    let deny = |form: &Form, _: &mut Request| {
        (form["Action"] == "GetRole").then(|| refusal(403, "AccessDenied", "no"))
    };
    assert_eq!(reach(stage, Absent, deny).await.unwrap_err().remedy, "allow these credentials iam:GetRole");

    let quote = "It does not match.\n\nx-amz-security-token:the-session-token";
    let failure =
        reach(stage, Present, |_, _| Some(refusal(403, "SignatureDoesNotMatch", quote))).await.unwrap_err();
    assert_eq!(failure.cause, "AWS refused sts:GetCallerIdentity: SignatureDoesNotMatch: It does not match.");

    let failure =
        reach(stage, Present, |_, _| Some(refusal(400, "Throttling", "Rate exceeded"))).await.unwrap_err();
    assert!(failure.cause.contains("Rate exceeded"), "{failure}");
}

async fn throttling_and_lag_are_outwaited(stage: (&Moto, &Installation), goal: Goal) {
    let tries = Cell::new(0);
    let reluctant =
        |form: &Form, _: &mut Request| match (tries.replace(tries.get() + 1) % 3, &*form["Action"]) {
            (1, "CreateRole") => Some(refusal(400, "MalformedPolicyDocument", "Invalid principal in policy")),
            (1, "AttachRolePolicy") => Some(refusal(404, "NoSuchEntity", "The role cannot be found.")),
            (1, "DeleteRole") => Some(refusal(409, "DeleteConflict", "Detach all policies first.")),
            (0 | 1, _) => Some(refusal(400, "Throttling", "Rate exceeded")),
            _ => None,
        };
    assert_eq!(reach(stage, goal, reluctant).await.unwrap().len(), 5);
    assert_eq!(reach(stage, goal, |_, _| None).await, Ok(vec![]));
}

async fn every_page_is_read(stage: (&Moto, &Installation)) {
    let pages = Cell::new(0);
    let one_a_page = |form: &Form, request: &mut Request| {
        if form["Action"] == "ListAttachedRolePolicies" {
            pages.set(pages.get() + 1);
            request.body_mut().extend(b"&MaxItems=1");
        }
        None
    };
    assert_eq!(reach(stage, Present, one_a_page).await, Ok(vec![]));
    assert!(pages.get() >= 3);
}

async fn another_account_is_refused(stage: (&Moto, &Installation)) {
    let elsewhere = |_: &Form, request: &mut Request| {
        request.headers_mut().insert("x-moto-account-id", "210987654321".parse().unwrap());
        None
    };
    for goal in [Present, Absent] {
        let failure = reach(stage, goal, elsewhere).await.unwrap_err();
        assert!(failure.cause.contains(ACCOUNT) && failure.cause.contains("210987654321"), "{failure}");
    }
}

/// moto cannot change a provider's client ids, so this sees only what is asked of it.
async fn client_ids_are_exact_unless_the_provider_is_shared(stage: (&Moto, &Installation)) {
    let (moto, mark) = (stage.0, stage.1.context().mark());
    let arn = format!("arn:aws:iam::{ACCOUNT}:oidc-provider/api.example.com");
    let (provider, asked) = (("OpenIDConnectProviderArn", arn.as_str()), RefCell::new(Vec::new()));
    let listen = |form: &Form, _: &mut Request| {
        asked.borrow_mut().push(format!("{} {}", form["Action"], form.get("ClientID")?));
        assert_eq!(form[provider.0], arn);
        Some(Response::default())
    };
    let add = "AddClientIDToOpenIDConnectProvider sts.amazonaws.com";

    let theirs = [("Url", "https://api.example.com"), ("ClientIDList.member.1", "their app")];
    moto.iam("CreateOpenIDConnectProvider", &theirs).await;
    assert_eq!(
        summary(&reach(stage, Present, listen).await.unwrap())[0],
        "Update AWS OIDC provider api.example.com"
    );
    assert_eq!(asked.take(), [add]);

    let tag = [provider, ("Tags.member.1.Key", "mnemose"), ("Tags.member.1.Value", &mark)];
    moto.iam("TagOpenIDConnectProvider", &tag).await;
    reach(stage, Present, listen).await.unwrap();
    assert_eq!(asked.take(), [add, "RemoveClientIDFromOpenIDConnectProvider their app"]);
}

#[tokio::test]
async fn nothing_is_sent_without_credentials_or_in_the_clear() {
    let staging = with_policies(&[]);
    let unsigned = Aws::configured(SdkConfig::builder().endpoint_url("http://127.0.0.1:1").build());
    assert!(staging.plan(&unsigned, Present).await.unwrap_err().remedy.contains("AWS_PROFILE"));
    let failure = staging.plan(&aws_at("http://iam.invalid"), Present).await.unwrap_err();
    assert!(failure.remedy.contains("AWS_ENDPOINT_URL_IAM"), "{failure}");
    assert_eq!(staging.calls.get(), 0);
}
