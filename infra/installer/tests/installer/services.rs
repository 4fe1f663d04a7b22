//! Workers that bind one another.

use mnemose_domain::system::{CONSOLE_URL_VARIABLE, ENVIRONMENT_VARIABLE, ISSUER_VARIABLE};
use serde_json::json;

use crate::account::{Channel, Cloud};
use crate::every_step::{Reads, assert_same, fail_at_every_step};
use crate::operator::Operator;

const GATEWAY: &str = "mnemose-gateway-dev";
const AGENT: &str = "mnemose-agent-dev";
const RUNNER: &str = "mnemose-command-runner-dev";

/// Whether the gateway is uploaded before wrangler has finished with the agent.
async fn uploads_overlap(operator: &Operator) -> bool {
    let (outcome, mut calls) = operator.wire.watch(None, operator.install()).await;
    outcome.unwrap().unwrap();
    calls.retain(|call| call.channel == Channel::Wrangler);
    let place = |label: String| calls.iter().position(|call| call.label == label).unwrap();
    place(format!("upload {GATEWAY}")) < place(format!("set the crons of {AGENT}"))
}

#[tokio::test(start_paused = true)]
async fn a_caller_waits_for_what_it_binds_only_while_that_does_not_exist() {
    let mut operator = Operator::new(Cloud::shared(1));
    assert!(!uploads_overlap(&operator).await);
    operator.release = operator.releases.second.clone();
    assert!(uploads_overlap(&operator).await);
}

#[tokio::test(start_paused = true)]
async fn the_gateway_binds_the_agent_of_its_own_environment_and_both_link_to_the_console() {
    let operator = Operator::installed().await;
    let cloud = operator.wire.cloud();
    assert_eq!(cloud.workers[GATEWAY].serving().bound("AGENT", "service"), AGENT);
    for worker in [GATEWAY, AGENT] {
        let link = cloud.workers[worker].serving().bound(CONSOLE_URL_VARIABLE, "text");
        assert_eq!(link, "https://console-dev.example.com", "{worker}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_agent_that_was_deleted_by_hand_comes_back_with_its_key() {
    let start = Operator::installed().await;
    let keys = start.keys();
    start.wire.cloud().workers.remove(AGENT);
    let check = async |operator: &Operator| {
        operator.assert_settled_on(&operator.release).await;
        assert_eq!(operator.keys(), keys);
    };
    fail_at_every_step(&start, Reads::FailOnce, Operator::install, check).await;
}

#[tokio::test(start_paused = true)]
async fn callers_are_deleted_first_whatever_their_names() {
    let operator = Operator::installed().await;
    let binding = json!({ "name": "RUNNER", "type": "service", "service": RUNNER });
    operator.wire.cloud().upload_by_hand(AGENT).bindings.push(binding);
    operator.destroy(false).await.unwrap();
    assert_same(&operator.wire.cloud().outline(), &Cloud::shared(1).outline());
}

#[tokio::test(start_paused = true)]
async fn the_gateway_and_the_runner_know_their_environment_and_issuer() {
    let operator = Operator::installed().await;
    let cloud = operator.wire.cloud();
    for worker in [GATEWAY, RUNNER].map(|name| cloud.workers[name].serving()) {
        assert_eq!(worker.bound(ENVIRONMENT_VARIABLE, "text"), "dev");
        assert_eq!(worker.bound(ISSUER_VARIABLE, "text"), "https://api-dev.example.com");
    }
}
