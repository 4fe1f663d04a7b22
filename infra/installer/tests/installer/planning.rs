//! What the installer decides, given what it finds in the account.

use mnemose_domain::key::KEY_SECRET;
use mnemose_installer::state::Passphrase;
use serde_json::json;

use crate::account::Cloud;
use crate::account::Collection::{self, *};
use crate::every_step::assert_same;
use crate::operator::Operator;
use crate::refusal::{assert_says, refusal};

const GATEWAY: &str = "mnemose-gateway-dev";
const AGENT: &str = "mnemose-agent-dev";
const COMMANDS: &str = "mnemose-commands-dev";
const API: &str = "api-dev.example.com";
const API_ROUTE: &str = "api-dev.example.com/*";
const CONSOLE: &str = "console-dev.example.com";
const POLICY: &str = "mnemose-admins-dev";
const STRANGER: &str = "mnemose-dev-0";
const STORES: [(Collection, &str); 3] =
    [(Database, "mnemose-dev"), (Namespace, "mnemose-config-dev"), (Bucket, "mnemose-reports-dev")];

/// Each change as a line, with the names of the fields that an update alters.
async fn planned(operator: &Operator) -> Vec<String> {
    let changes = operator.plan().await.unwrap().changes.into_iter().map(|change| {
        let line = format!("{:?} {}", change.action, change.address);
        let fields: Vec<_> = change.fields.into_iter().map(|field| field.name).collect();
        if line.starts_with("Update") { format!("{line}: {}", fields.join(", ")) } else { line }
    });
    changes.collect()
}

#[tokio::test(start_paused = true)]
async fn planning_writes_nothing_and_neither_does_a_second_install() {
    let operator = Operator::new(Cloud::shared(1));
    let (plan, calls) = operator.wire.watch(None, planned(&operator)).await;
    assert!(plan.unwrap().iter().all(|line| line.starts_with("Create")));
    assert_eq!(calls.iter().find(|call| call.is_write), None);

    operator.install().await.unwrap();
    let (outcome, calls) = operator.wire.watch(None, operator.install()).await;
    outcome.unwrap().unwrap();
    assert_eq!(calls.iter().find(|call| call.is_write), None);
}

