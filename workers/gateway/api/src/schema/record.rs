//! The record: receipts, their checkpoints, and a command's story.

use std::sync::OnceLock;

use async_graphql::{Context, ID, InputObject, Object, Result, SelectionField, SimpleObject};
use mnemose_domain::{
    receipt,
    record::{self as rules, UNREADABLE},
};
use mnemose_store::{
    evidence,
    record::{self, Bodies, Entry, Filter, Order, Standing},
};

use super::{
    connection::{connection, paging},
    date_time::DateTime,
    gate::Actor,
    parse_id,
};
use crate::{
    call::{act, resolve},
    error::Code,
};

#[derive(Default)]
pub(crate) struct RecordQuery;

#[Object]
impl RecordQuery {
    /// The tenant's receipts, by number, or by time if the filter has one.
    async fn receipts(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "What they must all match.")] filter: Option<ReceiptFilter>,
        #[graphql(default = true, desc = "False starts from the oldest.")] newest_first: bool,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<ReceiptConnection> {
        let paging = paging(first, after)?;
        let ReceiptFilter { command_id, kind, actor, since, until, text } = filter.unwrap_or_default();
        let command = command_id.map(|id| parse_id(&id, "command")).transpose()?;
        let [since, until] = [since, until].map(|time| time.map(|DateTime(time)| time));
        let filter = Filter { command, kind, actor, since, until, text };
        act(context, async |services, by| {
            record::search(&*services.db, by.tenant, filter, order(newest_first), &paging).await
        })
        .await
    }

    /// How far the tenant's record goes, and how far it is sealed.
    async fn record(&self, context: &Context<'_>) -> Result<Record> {
        act(context, async |services, by| Ok(record::standing(services, by.tenant).await?)).await
    }

    /// The signed checkpoints of the tenant's record.
    async fn checkpoints(
        &self,
        context: &Context<'_>,
        #[graphql(default = true, desc = "False starts from the oldest.")] newest_first: bool,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<CheckpointConnection> {
        let paging = paging(first, after)?;
        act(context, async |services, by| {
            record::checkpoints(&*services.db, by.tenant, order(newest_first), &paging).await
        })
        .await
    }

    /// A command's story in plain sentences, told from up to 100 receipts and their evidence. The
    /// last sentence says where it stands.
    async fn story(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The command's id.")] command_id: ID,
    ) -> Result<Vec<String>> {
        let id = parse_id(&command_id, "command")?;
        act(context, async |services, by| record::story(services, by.tenant, id).await).await
    }
}

#[derive(Default)]
pub(crate) struct RecordMutation;

#[Object]
impl RecordMutation {
    /// Puts on record a change that a person made by hand, in an emergency. It works during a freeze.
    async fn file_receipt(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "What was done, and why.")] input: FileReceiptInput,
    ) -> Result<Receipt> {
        let FileReceiptInput { summary, target, reason } = input;
        act(context, async |services, by| {
            record::file(services, by, &summary, target.as_deref(), reason.as_deref()).await
        })
        .await
    }

    /// Seals up to 200 receipts now, as the cron would within a minute or so.
    async fn seal_record(&self, context: &Context<'_>) -> Result<Record> {
        act(context, async |services, by| {
            record::seal_now(services, by.tenant).await?;
            Ok(record::standing(services, by.tenant).await?)
        })
        .await
    }
}

fn order(newest_first: bool) -> Order {
    if newest_first { Order::NewestFirst } else { Order::OldestFirst }
}

/// Narrows a list of receipts.
#[derive(Default, InputObject)]
struct ReceiptFilter {
    /// The command that they concern.
    command_id: Option<ID>,
    /// Such as `approve` or `apply-catalog`.
    kind: Option<String>,
    /// The id, name or email address of the member who acted.
    actor: Option<String>,
    /// At or after this time.
    since: Option<DateTime>,
    /// Before this time.
    until: Option<DateTime>,
    /// Up to 200 characters to find in the body, whatever the case of ASCII letters. It has no index, so
    /// narrow a long record by another field too.
    text: Option<String>,
}

/// A change that was made outside Mnemose.
#[derive(InputObject)]
struct FileReceiptInput {
    /// What was done, in one line of up to 500 characters.
    summary: String,
    /// What it was done to. It need not be in the catalog.
    target: Option<String>,
    /// Why. Up to 2,000 characters.
    reason: Option<String>,
}

struct Receipt {
    entry: Entry,
    read: OnceLock<Option<Box<receipt::Receipt>>>,
}

