//! A command, as clients see it.

use std::sync::Arc;

use async_graphql::{Context, Enum, ID, Lookahead, Object, Result, SimpleObject};
use mnemose_domain::{digest::Digest, id::TenantId, lifecycle::State, principal::Permission};
use mnemose_store::{
    Page,
    commands::{Extent, Observation, Record},
    evidence,
};
use serde_json::Value;

use super::{
    catalog::Risk,
    connection::{connection, paging},
    date_time::DateTime,
    execution::Execution,
    gate::{Actor, Gate, Resolution},
    record::{ReceiptConnection, bodies_for},
    siblings::Siblings,
    source::Source,
};
use crate::{
    access,
    call::resolve,
    error::{Code, refused},
};

pub(super) struct Command {
    record: Record,
    siblings: Arc<Siblings>,
    place: usize,
}

connection!(CommandConnection of Command);

impl From<Record> for Command {
    fn from(record: Record) -> Self {
        Self { siblings: Arc::new(Siblings::new(vec![record.command.id])), place: 0, record }
    }
}

impl Command {
    pub fn page(Page { items, end_cursor, has_more }: Page<Record>) -> Page<Self> {
        let siblings = Arc::new(Siblings::new(items.iter().map(|record| record.command.id).collect()));
        let on_page = |(place, record)| Self { record, siblings: siblings.clone(), place };
        Page { items: items.into_iter().enumerate().map(on_page).collect(), end_cursor, has_more }
    }

    fn evidence_of(&self, seen: &Observation) -> Evidence {
        Evidence { tenant: self.record.command.tenant, seen: seen.clone() }
    }
}

/// What must be read for the fields that are selected of a command.
pub(super) fn extent_for(command: &Lookahead<'_>) -> Extent {
    let is_wanted = |name| command.field(name).exists();
    if ["evidence", "observations", "events"].into_iter().any(is_wanted) {
        Extent::Whole
    } else {
        Extent::Brief
    }
}

/// One request to run one operation, and what has come of it.
#[Object]
impl Command {
    /// The command's UUID.
    async fn id(&self) -> ID {
        self.record.command.id.into()
    }

    /// The name of the operation.
    async fn operation(&self) -> &str {
        &self.record.command.request.operation
    }

    /// How far the command has come.
    async fn state(&self) -> CommandState {
        self.record.command.progress.state.into()
    }

    /// The operation's risk, as it was declared at the time.
    async fn risk(&self) -> Risk {
        self.record.command.terms.risk.into()
    }

    /// The operation's input, with its defaults filled in.
    async fn input(&self) -> Value {
        self.record.command.terms.input.clone().into()
    }

    /// The id of what it acts on; null if the operation has no targets.
    async fn target(&self) -> Option<&str> {
        self.record.command.terms.target.as_ref().map(|target| target.id.as_str())
    }

    /// The target's environment.
    async fn environment(&self) -> Option<&str> {
        self.record.command.terms.target.as_ref().map(|target| target.environment.as_str())
    }

    /// The reason that came with the request.
    async fn reason(&self) -> Option<&str> {
        self.record.command.request.reason.as_deref()
    }

    /// Whether it was to stop after its preview.
    async fn dry_run(&self) -> bool {
        self.record.command.request.dry_run
    }

    /// Whether it is a drift audit.
    async fn audit(&self) -> bool {
        self.record.command.request.audit
    }

