//! Requesting commands, deciding about them and finding them.

use async_graphql::{Context, ID, InputObject, Object, Result, SimpleObject};
use mnemose_domain::{gate::Consent, request::Request};
use mnemose_store::commands::{self, Filter};
use serde_json::{Map, Value};

use super::{
    command::{Command, CommandConnection, CommandState, extent_for},
    connection::paging,
    date_time::DateTime,
    parse_id,
};
use crate::{call::act, error::bad_input};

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
        let extent = extent_for(&context.look_ahead());
        act(context, async |services, by| commands::find_to(extent, &*services.db, by, id).await).await
    }

    /// The tenant's commands, newest first.
    async fn commands(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "What they must all match.")] filter: Option<CommandFilter>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<CommandConnection> {
        let paging = paging(first, after)?;
        let CommandFilter { operation, target, actor, states, unresolved, since, until } =
            filter.unwrap_or_default();
        let states = states.into_iter().flatten().map(Into::into).collect();
        let [since, until] = [since, until].map(|time| time.map(|DateTime(time)| time));
        let filter = Filter { operation, target, actor, states, unresolved, since, until };
        let extent = extent_for(&context.look_ahead().field("nodes"));
        act(context, async |services, by| {
            commands::search(&*services.db, by, filter, &paging, extent).await.map(Command::page)
        })
        .await
    }

    /// How the commands of each day have ended, oldest first. Pings and dry runs are left out.
    async fn outcomes(
        &self,
        context: &Context<'_>,
        #[graphql(default = 14, desc = "How many days, up to 90, ending today.")] days: u32,
    ) -> Result<Vec<DayOutcomes>> {
        let days: Vec<commands::DayOutcomes> =
            act(context, async |services, by| commands::outcomes(services, by.tenant, days).await).await?;
        Ok(days.into_iter().map(Into::into).collect())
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
        let RequestCommandInput { operation, input, target, reason, idempotency_key, dry_run, audit } = input;
        let input = match input {
            None => Map::new(),
            Some(Value::Object(fields)) => fields,
            Some(_) => return Err(bad_input("an operation's input must be a JSON object")),
        };
        let request =
            Request { operation, input, target, reason, idempotency_key, dry_run, audit, source: None };
        act(context, async |services, by| commands::request(services, by, request).await).await
    }

    /// Agrees to one run of a command, just as it was previewed. Repeating this changes nothing.
    async fn approve_command(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The command's id.")] id: ID,
        #[graphql(desc = "The `gate.digest` that came with the preview which the approver saw.")]
        digest: String,
        #[graphql(desc = "For a destructive command, its target's id as the approver typed it.")]
        typed_target: Option<String>,
    ) -> Result<Command> {
        let id = parse_id(&id, "command")?;
        let consent = Consent { digest: &digest, typed_target: typed_target.as_deref() };
        act(context, async |services, by| commands::approve(services, by, id, consent).await).await
    }

    /// Turns down a command that awaits approval.
    async fn reject_command(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The command's id.")] id: ID,
        #[graphql(desc = "Why, for the record. Up to 2,000 characters.")] reason: Option<String>,
    ) -> Result<Command> {
        let id = parse_id(&id, "command")?;
        act(context, async |services, by| commands::reject(services, by, id, reason).await).await
    }

    /// Withdraws a command that has not started, or stops a playbook that has. Its requester may, and so
    /// may whoever can approve.
    async fn cancel_command(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The command's id.")] id: ID,
        #[graphql(desc = "Why, for the record. Up to 2,000 characters.")] reason: Option<String>,
    ) -> Result<Command> {
        let id = parse_id(&id, "command")?;
        act(context, async |services, by| commands::cancel(services, by, id, reason).await).await
    }

    /// Says that a person has looked into an INTERRUPTED command, which frees its target. The command
    /// stays INTERRUPTED.
    async fn resolve_command(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The command's id.")] id: ID,
        #[graphql(desc = "What they found, for the record. Up to 2,000 characters.")] reason: Option<String>,
    ) -> Result<Command> {
        let id = parse_id(&id, "command")?;
        act(context, async |services, by| commands::resolve(services, by, id, reason).await).await
    }
}

/// A request to run an operation.
#[derive(InputObject)]
struct RequestCommandInput {
    /// The name of a declared operation, such as `system.ping`.
    operation: String,
    /// The operation's input, a JSON object of up to 16 KiB; `{}` if left out.
    input: Option<Value>,
    /// One of the operation's targets. It may be left out if there is only one.
    target: Option<String>,
    /// Why, for the record. Up to 2,000 characters.
    reason: Option<String>,
    /// Makes the request safe to repeat: the same principal with the same key gets the same command,
    /// or an error if anything else in the request differs. Up to 128 characters.
    idempotency_key: Option<String>,
    /// Checks the preconditions and takes the preview, and stops there.
    #[graphql(default)]
    dry_run: bool,
    /// Makes it a dry run of a playbook, whose findings are kept as each server's drift.
    #[graphql(default)]
    audit: bool,
}

/// Narrows a list of commands.
#[derive(Default, InputObject)]
struct CommandFilter {
    /// The operation's name.
    operation: Option<String>,
    /// The target's id.
    target: Option<String>,
    /// The id, name or email address of whoever requested or approved it.
    actor: Option<String>,
    /// Any of these states.
    states: Option<Vec<CommandState>>,
    /// Leaves out the INTERRUPTED ones that a person has resolved.
    #[graphql(default)]
    unresolved: bool,
    /// Requested at or after this time.
    since: Option<DateTime>,
    /// Requested before this time.
    until: Option<DateTime>,
}

/// What became of the commands that were requested on one day.
#[derive(SimpleObject)]
struct DayOutcomes {
    /// The date in UTC, such as `2027-01-15`.
    day: String,
    /// How many are VERIFIED.
    verified: u32,
    /// How many are FAILED or ROLLED_BACK.
    failed: u32,
    /// How many are INTERRUPTED.
    interrupted: u32,
    /// How many are REJECTED, EXPIRED, CANCELLED or REFUSED.
    not_run: u32,
}

impl From<commands::DayOutcomes> for DayOutcomes {
    fn from(
        commands::DayOutcomes { day, verified, failed, interrupted, not_run }: commands::DayOutcomes,
    ) -> Self {
        Self { day: day.to_string(), verified, failed, interrupted, not_run }
    }
}