connection!(ReceiptConnection of Receipt);

impl From<Entry> for Receipt {
    fn from(entry: Entry) -> Self {
        Self { entry, read: OnceLock::new() }
    }
}

impl Receipt {
    /// `None` if this release cannot read the body, which an export must still get.
    fn read(&self) -> Option<&receipt::Receipt> {
        self.read.get_or_init(|| receipt::Receipt::read(&self.entry.body).map(Box::new)).as_deref()
    }
}

/// What must be read for the `ReceiptConnection` that is being resolved.
pub(super) fn bodies_for(context: &Context<'_>) -> Bodies {
    let is_column = |name: &str| matches!(name, "number" | "at" | "kind" | "commandId" | "__typename");
    let nodes = context.look_ahead().field("nodes").selection_fields();
    if nodes.iter().flat_map(SelectionField::selection_set).all(|field| is_column(field.name())) {
        Bodies::LeftEmpty
    } else {
        Bodies::Read
    }
}

/// One decision, as it was written down when it was made.
#[Object]
impl Receipt {
    /// Its place in the tenant's record, from 1 and without gaps.
    async fn number(&self) -> u32 {
        self.entry.number
    }

    /// When it was decided.
    async fn at(&self) -> DateTime {
        DateTime(self.entry.at)
    }

    /// Such as `request`, `approve` or `apply-catalog`.
    async fn kind(&self) -> &str {
        &self.entry.kind
    }

    /// The command that it concerns, if any.
    async fn command_id(&self) -> Option<ID> {
        self.entry.command_id.map(Into::into)
    }

    /// Who decided; null where Mnemose did, by its own rules.
    async fn actor(&self) -> Option<Actor> {
        self.read().and_then(|receipt| receipt.actor.clone()).map(Into::into)
    }

    /// One plain sentence.
    async fn summary(&self) -> String {
        self.read().map_or_else(|| UNREADABLE.into(), rules::sentence)
    }

    /// The canonical JSON (RFC 8785) that is chained and sealed.
    async fn body(&self) -> &str {
        &self.entry.body
    }

    /// The canonical JSON of the evidence that the body names, checked against its digest.
    async fn evidence(&self, context: &Context<'_>) -> Result<Option<String>> {
        let Some(digest) = self.read().and_then(|receipt| receipt.evidence.clone()) else {
            return Ok(None);
        };
        resolve(context, async |call| {
            let found = evidence::read(&*call.services.reports, self.entry.tenant_id, digest).await?;
            Ok(Some(String::from_utf8(found.map_err(|broken| Code::NotFound.error(broken))?.document)?))
        })
        .await
    }
}

/// The state of a tenant's record. This is the install's own word: `mnemose record verify` checks it.
#[derive(SimpleObject)]
struct Record {
    /// The tenant's id.
    tenant_id: ID,
    /// The Ed25519 key that signs the install's checkpoints, in hex.
    public_key: String,
    /// How many receipts there are.
    receipts: u32,
    /// The number of the last receipt that is sealed; 0 if none is.
    sealed_through: u32,
    /// The latest checkpoint; null before the first.
    latest_checkpoint: Option<Checkpoint>,
    /// Why sealing has stopped: how the database differs from what was sealed. Null while it goes on.
    fault: Option<String>,
}

impl From<Standing> for Record {
    fn from(Standing { tenant, public_key, receipts, latest, fault }: Standing) -> Self {
        Self {
            tenant_id: tenant.into(),
            public_key: public_key.to_string(),
            receipts,
            sealed_through: latest.as_ref().map_or(0, |latest| latest.number),
            latest_checkpoint: latest.map(Into::into),
            fault,
        }
    }
}

/// The install's signature on the record as far as one receipt.
#[derive(SimpleObject)]
struct Checkpoint {
    /// The number of that receipt.
    number: u32,
    /// The head of the hash chain there, in hex.
    head: String,
    /// When it was signed.
    sealed_at: DateTime,
    /// Names the key that signed it.
    key_id: String,
    /// All of it, with its signature, as canonical JSON.
    document: String,
}

connection!(CheckpointConnection of Checkpoint);

impl From<rules::Checkpoint> for Checkpoint {
    fn from(checkpoint: rules::Checkpoint) -> Self {
        Self {
            document: checkpoint.to_canonical(),
            number: checkpoint.number,
            head: checkpoint.head.to_string(),
            sealed_at: DateTime(checkpoint.sealed_at),
            key_id: checkpoint.key_id,
        }
    }
}
