//! Operations in a delegated cloud project. The end-to-end suite has the signatures checked.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use futures::executor::block_on;
use mnemose_domain::{
    lifecycle::State,
    principal::{Principal, Role},
    request::Request,
    system,
    tenant::Tier,
    text::Email,
};
use mnemose_store::{
    Refusal, WebReply, WebRequest,
    artifacts::{self, Action, Listing},
    cloud_projects::{self, Delegation},
    commands, identity, tenants,
};
use serde_json::{Value, json};

use crate::{
    ROOT, request,
    shop::{Shop, access, everything_kept},
};

const ACCOUNT: &str = "123456789012";
const ROLE: &str = "arn:aws:iam::123456789012:role/mnemose";
const POOL: &str = "projects/42/locations/global/workloadIdentityPools/pool/providers/oidc";
const AWS: Delegation =
    Delegation { provider: "aws", project_id: ACCOUNT, act_as: Some(ROLE), identity_provider: None };
const GCP: Delegation = Delegation {
    provider: "gcp",
    project_id: ACCOUNT,
    act_as: Some("ops@shop.iam.gserviceaccount.com"),
    identity_provider: Some(POOL),
};
/// In every credential that the clouds give.
const CREDENTIAL: &str = "short-lived-credential";

struct Clouds {
    shop: Shop,
    sent: Rc<RefCell<Vec<WebRequest>>>,
}

/// Both clouds trust only the system tenant, and their APIs echo every header.
fn answer(request: &WebRequest) -> WebReply {
    let reply = |status, body: String| WebReply { status, body: body.into() };
    let is_trusted = |token: &str| claims(token)["sub"] == format!("mnemose:test:tenant:{}", system::TENANT);
    match (request.url.as_str(), token_in(request)) {
        ("https://sts.eu-west-1.amazonaws.com/", Some(token)) if is_trusted(&token) => {
            let keys = format!(
                "<AccessKeyId>ASIA</AccessKeyId><SecretAccessKey>{CREDENTIAL}-1</SecretAccessKey><SessionToken>{CREDENTIAL}/2</SessionToken>"
            );
            let result = format!(
                "<AssumeRoleWithWebIdentityResult><Credentials>{keys}</Credentials></AssumeRoleWithWebIdentityResult>"
            );
            reply(
                200,
                format!("<AssumeRoleWithWebIdentityResponse>{result}</AssumeRoleWithWebIdentityResponse>"),
            )
        }
        ("https://sts.eu-west-1.amazonaws.com/", Some(token)) => reply(
            403,
            format!(
                "<ErrorResponse><Error><Code>AccessDenied</Code><Message>not {token}</Message></Error></ErrorResponse>"
            ),
        ),
        ("https://sts.googleapis.com/v1/token", Some(token)) if is_trusted(&token) => {
            reply(200, json!({ "access_token": format!("{CREDENTIAL}-3") }).to_string())
        }
        ("https://sts.googleapis.com/v1/token", Some(token)) => {
            reply(400, json!({ "error_description": format!("not {token}") }).to_string())
        }
        (url, _) if url.ends_with(":generateAccessToken") => {
            reply(200, json!({ "accessToken": format!("{CREDENTIAL}-4") }).to_string())
        }
        _ => reply(200, json!(request.headers).to_string()),
    }
}

fn token_in(request: &WebRequest) -> Option<String> {
    let mut form: BTreeMap<String, String> = serde_urlencoded::from_str(request.body.as_ref()?).ok()?;
    form.remove("WebIdentityToken").or(form.remove("subject_token"))
}

fn claims(token: &str) -> Value {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token.split('.').nth(1).unwrap()).unwrap()).unwrap()
}

fn change_in(provider: &str) -> Request {
    request(provider, Some("web"), json!({}))
}

