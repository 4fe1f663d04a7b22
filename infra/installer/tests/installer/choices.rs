//! No command takes a profile, a domain or Access away unless it is told to.

use mnemose_domain::system::{EXECUTORS_VARIABLE, PROFILE_VARIABLE};
use mnemose_installer::Error;
use mnemose_installer::settings::{Profile, Requested};

use crate::account::Collection::{Application, Bucket, Route};
use crate::account::{Cloud, ZONE};
use crate::operator::Operator;
use crate::refusal::{assert_says, refusal};

const GATEWAY: &str = "mnemose-gateway-dev";

fn prod() -> Requested {
    Requested {
        profile: Some(Profile::Prod),
        zone_id: Some(ZONE.into()),
        api_host: Some("machines.example.com".into()),
        admins: vec!["one@example.com".into(), "two@example.com".into()],
        ..Requested::default()
    }
}

async fn installed_as_prod() -> Operator {
    let mut operator = Operator::new(Cloud::shared(0));
    operator.requested = prod();
    operator.install().await.unwrap();
    operator.requested = Requested::default();
    operator
}

fn profile(operator: &Operator) -> String {
    operator.wire.cloud().workers[GATEWAY].serving().bound(PROFILE_VARIABLE, "text").to_owned()
}

#[tokio::test(start_paused = true)]
async fn a_rollback_never_returns_to_another_profile() {
    let mut operator = Operator::installed().await;
    operator.release = operator.releases.second.clone();
    operator.install().await.unwrap();
    operator.requested = prod();
    operator.install().await.unwrap();
    assert_says(&refusal(&operator, operator.roll_back()).await, &["1.0.0", "`solo`", "--allow-downgrade"]);
}

#[tokio::test(start_paused = true)]
async fn a_failed_install_never_falls_back_to_another_profile() {
    let mut operator = Operator::installed().await;
    operator.release = operator.releases.broken.clone();
    operator.requested = prod();
    let Err(Error::NotRolledBack { second, .. }) = operator.install().await else { panic!("it went back") };
    assert_says(&second.to_string(), &["`solo`", "`prod`"]);
    assert_eq!(profile(&operator), "prod");
}

#[tokio::test(start_paused = true)]
async fn a_restore_into_an_empty_account_keeps_the_backups_choices() {
    let source = installed_as_prod().await;
    let folder = source.back_up().await.unwrap();

    let target = source.facing(Cloud::shared(0));
    target.restore(&folder).await.unwrap();
    assert_eq!(profile(&target), "prod");
    assert!(!target.wire.cloud().workers[GATEWAY].workers_dev);
    assert!(target.wire.cloud().named(Route, "machines.example.com/*").is_some());
    assert!(target.wire.cloud().named(Application, "console-dev.example.com").is_some());

    let mut beside = source.fork();
    beside.environment = "copy";
    beside.restore(&folder).await.unwrap();
    assert!(beside.wire.cloud().named(Route, "api-copy.example.com/*").is_some());

    let mut told = source.facing(Cloud::shared(0));
    told.requested = Requested { no_zone: true, profile: Some(Profile::Solo), ..Requested::default() };
    told.restore(&folder).await.unwrap();
    assert_eq!(profile(&told), "solo");
}

#[tokio::test(start_paused = true)]
async fn remembered_choices_outrank_those_of_a_backup() {
    let mut operator = Operator::installed().await;
    let folder = operator.back_up().await.unwrap();
    operator.requested = prod();
    operator.install().await.unwrap();
    operator.requested = Requested::default();
    operator.restore(&folder).await.unwrap();
    assert_eq!(profile(&operator), "prod");

    operator.wire.cloud().lose(Bucket, "mnemose-state-dev");
    operator.options.adopt = true;
    assert_says(&refusal(&operator, operator.restore(&folder)).await, &["--profile prod"]);
}

#[tokio::test(start_paused = true)]
async fn adopting_refuses_to_drop_a_choice_that_was_only_left_out() {
    let mut operator = installed_as_prod().await;
    operator.wire.cloud().lose(Bucket, "mnemose-state-dev");
    operator.options.adopt = true;
    let solo = Some(Profile::Solo);
    let forgetful: [(_, &[_]); 4] = [
        (Requested::default(), &["--profile prod", "CLOUDFLARE_ZONE_ID", "--no-zone"]),
        (Requested { profile: None, ..prod() }, &["--profile prod"]),
        (Requested { api_host: None, ..prod() }, &["machines.example.com", "--api-host"]),
        (Requested { profile: solo, admins: Vec::new(), ..prod() }, &["--admin"]),
    ];
    for (requested, parts) in forgetful {
        operator.requested = requested;
        assert_says(&refusal(&operator, operator.install()).await, parts);
    }

    for (requested, wanted) in
        [(prod(), "prod"), (Requested { profile: solo, no_zone: true, ..Requested::default() }, "solo")]
    {
        let mut operator = operator.fork();
        operator.requested = requested;
        operator.install().await.unwrap();
        assert_eq!(profile(&operator), wanted);
    }
}

#[tokio::test(start_paused = true)]
async fn executors_are_accepted_unless_refused_and_a_refusal_is_remembered() {
    let mut operator = Operator::installed().await;
    let admission = |operator: &Operator| {
        operator.wire.cloud().workers[GATEWAY].serving().bound(EXECUTORS_VARIABLE, "text").to_owned()
    };
    assert_eq!(admission(&operator), "allowed");
    for (refuses_executors, expected) in
        [(Some(true), "refused"), (None, "refused"), (Some(false), "allowed")]
    {
        operator.requested = Requested { refuses_executors, ..Requested::default() };
        operator.install().await.unwrap();
        assert_eq!(admission(&operator), expected);
    }
}
