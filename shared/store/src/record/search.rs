//! Finds receipts. Each search names its index, and reads on from its cursor in that index's order.

use jiff::Timestamp;
use mnemose_domain::{
    digest::canonical,
    id::{CommandId, TenantId},
    text,
};
use serde::Deserialize;

use crate::{Database, Page, Paging, Refusal, database::sql, members::NAMED, page::Scan, row};

const LIST: &str = "receipts";
const BY_COMMAND: Option<&str> = Some("receipts_by_command");
const BY_ACTOR: Option<&str> = Some("receipts_by_actor");
const BY_KIND: Option<&str> = Some("receipts_by_kind");
/// Beyond every time and number.
pub(super) const FAR: i64 = 1 << 52;

/// A receipt as it is stored. Its body may be one that this release cannot read.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Entry {
    pub tenant_id: TenantId,
    pub number: u32,
    #[serde(with = "row::millisecond::required")]
    pub at: Timestamp,
    pub kind: String,
    pub command_id: Option<CommandId>,
    pub body: String,
}

#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub command: Option<CommandId>,
    pub kind: Option<String>,
    /// A member's id, name or email address.
    pub actor: Option<String>,
    pub since: Option<Timestamp>,
    /// Exclusive.
    pub until: Option<Timestamp>,
    /// Anywhere in the body, whatever the case of its ASCII letters.
    pub text: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    NewestFirst,
    OldestFirst,
}

impl Order {
    pub(super) fn keyword(self) -> &'static str {
        if self == Self::NewestFirst { "DESC" } else { "ASC" }
    }

    /// Narrows the exclusive bounds of a search to what lies past `cursor`.
    pub(super) fn narrow<T: Ord>(self, (low, high): (T, T), cursor: Option<T>) -> (T, T) {
        match (self, cursor) {
            (_, None) => (low, high),
            (Self::NewestFirst, Some(cursor)) => (low, high.min(cursor)),
            (Self::OldestFirst, Some(cursor)) => (low.max(cursor), high),
        }
    }
}

/// By number, or by time where the filter has one. The two differ only among racing writers.
/// With more than one condition, or a text, a page may be short: see `Scan`.
pub async fn search(
    db: &dyn Database,
    tenant: TenantId,
    filter: Filter,
    order: Order,
    paging: &Paging,
) -> Result<Page<Entry>, Refusal> {
    let Filter { command, kind, actor, since, until, text } = filter;
    text.as_deref().map(|text| text::SEARCH.check(text)).transpose()?;
    let cursor = paging.position(LIST, |key| {
        let (at, number) = key.split_once(' ')?;
        Some((at.parse::<i64>().ok()?, number.parse::<i64>().ok()?))
    })?;

    let (by_time, direction) = (since.or(until).is_some(), order.keyword());
    let index = match () {
        () if command.is_some() => BY_COMMAND,
        () if by_time => Some("receipts_by_time"),
        () if actor.is_some() => BY_ACTOR,
        () if kind.is_some() => BY_KIND,
        () => None,
    };
    let (range, sorting) = if by_time {
        let bound = |time: Option<Timestamp>, open| (time.map_or(open, Timestamp::as_millisecond), 0);
        let (low, high) = order.narrow((bound(since, -FAR), bound(until, FAR)), cursor);
        let range = "tenant_id = ?1 AND (at, number) > (?2, ?3) AND (at, number) < (?4, ?5)";
        (sql!(range, tenant, low.0, low.1, high.0, high.1), format!("at {direction}, number"))
    } else {
        let (low, high) = order.narrow((0, FAR), cursor.map(|(_, number)| number));
        (sql!("tenant_id = ?1 AND number > ?2 AND number < ?3", tenant, low, high), "number".into())
    };

    let mut scan = Scan::new(LIST, index, range, format!("{sorting} {direction}"));
    scan.narrow("command_id = ?#", command.into(), BY_COMMAND);
    scan.narrow("kind = ?#", kind.as_deref().into(), BY_KIND);
    scan.narrow(&format!("actor_id IS NOT NULL AND actor_id IN {NAMED}"), actor.as_deref().into(), BY_ACTOR);
    scan.narrow("instr(lower(body), lower(?#)) > 0", text.map(as_stored).into(), None);
    scan.presume("EXISTS (SELECT 1 FROM receipts WHERE tenant_id = ?1 AND kind = ?#)", kind.into());
    scan.presume(&format!("EXISTS {NAMED}"), actor.into());
    scan.read(db, paging, "c.*", |entry: &Entry| format!("{} {}", entry.at.as_millisecond(), entry.number))
        .await
}

/// Text as it is spelt within a JSON string.
fn as_stored(text: String) -> String {
    let quoted = canonical(&text.into());
    quoted[1..quoted.len() - 1].to_owned()
}
