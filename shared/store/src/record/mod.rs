//! A tenant's record: finding its receipts, sealing them, and telling a command's story.

mod checkpoints;
mod of_commands;
mod sealer;
mod search;
mod segment;

use mnemose_domain::{
    act::Act,
    id::{CommandId, TenantId},
    principal::Principal,
    receipt::Receipt,
    record::{self, Chapter},
    text,
};

pub use self::{
    checkpoints::{Standing, checkpoints, standing},
    of_commands::{Bodies, of_commands},
    sealer::{BYTES_PER_RUN, RECEIPTS_PER_RUN, TENANTS_PER_RUN, seal, seal_now, seal_restore},
    search::{Entry, Filter, Order, search},
};
use crate::{
    Refusal, Services, StoreError,
    database::{query, sql},
    evidence, row,
    transaction::Transaction,
};

/// More than a command has steps. Only refused approvals can go beyond it.
const MAX_CHAPTERS: u32 = 100;

/// Records a change that a person made by hand. A freeze does not stop it, as it changes nothing.
pub async fn file(
    services: &Services,
    by: &Principal,
    summary: &str,
    target: Option<&str>,
    reason: Option<&str>,
) -> Result<Entry, Refusal> {
    text::SUMMARY.check(summary)?;
    target.map(|target| text::TARGET.check(target)).transpose()?;
    reason.map(|reason| text::REASON.check(reason)).transpose()?;
    let mut transaction = Transaction::by(services, by);
    transaction.record(by.tenant, &Act::ManualChange { summary, target, reason });
    let latest = sql!("SELECT * FROM receipts WHERE tenant_id = ?1 ORDER BY number DESC LIMIT 1", by.tenant);
    transaction.commit_reading(latest).await
}

pub async fn story(services: &Services, tenant: TenantId, id: CommandId) -> Result<Vec<String>, Refusal> {
    let select = sql!(
        "SELECT * FROM receipts INDEXED BY receipts_by_command WHERE tenant_id = ?1 AND command_id = ?2
         ORDER BY command_version IS NULL, number LIMIT ?3",
        tenant,
        id,
        MAX_CHAPTERS,
    );
    let [rows] = query(&*services.db, [select]).await.map_err(StoreError::from)?;
    let mut entries: Vec<Entry> = row::all(rows)?;
    if entries.is_empty() {
        return Err(Refusal::NotFound(format!("there is no command {id}")));
    }
    entries.sort_by_key(|entry| entry.number);

    let mut chapters = Vec::new();
    for receipt in entries.iter().map(|entry| Receipt::read(&entry.body)) {
        let evidence = match receipt.as_ref().and_then(|receipt| receipt.evidence.clone()) {
            Some(digest) => {
                Some(evidence::read(&*services.reports, tenant, digest).await.map_err(StoreError::from)?)
            }
            None => None,
        };
        chapters.push(Chapter { receipt, evidence });
    }
    let mut story = record::story(&chapters);
    if chapters.len() == MAX_CHAPTERS as usize {
        story
            .insert(story.len() - 1, "The record may hold more refused approvals than are told here.".into());
    }
    Ok(story)
}
