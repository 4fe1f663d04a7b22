//! The receipts of many commands, in one statement.

use mnemose_domain::id::{CommandId, TenantId};
use serde::Deserialize;
use serde_json::json;

use super::Entry;
use crate::{
    Database, Page, Paging, Refusal, StoreError,
    database::{query, sql},
    row::{self, Millis},
};

const LIST: &str = "a command's receipts";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bodies {
    Read,
    /// They are most of a receipt's size.
    LeftEmpty,
}

#[derive(Deserialize)]
struct Row {
    receipts: String,
}

/// A page for each of `commands`, in their order, with the oldest receipt first.
pub async fn of_commands(
    db: &dyn Database,
    tenant_id: TenantId,
    commands: &[CommandId],
    paging: &Paging,
    bodies: Bodies,
) -> Result<Vec<Page<Entry>>, Refusal> {
    let select = sql!(
        "SELECT (SELECT json_group_array(json_array(number, at, kind, iif(?5, body, '')))
                 FROM (SELECT * FROM receipts INDEXED BY receipts_by_command
                       WHERE tenant_id = ?1 AND command_id = c.value AND number > ?3 ORDER BY number LIMIT ?4)) AS receipts
         FROM json_each(?2) c ORDER BY c.key",
        tenant_id,
        json!(commands),
        paging.position(LIST, |key| key.parse::<u32>().ok())?.unwrap_or(0),
        paging.rows_to_read(),
        bodies == Bodies::Read,
    );
    let [rows] = query(db, [select]).await.map_err(StoreError::from)?;
    let pages = row::all::<Row>(rows)?.into_iter().zip(commands).map(|(row, &command)| {
        let receipts: Vec<(u32, Millis, String, String)> = row::json(&row.receipts)?;
        let keyed = receipts.into_iter().map(|(number, Millis(at), kind, body)| {
            (number.to_string(), Entry { tenant_id, number, at, kind, command_id: Some(command), body })
        });
        Ok(paging.cut(LIST, keyed.collect()))
    });
    pages.collect()
}