impl Clouds {
    fn new() -> Self {
        let clouds = Self { shop: Shop::new(), sent: Rc::default() };
        let sent = clouds.sent.clone();
        clouds.shop.world.serve(move |request| {
            sent.borrow_mut().push(request.clone());
            Some(answer(request))
        });
        for key in ["aws", "gcp"] {
            let listing = Listing { key, provider: key, name: key, description: "" };
            block_on(artifacts::publish(&clouds.shop.services, &ROOT, &listing)).unwrap();
        }
        clouds.set_up(&ROOT);
        clouds
    }

    fn set_up(&self, admin: &Principal) {
        let operation = |name: &str| {
            let http = json!({
                "origin": name,
                "cloud": { "provider": name, "project": ACCOUNT },
                "preconditions": [{ "path": "/ready" }],
                "run": { "method": "POST", "path": "/change", "json": {} },
                "verify": { "path": "/changed", "expect": { "status": 200 } },
            });
            json!({ "name": name, "risk": "mutating", "targets": ["web"], "http": http })
        };
        let declare = |catalog: &mut Value| {
            catalog["operations"] = json!([operation("aws"), operation("gcp")]);
            catalog["origins"] = json!([
                { "name": "aws", "url": "https://ssm.eu-west-1.amazonaws.com" },
                { "name": "gcp", "url": "https://run.googleapis.com" },
            ]);
        };
        self.shop.apply(admin, declare).unwrap();
        for delegation in [AWS, GCP] {
            block_on(artifacts::change(&self.shop.services, admin, delegation.provider, Action::Install))
                .unwrap();
            block_on(cloud_projects::delegate(&self.shop.services, admin, &delegation)).unwrap();
        }
    }

    fn urls(&self) -> Vec<String> {
        self.sent.borrow().iter().map(|request| request.url.clone()).collect()
    }
}

#[test]
fn nothing_is_minted_or_sent_until_the_command_has_passed_the_gate() {
    let clouds = Clouds::new();
    let shop = &clouds.shop;
    assert_eq!(shop.run(Request { dry_run: true, ..change_in("aws") }).progress.state, State::Previewed);
    let id = shop.ask(&ROOT, change_in("aws"));
    assert_eq!((shop.state(id), clouds.urls().len()), (State::AwaitingApproval, 0));
    assert_eq!(
        shop.command(id).gate.preview.unwrap().request.unwrap()["credentialsOf"],
        format!("the aws project {ACCOUNT}, as {ROLE}")
    );

    shop.approve(&ROOT, id).unwrap();
    shop.settle();
    assert_eq!(shop.state(id), State::Verified);
    let calls =
        ["ready", "change", "changed"].map(|path| format!("https://ssm.eu-west-1.amazonaws.com/{path}"));
    assert_eq!(clouds.urls()[1..], calls);
    let claims = claims(&token_in(&clouds.sent.borrow()[0]).unwrap());
    assert_eq!((&claims["aud"], &claims["command"]), (&json!("sts.amazonaws.com"), &json!(id)));
    assert_eq!(claims["exp"].as_i64().unwrap() - claims["iat"].as_i64().unwrap(), 300);
}

#[test]
fn no_token_or_credential_is_kept_though_the_cloud_echoes_them() {
    let clouds = Clouds::new();
    for provider in ["aws", "gcp"] {
        assert_eq!(clouds.shop.run(change_in(provider)).progress.state, State::Verified);
    }
    let kept = everything_kept(&clouds.shop.world);
    for masked in
        ["[secret aws-session-token]", "Bearer [secret gcp-access-token]", "/eu-west-1/ssm/aws4_request"]
    {
        assert!(kept.contains(masked), "{masked}");
    }
    assert!(!kept.contains(CREDENTIAL));
    assert!(clouds.sent.borrow().iter().filter_map(token_in).all(|token| !kept.contains(&token)));
}

