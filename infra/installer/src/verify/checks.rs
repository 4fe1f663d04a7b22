//! The checks that say whether an install works. They go through the gateway, as the probe principal.

use std::time::Duration;

use futures::join;
use jiff::Timestamp;
use mnemose_client::{Client, ClientError};
use mnemose_domain::system::TENANT_ID;
use mnemose_domain::token::Token;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout_at};

use crate::Result;
use crate::report::{Entry, Recorder};
use crate::state::random;

/// What should be answering.
pub struct Expected {
    pub probe_token: Token,
    pub gateway_build: Option<String>,
    pub runner_build: Option<String>,
    /// As the database has it, or why that is not known.
    pub initialized_at: Result<Timestamp, String>,
}

/// What a check saw that was wrong.
struct Fault(String);

type Finding = Result<String, Fault>;

struct Checks<'a> {
    anonymous: Client,
    probe: Client,
    expected: &'a Expected,
    /// New for each run, so that nothing left by an earlier one can satisfy a check.
    nonce: String,
    pings: std::cell::Cell<u32>,
}

impl From<ClientError> for Fault {
    fn from(error: ClientError) -> Self {
        Self(error.to_string())
    }
}

pub(crate) async fn run(
    client: Client,
    expected: &Expected,
    patience: Duration,
    recorder: &Recorder<'_>,
) -> Result<Vec<Entry>> {
    let checks = Checks {
        probe: client.clone().with_token(expected.probe_token.clone()),
        anonymous: client,
        expected,
        nonce: hex::encode(&random()?[..16]),
        pings: 0.into(),
    };
    let waiter = Waiter { deadline: Instant::now() + patience, recorder };
    let entries = join!(
        waiter.until("health", async || checks.health().await),
        waiter.until("graphql", async || checks.graphql().await),
        waiter.until("d1", async || checks.database().await),
        waiter.until("queue", async || checks.round_trip().await),
        waiter.until("kv", async || checks.config().await),
        waiter.until("r2", async || checks.storage().await),
    );
    Ok(<[Entry; 6]>::from(entries).into())
}

struct Waiter<'a> {
    deadline: Instant,
    recorder: &'a Recorder<'a>,
}

impl Waiter<'_> {
    /// A new hostname, version, consumer or key takes a while to reach every part of Cloudflare, so
    /// a check fails only if it is still failing at the deadline.
    async fn until(&self, name: &'static str, check: impl AsyncFn() -> Finding) -> Entry {
        let started = Instant::now();
        let mut finding = Err(Fault("no answer in time".into()));
        let mut pause = Duration::from_millis(25);
        while let Ok(latest) = timeout_at(self.deadline, check()).await {
            finding = latest;
            if finding.is_ok() || timeout_at(self.deadline, sleep(pause)).await.is_err() {
                break;
            }
            pause = (pause * 2).min(Duration::from_secs(2));
        }
        let entry = Entry::new(name, started.elapsed(), finding.map(Some).map_err(|Fault(cause)| cause));
        self.recorder.checked(&entry);
        entry
    }
}

fn expect(what: &str, seen: &Value, wanted: impl Into<Value>) -> Result<(), Fault> {
    let wanted = wanted.into();
    if *seen == wanted && !seen.is_null() {
        Ok(())
    } else {
        Err(Fault(format!("{what} is {seen}, not {wanted}")))
    }
}

