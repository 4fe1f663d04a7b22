//! Makes a backup's database safe to go live.
//!
//! A backup knows nothing of what was revoked, cancelled or already run after it was taken, so
//! nothing in it may carry authority. This runs on the installer's local copy before any of it is
//! uploaded, so the old authority is never live, not even for a moment.

use jiff::Timestamp;
use mnemose_domain::{
    act::Act,
    command::Grounds,
    id::{CommandId, TenantId},
    lifecycle::{State, Step},
    receipt::Receipt,
    system,
};
use serde::Deserialize;

use crate::{
    Database, StoreError,
    change::{Change, insert_receipt},
    commands::stored,
    database::{query, sql},
    history, hosting, locks, row,
};

#[derive(Deserialize)]
struct Tenant {
    id: TenantId,
}

#[derive(Deserialize)]
struct Unfinished {
    tenant_id: TenantId,
    id: CommandId,
}

/// Freezes every tenant, voids every credential and countersignature, suspends all autonomy and
/// interrupts every unfinished command. The data is not [whole](is_whole) until [`finish`].
pub async fn void_authority(
    db: &dyn Database,
    backup_taken_at: Timestamp,
    now: Timestamp,
) -> Result<(), StoreError> {
    let [tenants, unfinished] = query(
        db,
        [
            sql!("SELECT id FROM tenants"),
            sql!("SELECT tenant_id, id FROM commands WHERE finished_at IS NULL"),
        ],
    )
    .await?;

    let mut batch = vec![
        sql!("UPDATE installation SET is_restoring = 1"),
        sql!("UPDATE tenants SET frozen = 1"),
        sql!("UPDATE tokens SET revoked_at = ?1 WHERE revoked_at IS NULL", now),
        sql!("DELETE FROM sessions"),
        sql!("DELETE FROM proposals"),
        sql!("DELETE FROM issuer_keys"),
        history::suspend_all(now),
        hosting::doubt_all(),
        // Access would let these in with no token, though they may have been removed since.
        sql!(
            "UPDATE principals SET status = 'suspended' WHERE status = 'active' AND coalesce(email, service_token) IS NOT NULL"
        ),
        sql!(
            "UPDATE feature_flags SET enabled = 0, updated_at = ?3 WHERE tenant_id = ?1 AND key = ?2 AND enabled",
            system::TENANT,
            system::SELF_REGISTRATION,
            now
        ),
    ];
    for Tenant { id } in row::all(tenants)? {
        batch.push(insert_receipt(&Receipt::of_act(id, None, &Act::Restore { backup_taken_at }, now)));
    }
    for Unfinished { tenant_id, id } in row::all(unfinished)? {
        let command = stored::load(db, tenant_id, id).await?;
        let command = command.ok_or_else(|| row::unreadable("a command is gone"))?;
        // One that had passed the gate has most likely run since.
        let target = command.terms.changed_target().filter(|_| command.progress.state == State::Approved);
        batch.extend(target.map(|target| locks::take(&command, target)));
        let mut change: Change = Change::new(command, now);
        change.take(&Step::Restore, Grounds::default())?;
        batch.extend(change.into_writes());
    }
    db.batch(batch).await?;
    Ok(())
}

/// False from a restore's first write, which empties every table, until its last. Whatever else wrote
/// meanwhile would spoil its comparison.
pub async fn is_whole(db: &dyn Database) -> Result<bool, StoreError> {
    let [rows] = query(db, [sql!("SELECT tenant_id FROM installation WHERE NOT is_restoring")]).await?;
    Ok(!rows.is_empty())
}

pub async fn finish(db: &dyn Database) -> Result<(), StoreError> {
    db.batch(vec![sql!("UPDATE installation SET is_restoring = 0")]).await?;
    Ok(())
}