#[test]
fn a_tenant_that_delegates_anothers_project_is_still_only_itself() {
    let clouds = Clouds::new();
    let (shop, services) = (&clouds.shop, &clouds.shop.services);
    let tenant = block_on(tenants::create(services, &ROOT, "other", "Other", Tier::Free)).unwrap().id;
    block_on(tenants::appoint_person(services, &ROOT, "other", Email::parse("ana@example.com").unwrap()))
        .unwrap();
    let ana = block_on(identity::by_access(&*services.db, &access("ana"), None)).unwrap().unwrap();
    clouds.set_up(&ana);

    for provider in ["aws", "gcp"] {
        let id = shop.ask(&ana, change_in(provider));
        shop.approve(&ana, id).unwrap();
        shop.settle();
        let progress = block_on(commands::find(&*services.db, &ana, id)).unwrap().command.progress;
        let cause = progress.failure.unwrap();
        assert_eq!(progress.state, State::Refused);
        assert!(
            cause.contains(&format!("no credentials to mnemose:test:tenant:{tenant}"))
                && cause.contains("not [token]"),
            "{cause}"
        );
    }
    assert_eq!(
        clouds.urls(),
        ["https://sts.eu-west-1.amazonaws.com/", "https://sts.googleapis.com/v1/token"]
    );
}

#[test]
fn an_approved_command_is_refused_once_its_delegation_is_disabled_revoked_or_bare() {
    let clouds = Clouds::new();
    let (shop, services) = (&clouds.shop, &clouds.shop.services);
    let waiting = [(); 3].map(|()| shop.ask(&ROOT, change_in("aws")));
    let refuses = |id, cause| {
        shop.approve(&ROOT, id).unwrap();
        shop.settle();
        shop.assert_ended(id, State::Refused, cause);
    };
    let bare =
        || block_on(cloud_projects::delegate(services, &ROOT, &Delegation { act_as: None, ..AWS })).unwrap();
    let kept = bare();
    assert_eq!(kept.act_as.as_deref(), Some(ROLE));

    block_on(artifacts::change(services, &ROOT, "aws", Action::Disable)).unwrap();
    refuses(waiting[0], "run `mnemose artifact enable aws`");
    block_on(artifacts::change(services, &ROOT, "aws", Action::Enable)).unwrap();
    block_on(cloud_projects::revoke(services, &ROOT, kept.id)).unwrap();
    refuses(waiting[1], "is not delegated to this tenant");
    bare();
    refuses(waiting[2], "no identity to act as");
    assert_eq!(clouds.urls().len(), 0);
}

#[test]
fn an_approval_does_not_carry_over_to_another_identity() {
    let Clouds { shop, sent } = Clouds::new();
    let id = shop.ask(&ROOT, change_in("aws"));
    shop.approve(&ROOT, id).unwrap();
    let other = Delegation { act_as: Some("arn:aws:iam::123456789012:role/admin"), ..AWS };
    block_on(cloud_projects::delegate(&shop.services, &ROOT, &other)).unwrap();
    shop.settle();
    shop.assert_ended(id, State::Refused, "what the preview showed has changed");
    assert!(sent.borrow().iter().all(|request| !request.url.ends_with("/change")));

    let ana = shop.person("ana", Role::Admin);
    shop.world.runtime.variables.borrow_mut().insert(system::PROFILE_VARIABLE, "prod".into());
    block_on(cloud_projects::delegate(&shop.services, &ana, &other)).unwrap();
    assert!(matches!(
        block_on(cloud_projects::delegate(&shop.services, &ana, &AWS)),
        Err(Refusal::SecondPersonNeeded(_))
    ));
}

#[test]
fn a_token_service_that_is_busy_for_a_moment_costs_no_approval() {
    let Clouds { shop, .. } = Clouds::new();
    let busy = "<ErrorResponse><Error><Code>IDPCommunicationError</Code></Error></ErrorResponse>";
    let mut first = [None, Some(WebReply { status: 400, body: busy.into() })].into_iter();
    shop.world.serve(move |request| first.next().unwrap_or_else(|| Some(answer(request))));
    assert_eq!(shop.run(change_in("aws")).progress.state, State::Verified);
}