#[tokio::test(start_paused = true)]
async fn each_kind_of_drift_is_named_and_repaired() {
    type Drift = (fn(&mut Cloud), &'static [&'static str]);
    let drifts: &[Drift] = &[
        (
            |cloud| cloud.lose(Queue, "mnemose-events-dlq-dev"),
            &["Create queue mnemose-events-dlq-dev", "Create consumer of mnemose-events-dlq-dev"],
        ),
        (
            |cloud| cloud.edit(Queue, COMMANDS)["settings"]["delivery_paused"] = json!(true),
            &["Update queue mnemose-commands-dev: delivery_paused"],
        ),
        (
            |cloud| cloud.lose(Consumer, &cloud.id_of(Queue, COMMANDS)),
            &["Create consumer of mnemose-commands-dev"],
        ),
        (
            |cloud| cloud.edit(Consumer, &cloud.id_of(Queue, COMMANDS))["settings"]["max_retries"] = json!(0),
            &["Update consumer of mnemose-commands-dev: max_retries"],
        ),
        (
            |cloud| cloud.edit(Consumer, &cloud.id_of(Queue, COMMANDS))["script_name"] = json!(STRANGER),
            &["Update consumer of mnemose-commands-dev: worker"],
        ),
        (|cloud| cloud.lose(Route, API_ROUTE), &["Create route api-dev.example.com/*"]),
        (
            |cloud| cloud.edit(Route, API_ROUTE)["script"] = json!(STRANGER),
            &["Update route api-dev.example.com/*: worker"],
        ),
        (|cloud| cloud.lose(Record, API), &["Create DNS record api-dev.example.com"]),
        (
            |cloud| cloud.edit(Record, API)["proxied"] = json!(false),
            &["Update DNS record api-dev.example.com: proxied"],
        ),
        (
            |cloud| cloud.edit(Policy, POLICY)["include"] = json!([{ "everyone": {} }]),
            &["Update Access policy mnemose-admins-dev: include"],
        ),
        (
            |cloud| cloud.edit(Application, CONSOLE)["policies"] = json!([]),
            &["Update Access application console-dev.example.com: policies"],
        ),
        (
            |cloud| cloud.lose(Application, CONSOLE),
            &[
                "Create Access application console-dev.example.com",
                "Update KV key auth:trusted_audiences: value",
            ],
        ),
        (
            |cloud| drop(cloud.workers.remove(AGENT)),
            &["Create Worker mnemose-agent-dev", "Update Worker mnemose-gateway-dev: binding.AGENT"],
        ),
        (|cloud| _ = cloud.upload_by_hand(GATEWAY), &["Update Worker mnemose-gateway-dev: code"]),
        (
            |cloud| cloud.upload_by_hand(GATEWAY).bindings.retain(|binding| binding["name"] != "REPORTS"),
            &["Update Worker mnemose-gateway-dev: binding.REPORTS, code"],
        ),
        (
            |cloud| _ = cloud.upload_by_hand(AGENT).secrets.insert(KEY_SECRET.into(), "0".repeat(64)),
            &["Update Worker mnemose-agent-dev: code"],
        ),
        (
            |cloud| cloud.workers.get_mut(AGENT).unwrap().crons.clear(),
            &["Update Worker mnemose-agent-dev: crons"],
        ),
        (
            |cloud| cloud.workers.get_mut(AGENT).unwrap().workers_dev = true,
            &["Update Worker mnemose-agent-dev: workers_dev"],
        ),
        (
            |cloud| _ = cloud.values.get_mut("mnemose-config-dev").unwrap().remove("system:initialized_at"),
            &["Create KV key system:initialized_at"],
        ),
    ];
    let start = Operator::installed().await;
    for (drift, changes) in drifts {
        let operator = start.fork();
        drift(&mut operator.wire.cloud());
        assert_eq!(planned(&operator).await, *changes);
        operator.install().await.unwrap();
        operator.assert_settled_on(&operator.release).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_store_that_has_vanished_stops_the_install_until_it_is_restored() {
    let start = Operator::installed().await;
    let backup = start.back_up().await.unwrap();
    for (collection, name) in STORES {
        let mut operator = start.fork();
        operator.wire.cloud().lose(collection, name);
        let restorer = operator.fork();
        assert_says(&refusal(&operator, operator.install()).await, &[name, "vanished", "mnemose restore"]);

        operator.wire.cloud().lose(Bucket, "mnemose-state-dev");
        operator.options.adopt = true;
        assert_says(&refusal(&operator, operator.install()).await, &[name, "vanished"]);

        restorer.restore(&backup).await.unwrap();
        restorer.assert_settled_on(&restorer.release).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_namesake_is_refused_unless_it_is_adopted() {
    for (collection, name) in STORES.into_iter().chain([(Queue, COMMANDS), (Policy, POLICY)]) {
        let mut operator = Operator::new(Cloud::shared(0));
        let id = operator.wire.cloud().add(collection, name, json!({}));
        assert_says(&refusal(&operator, operator.install()).await, &[name, "did not make it", "--adopt"]);
        assert_says(&refusal(&operator, operator.destroy(false)).await, &[name, "no state"]);

        operator.options.adopt = true;
        operator.install().await.unwrap();
        operator.assert_settled_on(&operator.release).await;
        assert_eq!(operator.wire.cloud().id_of(collection, name), id);
    }
}

#[tokio::test(start_paused = true)]
async fn what_another_has_put_at_a_hostname_is_never_adopted() {
    let theirs = [
        (Record, API, json!({ "type": "CNAME", "content": "example.net" })),
        (Route, API_ROUTE, json!({ "script": STRANGER })),
        (Application, CONSOLE, json!({ "name": "wiki" })),
    ];
    for (collection, name, body) in theirs {
        let mut operator = Operator::new(Cloud::shared(1));
        operator.wire.cloud().add(collection, name, body);
        operator.options.adopt = true;
        assert_says(&refusal(&operator, operator.install()).await, &[name, "choose another hostname"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_later_resource_of_the_same_name_is_not_ours_and_survives_destroy() {
    let start = Operator::installed().await;
    for (collection, name) in STORES.into_iter().chain([(Queue, COMMANDS)]) {
        let operator = start.fork();
        operator.wire.cloud().lose(collection, name);
        let id = operator.wire.cloud().add(collection, name, json!({}));
        assert_says(&refusal(&operator, operator.install()).await, &[name, "did not make it"]);

        operator.destroy(false).await.unwrap();
        assert_eq!(operator.wire.cloud().id_of(collection, name), id);
        operator.wire.cloud().lose(collection, name);
        assert_same(&operator.wire.cloud().outline(), &Cloud::shared(1).outline());
    }
}

#[tokio::test(start_paused = true)]
async fn policies_that_share_the_name_of_ours_do_not_hide_it() {
    let operator = Operator::installed().await;
    let ours = operator.wire.cloud().id_of(Policy, POLICY);
    let twins: Vec<_> = (0..20).map(|_| operator.wire.cloud().add(Policy, POLICY, json!({}))).collect();
    assert!(
        twins.iter().any(|id| *id < ours) && twins.iter().any(|id| *id > ours),
        "on both sides in the list"
    );
    assert_eq!(planned(&operator).await, [""; 0]);

    operator.destroy(false).await.unwrap();
    let cloud = operator.wire.cloud();
    assert_eq!(cloud.all(Policy).filter(|policy| policy["name"] == POLICY).count(), twins.len());
    assert!(cloud.all(Policy).all(|policy| policy["id"] != ours));
}

#[tokio::test(start_paused = true)]
async fn a_downgrade_is_refused_unless_it_is_allowed() {
    let mut operator = Operator::installed().await;
    operator.release = operator.releases.second.clone();
    operator.install().await.unwrap();
    operator.release = operator.releases.first.clone();
    assert_says(&refusal(&operator, operator.install()).await, &["2.0.0", "1.0.0", "--allow-downgrade"]);

    operator.options.allow_downgrade = true;
    operator.install().await.unwrap();
    assert_eq!(operator.wire.cloud().workers[GATEWAY].serving().code, "first");
}

#[tokio::test(start_paused = true)]
async fn a_restore_refuses_a_downgrade_too_even_with_the_version_key_gone() {
    let mut operator = Operator::installed().await;
    let backup = operator.back_up().await.unwrap();
    operator.release = operator.releases.second.clone();
    operator.install().await.unwrap();
    operator.release = operator.releases.first.clone();
    assert_says(&refusal(&operator, operator.restore(&backup)).await, &["2.0.0", "--allow-downgrade"]);
    operator.wire.cloud().lose(Namespace, "mnemose-config-dev");
    assert_says(&refusal(&operator, operator.restore(&backup)).await, &["2.0.0", "--allow-downgrade"]);

    operator.options.allow_downgrade = true;
    operator.restore(&backup).await.unwrap();
    assert_eq!(operator.wire.cloud().workers[GATEWAY].serving().code, "first");
}

#[tokio::test(start_paused = true)]
async fn a_state_bucket_that_holds_anothers_objects_is_neither_used_nor_deleted() {
    const STATE: &str = "mnemose-state-dev";
    let (newcomer, installed) = (Operator::new(Cloud::shared(0)), Operator::installed().await);
    newcomer.wire.cloud().add(Bucket, STATE, json!({}));
    for operator in [&newcomer, &installed] {
        operator.wire.cloud().put_object(STATE, "photos/cat.png", b"theirs").unwrap();
        assert_says(&refusal(operator, operator.destroy(false)).await, &[STATE, "photos/cat.png"]);
    }
    assert_says(&refusal(&newcomer, newcomer.install()).await, &[STATE, "photos/cat.png"]);
    installed.back_up().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_rollback_switches_every_worker_or_none() {
    let mut start = Operator::installed().await;
    start.release = start.releases.second.clone();
    start.install().await.unwrap();
    let codes = |operator: &Operator| {
        [AGENT, GATEWAY].map(|it| operator.wire.cloud().workers[it].serving().code.clone())
    };

    let barred = start.fork();
    let mut gateway = barred.wire.cloud().workers[GATEWAY].clone();
    gateway.versions.last_mut().unwrap().secrets.insert("ROTATED".into(), "since".into());
    barred.wire.cloud().workers.insert(GATEWAY.into(), gateway);
    assert_says(&barred.roll_back().await.unwrap_err().to_string(), &[GATEWAY, "secrets"]);
    assert_eq!(codes(&barred), ["second"; 2]);

    start.roll_back().await.unwrap();
    assert_eq!(codes(&start), ["first"; 2]);
}

#[tokio::test(start_paused = true)]
async fn a_lost_passphrase_stops_the_install_until_it_is_adopted() {
    let mut operator = Operator::installed().await;
    let keys = operator.keys();
    operator.passphrase = Passphrase::generate().unwrap();
    assert_says(&refusal(&operator, operator.install()).await, &["PULUMI_CONFIG_PASSPHRASE", "--adopt"]);

    operator.options.adopt = true;
    operator.install().await.unwrap();
    operator.assert_settled_on(&operator.release).await;
    assert_eq!(operator.keys(), keys);
}

#[tokio::test(start_paused = true)]
async fn dev_is_not_dev2() {
    for (kept, destroyed) in [("dev2", "dev"), ("dev", "dev2")] {
        let mut operator = Operator::new(Cloud::shared(1));
        operator.environment = kept;
        operator.install().await.unwrap();
        let before = operator.wire.cloud().outline();

        operator.environment = destroyed;
        operator.install().await.unwrap();
        operator.destroy(false).await.unwrap();
        assert_same(&operator.wire.cloud().outline(), &before);
    }
}

#[tokio::test(start_paused = true)]
async fn an_account_with_250_other_resources_of_each_kind_works() {
    let mut crowded = Cloud::shared(250);
    crowded.page_size = 20;
    let before = crowded.outline();
    let operator = Operator::new(crowded);
    operator.install().await.unwrap();
    operator.assert_settled_on(&operator.release).await;

    for number in 0..250 {
        operator.wire.cloud().put_object("mnemose-reports-dev", &number.to_string(), b"report").unwrap();
    }
    operator.destroy(false).await.unwrap();
    assert_same(&operator.wire.cloud().outline(), &before);
}