impl Checks<'_> {
    async fn health(&self) -> Finding {
        let health = self.anonymous.health().await?;
        let said = format!("/health gives {} and {:?}", health.http_status, health.status);
        if health.http_status != 200 || health.status != "pass" {
            return Err(Fault(said));
        }
        // To turn a token down, the agent must be bound, start, and read the database.
        match self.anonymous.ping_mcp(&Token::from_entropy([0; 32])).await? {
            401 => Ok(format!("{said}, and the agent answers")),
            status => {
                Err(Fault(format!("the agent answers an unknown token at /mcp with {status}, not 401")))
            }
        }
    }

    async fn graphql(&self) -> Finding {
        let query = "{ systemTenant { id name } __schema { queryType { fields { name } } } }";
        let answer: Value = self.anonymous.graphql(query, json!({})).await?;
        expect("the system tenant's id", &answer["systemTenant"]["id"], TENANT_ID)?;
        let fields = answer["__schema"]["queryType"]["fields"].as_array();
        if !fields.is_some_and(|fields| fields.contains(&json!({ "name": "systemTenant" }))) {
            return Err(Fault("introspection does not list `systemTenant`".into()));
        }
        Ok("the system tenant and introspection answer without a token".into())
    }

    async fn database(&self) -> Finding {
        let mutation = "mutation($nonce: String!) { probeDatabase(nonce: $nonce) { nonce tenant { id } } }";
        let answer = self.as_probe(mutation, json!({ "nonce": self.nonce })).await?;
        expect("the row read back", &answer["probeDatabase"]["nonce"], self.nonce.as_str())?;
        expect("the tenant's id", &answer["probeDatabase"]["tenant"]["id"], TENANT_ID)?;
        Ok("a row was written and read back".into())
    }

    async fn storage(&self) -> Finding {
        let mutation = "mutation($nonce: String!) { probeStorage(nonce: $nonce) { bucket nonce } }";
        let answer = self.as_probe(mutation, json!({ "nonce": self.nonce })).await?;
        let wanted = ["assets", "reports"].map(|bucket| json!({ "bucket": bucket, "nonce": self.nonce }));
        expect("what was read back", &answer["probeStorage"], wanted.to_vec())?;
        Ok("an object was written to each bucket and read back".into())
    }

    async fn config(&self) -> Finding {
        let seeded = self.expected.initialized_at.clone().map_err(Fault)?;
        let answer = self.as_probe("{ platform { initializedAt } }", json!({})).await?;
        let seen = &answer["platform"]["initializedAt"];
        if seen.as_str().and_then(|text| text.parse().ok()) != Some(seeded) {
            return Err(Fault(format!("system:initialized_at is {seen}, not {seeded}")));
        }
        Ok(format!("system:initialized_at is {seeded}"))
    }

    /// The idempotency key makes each attempt a look at the same command.
    async fn round_trip(&self) -> Finding {
        let mutation = r#"mutation($input: JSON, $key: String) {
            requestCommand(input: { operation: "system.ping", input: $input, idempotencyKey: $key, reason: "Verify the install" }) {
                id state finishedAt evidence { document } events { nodes { deliveredAt } }
            }
        }"#;
        let key = format!("{}-{}", self.nonce, self.pings.get());
        let answer = self.as_probe(mutation, json!({ "input": { "nonce": self.nonce }, "key": key })).await?;
        let command = &answer["requestCommand"];
        let evidence = &command["evidence"]["document"];

        let ran = expect("the state of the ping sent through `commands`", &command["state"], "VERIFIED")
            .and_then(|()| {
                expect("the nonce in its evidence", &evidence["input"]["nonce"], self.nonce.as_str())
            })
            .and_then(|()| {
                expect("the runner's build", &evidence["runnerBuild"], self.expected.runner_build.clone())
            });
        if ran.is_err() && !command["finishedAt"].is_null() {
            // The runner's previous version may have taken it, so the next attempt sends another.
            self.pings.set(self.pings.get() + 1);
        }
        ran?;
        if !command["events"]["nodes"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|event| event["deliveredAt"].is_string())
        {
            return Err(Fault("the ping ran, but its event has not come back through `events`".into()));
        }
        Ok("system.ping crossed `commands`, and its event crossed `events`".into())
    }

    /// An answer counts only when the expected gateway is the one answering.
    async fn as_probe(&self, document: &str, variables: Value) -> Result<Value, Fault> {
        let answering: Value = self.probe.graphql("{ platform { build } }", json!({})).await?;
        expect("the gateway's build", &answering["platform"]["build"], self.expected.gateway_build.clone())?;
        Ok(self.probe.graphql(document, variables).await?)
    }
}
