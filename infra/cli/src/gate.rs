//! A command as the API gives it, and how the command line follows one.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use miette::{Result, WrapErr};
use mnemose_client::ClientError;
use mnemose_domain::{lifecycle::State, playbook::Report};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::api::Api;
use crate::incident::{Finding, Source};
use crate::live_log::{LiveLog, Tail};
use crate::output::{command::outcome, note, print, print_json};

pub const FIELDS: &str = "id state operation risk target environment input reason dryRun audit
    requestedBy { name role person } requestedAt finishedAt failure blockedBy
    gate {
        preview { before after request forecast { changed unpredicted complete } }
        digest heldBecause approvalsNeeded objection expiresAt
        approvals { by { name role person } at } licence { policy history }
    }
    execution { servers repositoryDigest executor noExecutorOnline cancelledBy { name role person } }
    source { kind schedule incidentId alert { name sender labels annotations } rule model evidenceIds }
    resolution { by { name role person } at reason }";

/// How many looks in a row may go unanswered, as they do while a Worker is deployed.
const MISSED_LOOKS: u32 = 10;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Command {
    pub id: String,
    pub state: State,
    pub operation: String,
    pub risk: Risk,
    pub target: Option<String>,
    pub environment: Option<String>,
    pub input: Map<String, Value>,
    pub reason: Option<String>,
    pub dry_run: bool,
    pub audit: bool,
    pub requested_by: Actor,
    pub requested_at: Timestamp,
    pub source: Option<Source>,
    pub finished_at: Option<Timestamp>,
    pub failure: Option<String>,
    pub blocked_by: Option<String>,
    pub gate: Gate,
    pub execution: Option<Execution>,
    pub resolution: Option<Decision>,
    /// Asked for apart, and only once there is a result, since it comes from the reports bucket.
    #[serde(default)]
    pub evidence: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Risk {
    Read,
    Mutating,
    Destructive,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Gate {
    pub preview: Option<Preview>,
    pub digest: Option<String>,
    pub held_because: Option<String>,
    pub approvals_needed: u32,
    pub objection: Option<String>,
    pub expires_at: Option<Timestamp>,
    pub approvals: Vec<Decision>,
    pub licence: Option<Licence>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Preview {
    pub before: Option<Map<String, Value>>,
    pub after: Map<String, Value>,
    pub request: Option<Value>,
    pub forecast: Option<Forecast>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Forecast {
    pub changed: usize,
    pub unpredicted: usize,
    pub complete: bool,
    /// Asked for apart, since it comes from the reports bucket.
    #[serde(default)]
    pub document: Value,
}

/// Of a command that an executor runs.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Execution {
    pub servers: Vec<String>,
    pub repository_digest: String,
    pub executor: Option<String>,
    pub no_executor_online: bool,
    pub cancelled_by: Option<Actor>,
    #[serde(default, skip_serializing)]
    pub log: Option<Tail>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Actor {
    pub name: String,
    pub role: String,
    pub person: Option<String>,
}

/// An approval or a resolution.
#[derive(Clone, Serialize, Deserialize)]
pub struct Decision {
    pub by: Actor,
    pub at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Licence {
    pub policy: String,
    pub history: Vec<String>,
}

/// How long to follow a command.
#[derive(Clone, Copy)]
pub enum Until {
    Final,
    /// And shows its playbooks' log on the way.
    FinalWithLog,
    /// For as long as `go_on` holds, and no longer than the duration.
    Briefly {
        at_most: Duration,
        go_on: fn(&Command) -> bool,
    },
}

impl Command {
    pub async fn find(api: &mut Api, id: &str) -> Result<Self> {
        Self::call(api, &query(""), json!({ "id": id })).await
    }

    /// Adds each server's diffs to a playbook's preview.
    pub async fn with_forecast(mut self, api: &mut Api) -> Result<Self> {
        if let Some(forecast) = self.gate.preview.as_mut().and_then(|preview| preview.forecast.as_mut()) {
            let query = "query($id: ID!) { command(id: $id) { gate { preview { forecast { document } } } } }";
            let context = || format!("the preview of command {} cannot be read", self.id);
            let mut found = api.call(query, json!({ "id": self.id })).await.wrap_err_with(context)?;
            forecast.document = found["gate"]["preview"]["forecast"]["document"].take();
            Report::deserialize(&forecast.document["report"])
                .map_err(ClientError::Unexpected)
                .wrap_err_with(context)?;
        }
        Ok(self)
    }

    /// Adds the reads on which a remedy rests.
    pub async fn gather_findings(&mut self, api: &mut Api) -> Result<()> {
        if let Some(source) = &mut self.source {
            source.evidence = Finding::find_all(api, &source.evidence_ids).await?;
        }
        Ok(())
    }

    pub fn lacks_an_executor(&self) -> bool {
        self.execution.as_ref().is_some_and(|execution| execution.no_executor_online)
    }

    /// Sends a document whose one root field gives a command's [`FIELDS`].
    pub async fn call(api: &mut Api, document: &str, variables: Value) -> Result<Self> {
        Ok(serde_json::from_value(api.call(document, variables).await?).map_err(ClientError::Unexpected)?)
    }

    pub async fn follow(mut self, api: &Api, until: Until) -> Result<Self> {
        #[derive(Deserialize)]
        struct Answer {
            command: Command,
        }
        let (start, mut pause) = (Instant::now(), Duration::from_millis(25));
        let (mut missed, mut shown) = (0, String::new());
        let mut log = (matches!(until, Until::FinalWithLog) && self.execution.is_some())
            .then(|| LiveLog::from(self.state));
        let query = query(if log.is_some() { "execution { log { phase text offset } }" } else { "" });
        while !self.state.is_final() {
            match until {
                Until::Briefly { at_most, go_on } if !go_on(&self) || start.elapsed() >= at_most => break,
                Until::Final | Until::FinalWithLog if shown != outcome::progress(&self) => {
                    shown = outcome::progress(&self);
                    note(&shown);
                }
                _ => {}
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 3 / 2).min(Duration::from_secs(2));
            match api.client.graphql::<Answer>(&query, json!({ "id": self.id })).await {
                Ok(answer) => (self, missed) = (answer.command, 0),
                Err(error) if may_pass(&error) && missed < MISSED_LOOKS => missed += 1,
                Err(error) => {
                    let context = format!("lost sight of the command; see `mnemose show {}`", self.id);
                    return Err(error).wrap_err(context);
                }
            }
            if let Some(log) = &mut log {
                log.show(api, &self).await;
            }
        }
        Ok(self)
    }

    /// Says what has come of a run so far. One that has ended succeeds only if it is verified.
    pub async fn conclude(mut self, api: &mut Api, as_json: bool) -> Result<ExitCode> {
        if self.state == State::Verified || self.state.is_bad_run() {
            let query = "query($id: ID!) { command(id: $id) { evidence { digest document } } }";
            let found = api.call(query, json!({ "id": self.id })).await;
            let context =
                || format!("command {} is {}, and its evidence cannot be read", self.id, self.state);
            self.evidence = found.wrap_err_with(context)?["evidence"].take();
        } else if outcome::shows_preview(&self) {
            self = self.with_forecast(api).await?;
        }
        self.report(as_json);
        Ok(if has_failed(self.state) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    pub fn report(&self, as_json: bool) {
        if as_json {
            print_json(&json!(self));
        } else {
            print(outcome::render(self, crate::output::sheet::stdout_width()));
        }
    }
}

fn query(more: &str) -> String {
    format!("query($id: ID!) {{ command(id: $id) {{ {FIELDS} {more} }} }}")
}

fn may_pass(error: &ClientError) -> bool {
    match error {
        ClientError::Unreachable { .. } | ClientError::NotTheApi { .. } => true,
        ClientError::Refused { code, .. } => matches!(code.as_str(), "INTERNAL" | "RATE_LIMITED"),
        ClientError::Unexpected(_) => false,
    }
}

/// Only a dry run can end as PREVIEWED.
pub fn has_failed(state: State) -> bool {
    state.is_final() && !matches!(state, State::Verified | State::Previewed)
}
