//! A page of a search. It walks one index, and looks at no more than `MAX_SCANNED` rows, however few
//! of them match. So a page may be short, or empty, and still have another after it.

use serde::{Deserialize, de::DeserializeOwned};

use super::{Page, Paging};
use crate::{Database, Refusal, Statement, StoreError, Value, database::query, row};

const MAX_SCANNED: u32 = 1000;

/// Its SQL knows the table as `c`. A condition has one value, written `?#`, and is left out if that is null.
pub(crate) struct Scan {
    table: &'static str,
    index: Option<&'static str>,
    order: String,
    /// The conditions that the index answers.
    range: Statement,
    /// Those that each row must be read for.
    rest: Vec<String>,
    /// Those that are about no row.
    premises: Vec<String>,
}

#[derive(Deserialize)]
struct Scanned<T> {
    /// It is no match, but the last row that was looked at.
    #[serde(deserialize_with = "row::flag")]
    is_edge: bool,
    #[serde(flatten)]
    item: T,
}

impl Scan {
    /// `range` and `order` must be such that the index alone answers them.
    pub fn new(table: &'static str, index: Option<&'static str>, range: Statement, order: String) -> Self {
        Self { table, index, order, range, rest: Vec::new(), premises: Vec::new() }
    }

    /// Adds a condition, which `index` would answer.
    pub fn narrow(&mut self, condition: &str, value: Value, index: Option<&str>) {
        let Some(condition) = self.bind(condition, value) else { return };
        if index.is_some() && index == self.index {
            *self.range.sql.to_mut() += &format!(" AND {condition}");
        } else {
            self.rest.push(condition);
        }
    }

    /// Ends the search at once unless `premise` holds, so that a misspelt name takes only one page.
    pub fn presume(&mut self, premise: &str, value: Value) {
        let premise = self.bind(premise, value);
        self.premises.extend(premise);
    }

    fn bind(&mut self, condition: &str, value: Value) -> Option<String> {
        (value != Value::Null).then(|| {
            self.range.params.push(value);
            condition.replace('#', &self.range.params.len().to_string())
        })
    }

    /// `key` gives a row's place in the order, for the cursor.
    pub async fn read<T: DeserializeOwned>(
        self,
        db: &dyn Database,
        paging: &Paging,
        columns: &str,
        key: fn(&T) -> String,
    ) -> Result<Page<T>, Refusal> {
        let (list, is_exact) = (self.table, self.rest.is_empty());
        let [rows] =
            query(db, [self.select(columns, paging.rows_to_read())]).await.map_err(StoreError::from)?;
        let keyed = |item| (key(&item), item);
        if is_exact {
            return Ok(paging.cut(list, row::all(rows)?.into_iter().map(keyed).collect()));
        }

        let mut rows: Vec<Scanned<T>> = row::all(rows)?;
        let edge = rows.pop_if(|row| row.is_edge).map(|row| key(&row.item));
        let page = paging.cut(list, rows.into_iter().map(|row| keyed(row.item)).collect());
        Ok(match edge {
            Some(edge) => Page { end_cursor: Some(super::cursor(list, &edge)), has_more: true, ..page },
            None => page,
        })
    }

    /// The inner queries give a row only when asked for it, so a full page ends the scan, and has no edge.
    fn select(self, columns: &str, wanted: u32) -> Statement {
        let Self { table, index, order, range, rest, premises } = self;
        let index = index.map(|index| format!("INDEXED BY {index}")).unwrap_or_default();
        let walk = |columns: &str, limit: u32| {
            // In a WHERE, a false premise would turn down the rows one by one.
            let limit = premises.iter().fold(limit.to_string(), |limit, it| format!("iif({it}, {limit}, 0)"));
            format!(
                "SELECT {columns} FROM {table} c {index} WHERE {} ORDER BY {order} LIMIT {limit}",
                range.sql
            )
        };
        let select = if rest.is_empty() {
            walk(columns, wanted)
        } else {
            let scanned = walk(&format!("rowid AS found, ({}) AS is_match", rest.join(" AND ")), MAX_SCANNED);
            let edge = format!("{} OFFSET {}", walk("rowid AS found", 1), MAX_SCANNED - 1);
            format!(
                "SELECT {columns}, is_edge FROM (
                   SELECT found, 0 AS is_edge FROM ({scanned}) WHERE is_match
                   UNION ALL SELECT found, 1 FROM ({edge}) LIMIT {wanted}
                 ) CROSS JOIN {table} c ON c.rowid = found ORDER BY is_edge, {order}"
            )
        };
        Statement { sql: select.into(), params: range.params }
    }
}