    /// Its servers and its executor; null unless it runs a playbook.
    async fn execution(&self) -> Option<Execution<'_>> {
        Execution::of(&self.record)
    }

    /// What asked, if a member did not simply do so.
    async fn source(&self) -> Option<Source> {
        self.record.command.request.source.clone().map(Into::into)
    }

    /// Who asked.
    async fn requested_by(&self) -> Actor {
        self.record.command.requester.clone().into()
    }

    /// When the request was recorded.
    async fn requested_at(&self) -> DateTime {
        DateTime(self.record.command.requested_at)
    }

    /// When its first attempt began; null until then.
    async fn started_at(&self) -> Option<DateTime> {
        self.record.command.progress.started_at.map(DateTime)
    }

    /// When the command reached a final state; null until then.
    async fn finished_at(&self) -> Option<DateTime> {
        self.record.command.progress.finished_at.map(DateTime)
    }

    /// What went wrong, if the command ended badly or is being rolled back.
    async fn failure(&self) -> Option<&str> {
        self.record.command.progress.failure.as_deref()
    }

    /// Its preview, and who has agreed to it.
    async fn gate(&self) -> Gate<'_> {
        Gate(&self.record.command)
    }

    /// The command whose hold on the target keeps this one from running, if one does.
    async fn blocked_by(&self) -> Option<ID> {
        let is_waiting =
            matches!(self.record.command.progress.state, State::AwaitingApproval | State::Approved);
        self.record.locked_by.filter(|_| is_waiting).map(Into::into)
    }

    /// Who looked into it after it was interrupted; null if nobody has.
    async fn resolution(&self) -> Option<Resolution> {
        self.record.command.gate.resolution.clone().map(Into::into)
    }

    /// What the run itself observed; null until it has reported.
    async fn evidence(&self) -> Option<Evidence> {
        self.record.result().map(|seen| self.evidence_of(seen))
    }

    /// All that was observed, from the preview to the rollback, oldest first.
    async fn observations(
        &self,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<EvidenceConnection> {
        let all = self.record.evidence.iter().map(|seen| self.evidence_of(seen));
        Ok(paging(first, after)?.of("observations", all).map_err(refused)?.into())
    }

    /// The events that the command has caused, oldest first.
    async fn events(
        &self,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<EventConnection> {
        Ok(paging(first, after)?.of("events", self.record.events.clone()).map_err(refused)?.into())
    }

    /// Its receipts, oldest first.
    async fn receipts(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<ReceiptConnection> {
        let asked = (paging(first, after)?, bodies_for(context));
        resolve(context, async |call| {
            access::require(&call.caller, Permission::ReadSettings, "receipts")?;
            let page =
                self.siblings.receipts(&*call.services.db, self.record.command.tenant, self.place, asked);
            Ok(page.await.map_err(refused)?.into())
        })
        .await
    }
}

/// Where a command stands. VERIFIED and all that follow it are final.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "mnemose_domain::lifecycle::State")]
pub(super) enum CommandState {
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
    seen: Observation,
}

connection!(EvidenceConnection of Evidence);

/// What the runner observed.
#[Object]
impl Evidence {
    /// When in the command's life.
    async fn phase(&self) -> Phase {
        self.seen.phase.into()
    }

    /// Whether it came from an attempt that had been taken for dead, and so decided nothing.
    async fn late(&self) -> bool {
        self.seen.is_late
    }

    /// The SHA-256 of the document's canonical form (RFC 8785), in hex.
    async fn digest(&self) -> &str {
        self.seen.digest.as_str()
    }

    /// The document, read from the reports bucket and checked against the digest.
    async fn document(&self, context: &Context<'_>) -> Result<Value> {
        read_document(context, self.tenant, &self.seen.digest).await
    }
}

pub(super) async fn read_document(context: &Context<'_>, tenant: TenantId, digest: &Digest) -> Result<Value> {
    resolve(context, async |call| {
        let found = evidence::read(&*call.services.reports, tenant, digest.clone()).await?;
        let evidence = found.map_err(|broken| Code::NotFound.error(broken))?;
        Ok(serde_json::from_slice(&evidence.document)?)
    })
    .await
}

/// A part of a command's life.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "mnemose_domain::evidence::Phase")]
pub(super) enum Phase {
    /// The preconditions and the preview, before the gate.
    Preview,
    /// The second look at those, then the run itself.
    Run,
    /// The check of the result.
    Verify,
    /// The undoing of a run that did not verify.
    Rollback,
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
