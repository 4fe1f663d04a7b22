//! Finds receipts. Each search names its index, and reads on from its cursor in that index's order.

use jiff::Timestamp;
use mnemose_domain::{
    digest::canonical,
    id::{CommandId, TenantId},
    text,
};
use serde::Deserialize;

use crate::{
    Database, Page, Paging, Refusal, StoreError, Value,
    database::{query, sql},
    row,
};

const LIST: &str = "receipts";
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
        () if command.is_some() => "INDEXED BY receipts_by_command",
        () if by_time => "INDEXED BY receipts_by_time",
        () if actor.is_some() => "INDEXED BY receipts_by_actor",
        () if kind.is_some() => "INDEXED BY receipts_by_kind",
        () => "",
    };
    let from = format!("SELECT * FROM receipts {index} WHERE tenant_id = ?1");
    let (mut select, sorting) = if by_time {
        let bound = |time: Option<Timestamp>, open| (time.map_or(open, Timestamp::as_millisecond), 0);
        let (low, high) = order.narrow((bound(since, -FAR), bound(until, FAR)), cursor);
        let range = format!("{from} AND (at, number) > (?2, ?3) AND (at, number) < (?4, ?5)");
        (sql!(range, tenant, low.0, low.1, high.0, high.1), format!("at {direction}, number"))
    } else {
        let (low, high) = order.narrow((0, FAR), cursor.map(|(_, number)| number));
        (sql!(format!("{from} AND number > ?2 AND number < ?3"), tenant, low, high), "number".into())
    };

    let by_actor = "actor_id IS NOT NULL
        AND actor_id IN (SELECT p.id FROM principals p WHERE p.tenant_id = ?1 AND ?# IN (p.id, p.name, p.email))";
    let conditions: [(&str, Value); 4] = [
        ("command_id = ?#", command.into()),
        ("kind = ?#", kind.into()),
        (by_actor, actor.into()),
        ("instr(lower(body), lower(?#))", text.map(as_stored).into()),
    ];
    for (condition, value) in conditions.into_iter().filter(|(_, value)| *value != Value::Null) {
        select.params.push(value);
        *select.sql.to_mut() += &format!(" AND {}", condition.replace('#', &select.params.len().to_string()));
    }
    *select.sql.to_mut() += &format!(" ORDER BY {sorting} {direction} LIMIT {}", paging.rows_to_read());

    let [rows] = query(db, [select]).await.map_err(StoreError::from)?;
    let keyed = |entry: Entry| (format!("{} {}", entry.at.as_millisecond(), entry.number), entry);
    Ok(paging.cut(LIST, row::all(rows)?.into_iter().map(keyed).collect()))
}

/// Text as it is spelt within a JSON string.
fn as_stored(text: String) -> String {
    let quoted = canonical(&text.into());
    quoted[1..quoted.len() - 1].to_owned()
}
