//! Requesting commands, and following them.

use async_graphql::{ComplexObject, Context, Enum, ID, InputObject, Object, Result, SimpleObject};
use mnemose_domain::{command::Request, digest::Digest, id::TenantId, operation::Operation};
use mnemose_store::{
    commands::{self, Record, RequestError},
    evidence,
};
use serde_json::{Value, json};

use super::{
    connection::{connection, paging},
    date_time::DateTime,
    parse_id,
};
use crate::{
    call::resolve,
    error::{Code, bad_input, refused},
};

#[derive(Default)]
pub(crate) struct CommandQuery;

#[Object]
impl CommandQuery {
    /// One command. The error is NOT_FOUND whether it does not exist or is not the caller's to see.
    async fn command(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id that `requestCommand` gave.")] id: ID,
    ) -> Result<Command> {
        let id = parse_id(&id, "command")?;
        resolve(context, async |call| {
            let record = commands::find(&*call.services.db, call.principal()?, id).await?;
            record.map(Command::from).ok_or_else(|| Code::NotFound.error(format!("there is no command {id}")))
        })
        .await
    }
}

#[derive(Default)]
pub(crate) struct CommandMutation;

#[Object]
impl CommandMutation {
    /// Asks for an operation to be run. The answer comes once the request is on record; follow the
    /// command with `command`.
    async fn request_command(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "What to run, and why.")] input: RequestCommandInput,
    ) -> Result<Command> {
        let RequestCommandInput { operation, input, reason, idempotency_key } = input;
        let operation =
            Operation::parse(&operation, input.unwrap_or_else(|| json!({}))).map_err(bad_input)?;
        let request = Request::new(operation, reason, idempotency_key).map_err(bad_input)?;
        resolve(context, async |call| {
            match commands::request(&call.services, call.principal()?, request).await {
                Ok(record) => Ok(record.into()),
                Err(error @ RequestError::Forbidden(_)) => Err(Code::Forbidden.error(error)),
                Err(error @ RequestError::KeyReused(_)) => Err(bad_input(error)),
                Err(RequestError::Store(error)) => Err(error.into()),
            }
        })
        .await
    }
}

/// A request to run an operation.
#[derive(InputObject)]
struct RequestCommandInput {
    /// The name of a declared operation, such as `system.ping`.
    operation: String,
    /// The operation's input, a JSON object; `{}` if left out.
    input: Option<Value>,
    /// Why, for the record. Up to 2,000 characters.
    reason: Option<String>,
    /// Makes the request safe to repeat: the same principal with the same key gets the same command,
    /// or an error if anything else in the request differs. Up to 128 characters.
    idempotency_key: Option<String>,
}

/// One request to run one operation, and what has come of it.
#[derive(SimpleObject)]
#[graphql(complex)]
struct Command {
    /// The command's UUID.
    id: ID,
    /// The name of the operation.
    operation: &'static str,
    /// How far the command has come.
    state: CommandState,
    /// The operation's input.
    input: Value,
    /// The reason that came with the request.
    reason: Option<String>,
    /// When the request was recorded.
    requested_at: DateTime,
    /// When the command reached a final state; null until then.
    finished_at: Option<DateTime>,
    /// What went wrong, if the command ended badly.
    failure: Option<String>,
    /// What the latest attempt observed; null until it has reported.
    evidence: Option<Evidence>,
    #[graphql(skip)]
    events: Vec<mnemose_store::Event>,
}

#[ComplexObject]
impl Command {
    /// The events that the command has caused, oldest first.
    async fn events(
        &self,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<EventConnection> {
        Ok(paging(first, after)?.of("events", self.events.clone()).map_err(refused)?.into())
    }
}

impl From<Record> for Command {
    fn from(Record { command, evidence, events }: Record) -> Self {
        Self {
            id: command.id.into(),
            operation: command.request.operation.name(),
            state: command.progress.state.into(),
            input: command.request.operation.input(),
            reason: command.request.reason,
            requested_at: DateTime(command.requested_at),
            finished_at: command.progress.finished_at.map(DateTime),
            failure: command.progress.failure,
            evidence: evidence.map(|digest| Evidence { tenant: command.tenant, digest }),
            events,
        }
    }
}

/// Where a command stands. VERIFIED and all that follow it are final.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "mnemose_domain::lifecycle::State")]
enum CommandState {
    /// On record, and not yet at the gate.
    Requested,
    /// Held at the gate for a person.
    AwaitingApproval,
    /// Through the gate, and waiting to run.
    Approved,
    /// An attempt is under way.
    Running,
    /// It has run, and the result is being checked.
    Verifying,
    /// It ran, and the evidence shows that it worked.
    Verified,
    /// It, or the check of its result, failed.
    Failed,
    /// It failed and was undone.
    RolledBack,
    /// It was started, and the outcome is unknown.
    Interrupted,
    /// A person turned it down.
    Rejected,
    /// It waited too long to be run.
    Expired,
    /// It was withdrawn before it ran.
    Cancelled,
    /// A precondition or a policy ruled it out.
    Refused,
    /// It was a dry run.
    Previewed,
}

struct Evidence {
    tenant: TenantId,
    digest: Digest,
}

/// What an attempt observed.
#[Object]
impl Evidence {
    /// The SHA-256 of the document's canonical form (RFC 8785), in hex.
    async fn digest(&self) -> &str {
        self.digest.as_str()
    }

    /// The document, read from the reports bucket and checked against the digest.
    async fn document(&self, context: &Context<'_>) -> Result<Value> {
        resolve(context, async |call| {
            let found = evidence::read(&*call.services.reports, self.tenant, self.digest.clone()).await?;
            let evidence = found.map_err(|broken| Code::NotFound.error(broken))?;
            Ok(serde_json::from_slice(&evidence.document)?)
        })
        .await
    }
}

/// Something that has happened, announced on the events queue.
#[derive(SimpleObject)]
struct Event {
    /// The event's UUID.
    id: ID,
    /// What happened, such as `command.finished`.
    kind: String,
    /// When the gateway first took it off the queue; null until then.
    delivered_at: Option<DateTime>,
}

connection!(EventConnection of Event);

impl From<mnemose_store::Event> for Event {
    fn from(event: mnemose_store::Event) -> Self {
        Self { id: event.id.into(), kind: event.kind, delivered_at: event.delivered_at.map(DateTime) }
    }
}
