//! `dev --demo`: really operates the example shop, so that the console has something to show.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::Stdio;
use std::time::Duration;

use miette::{IntoDiagnostic, Result, WrapErr, miette};
use mnemose_domain::key::Key;
use mnemose_installer::runtime::{Runtime, distribution};
use mnemose_installer::state::random;
use serde_json::{Value, json};
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

use crate::api::Api;

const PROJECT: &str = "release/examples/shop";
const AGENT: &str = "on-call-agent";
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(50);
/// Ends the shop when its stdin closes, which happens even if this process is killed.
const LIFELINE: &str = "data:text/javascript,process.stdin.on('end',()=>process.exit()).resume()";

/// The running shop. It stops when this is dropped.
pub struct Shop {
    _process: Child,
}

pub async fn fill(runtime: &Runtime, mut root: Api) -> Result<Shop> {
    let project = distribution()?.join(PROJECT);
    let mut catalog = mnemose_project::read(&project)
        .map_err(|_| miette!(help = "run `npm run build`", "{} is not a valid project", project.display()))?;
    let secret = Key::from_entropy(random()?).expose();
    let (shop, port) = start_shop(Command::new(&runtime.node).current_dir(&project), &secret).await?;
    catalog.origins.iter_mut().for_each(|origin| origin.url = format!("http://127.0.0.1:{port}"));

    // The shop that these were previewed against is gone.
    let waiting = root
        .call("{ commands(filter: { states: [AWAITING_APPROVAL] }) { nodes { id } } }", json!({}))
        .await?;
    for command in waiting["nodes"].as_array().into_iter().flatten() {
        root.call("mutation($id: ID!) { cancelCommand(id: $id) { id } }", command.clone()).await?;
    }
    let version = root.call("{ catalog { version } }", json!({})).await?["version"].take();
    let set_up = r#"mutation($document: JSON!, $version: Int!, $secret: String!) {
        applyCatalog(document: $document, baseVersion: $version) { version }
        setSecret(name: "shop-token", value: $secret) { name }
    }"#;
    root.call(set_up, json!({ "document": catalog, "version": version, "secret": secret })).await?;

    let mut agent = agent(&mut root).await?;
    for (operation, target, input, reason, is_approved) in story() {
        let request = "mutation($input: RequestCommandInput!) { requestCommand(input: $input) { id } }";
        let input = json!({ "operation": operation, "target": target, "input": input, "reason": reason });
        let id = agent.call(request, json!({ "input": input })).await?["id"].take();
        let command = at_rest(&mut root, &id).await?;
        if is_approved && command["state"] == "AWAITING_APPROVAL" {
            let approve =
                "mutation($id: ID!, $digest: String!) { approveCommand(id: $id, digest: $digest) { id } }";
            root.call(approve, json!({ "id": id, "digest": command["gate"]["digest"] })).await?;
            at_rest(&mut root, &id).await?;
        }
    }
    Ok(shop)
}

/// What the agent asks for and why, and whether root approves it.
fn story() -> [(&'static str, &'static str, Value, &'static str, bool); 7] {
    let (staging, production) = ("checkout-staging", "checkout");
    [
        ("service.status", production, json!({}), "Routine check before the sale", false),
        ("service.scale", staging, json!({ "replicas": 2 }), "Load test, first stage", true),
        ("service.scale", staging, json!({ "replicas": 3 }), "Load test, second stage", true),
        ("service.scale", staging, json!({ "replicas": 4 }), "Load test, last stage", false),
        (
            "service.release",
            production,
            json!({ "version": "1.5.0-broken" }),
            "Ship the new payment form",
            true,
        ),
        ("carts.purge", staging, json!({}), "Clear the carts that the load test left", false),
        (
            "service.scale",
            production,
            json!({ "replicas": 5 }),
            "The load test says that the sale needs five",
            false,
        ),
    ]
}

async fn start_shop(node: &mut Command, secret: &str) -> Result<(Shop, u16)> {
    let address =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|free| free.local_addr()).into_diagnostic()?;
    node.args(["--import", LIFELINE, "service.mjs"]).env_clear();
    node.env("SHOP_TOKEN", secret).env("PORT", address.port().to_string());
    node.stdin(Stdio::piped()).stdout(Stdio::null()).process_group(0).kill_on_drop(true);
    let process = node.spawn().into_diagnostic().wrap_err("cannot start the example shop")?;
    let listening = async {
        while TcpStream::connect(address).is_err() {
            sleep(POLL).await;
        }
    };
    timeout(PATIENCE, listening).await.map_err(|_| miette!("the example shop did not start"))?;
    Ok((Shop { _process: process }, address.port()))
}

async fn agent(root: &mut Api) -> Result<Api> {
    let members = root.list("members", "id name").await?;
    let input = match members.iter().find(|member| member["name"] == AGENT) {
        Some(member) => json!({ "name": AGENT, "memberId": member["id"] }),
        None => json!({ "name": AGENT, "role": "AGENT" }),
    };
    let create = "mutation($input: CreateTokenInput!) { createToken(input: $input) { secret } }";
    let issued = root.call(create, json!({ "input": input })).await?;
    Api::new(root.origin.as_str(), issued["secret"].as_str().unwrap_or_default())
}

/// Waits until a command has ended or needs a person.
async fn at_rest(api: &mut Api, id: &Value) -> Result<Value> {
    let resting = async {
        loop {
            let query = "query($id: ID!) { command(id: $id) { state finishedAt gate { digest } } }";
            let command = api.call(query, json!({ "id": id })).await?;
            if command["state"] == "AWAITING_APPROVAL" || !command["finishedAt"].is_null() {
                return Ok(command);
            }
            sleep(POLL).await;
        }
    };
    timeout(PATIENCE, resting).await.map_err(|_| miette!("the demo's command {id} is stuck"))?
}
