//! Lists, a page at a time. A cursor holds the last row's sort key, so a page costs the same wherever
//! it starts, and rows that come or go meanwhile never shift the rest.

mod scan;

use serde::{Deserialize, de::DeserializeOwned};

pub(crate) use self::scan::Scan;
use crate::{Database, Refusal, Statement, StoreError, database::query, row};

pub const MAX_PAGE: u32 = 100;

/// Sorts a table that has both columns from oldest to newest. Its indexes repeat this expression.
pub(crate) const OLDEST_FIRST: &str = "printf('%015d', created_at) || id";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Paging {
    first: u32,
    after: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub end_cursor: Option<String>,
    pub has_more: bool,
}

#[derive(Deserialize)]
struct Keyed<T> {
    sort_key: String,
    #[serde(flatten)]
    item: T,
}

impl Paging {
    /// `None` if `first` is not between 1 and [`MAX_PAGE`].
    pub fn new(first: i32, after: Option<String>) -> Option<Self> {
        u32::try_from(first)
            .ok()
            .filter(|first| (1..=MAX_PAGE).contains(first))
            .map(|first| Self { first, after })
    }

    pub(crate) fn first(first: u32) -> Self {
        Self { first, after: None }
    }

    /// Reads a page of `select`, which must have a unique column `sort_key`.
    pub(crate) async fn read<T: DeserializeOwned>(
        &self,
        db: &dyn Database,
        list: &str,
        select: Statement,
    ) -> Result<Page<T>, Refusal> {
        let Statement { sql, mut params } = select;
        params.extend([self.start_in(list)?.into(), self.rows_to_read().into()]);
        let (after, limit) = (params.len() - 1, params.len());
        let sql = format!("SELECT * FROM ({sql}) WHERE sort_key > ?{after} ORDER BY sort_key LIMIT ?{limit}");
        let [rows] = query(db, [Statement { sql: sql.into(), params }]).await.map_err(StoreError::from)?;
        let rows = row::all::<Keyed<T>>(rows)?.into_iter();
        Ok(self.cut(list, rows.map(|row| (row.sort_key, row.item)).collect()))
    }

    /// A page of a list that is already in memory, and that only ever grows at its end.
    pub fn of<T>(&self, list: &str, items: impl IntoIterator<Item = T>) -> Result<Page<T>, Refusal> {
        self.by_key(list, items.into_iter().enumerate().map(|(index, item)| (format!("{index:06}"), item)))
    }

    /// A page of a list that is already in memory, in the order of its unique keys.
    pub(crate) fn by_key<T>(
        &self,
        list: &str,
        keyed: impl Iterator<Item = (String, T)>,
    ) -> Result<Page<T>, Refusal> {
        let start = self.start_in(list)?;
        let mut rest: Vec<_> = keyed.filter(|(key, _)| *key > start).collect();
        rest.sort_by(|(one, _), (other, _)| one.cmp(other));
        Ok(self.cut(list, rest))
    }

    /// One more than the page holds, to tell whether there is another.
    pub(crate) fn rows_to_read(&self) -> u32 {
        self.first + 1
    }

    /// The sort key in the cursor, if there is one.
    pub(crate) fn position<Key>(
        &self,
        list: &str,
        parse: impl FnOnce(&str) -> Option<Key>,
    ) -> Result<Option<Key>, Refusal> {
        let Some(cursor) = &self.after else { return Ok(None) };
        let text = hex::decode(cursor).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let key = text.as_deref().and_then(|text| parse(text.strip_prefix(list)?.strip_prefix(':')?));
        key.map(Some)
            .ok_or_else(|| Refusal::Invalid(format!("`after` is not a cursor of the list of {list}")))
    }

    pub(crate) fn start_in(&self, list: &str) -> Result<String, Refusal> {
        Ok(self.position(list, |key| Some(key.to_owned()))?.unwrap_or_default())
    }

    pub(crate) fn cut<T>(&self, list: &str, mut rows: Vec<(String, T)>) -> Page<T> {
        let has_more = rows.len() > self.first as usize;
        rows.truncate(self.first as usize);
        let end_cursor = rows.last().map(|(key, _)| cursor(list, key));
        Page { items: rows.into_iter().map(|(_, item)| item).collect(), end_cursor, has_more }
    }
}

fn cursor(list: &str, key: &str) -> String {
    hex::encode(format!("{list}:{key}"))
}
