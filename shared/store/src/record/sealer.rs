//! Seals receipts shortly after they are written.
//!
//! The database settles which of two overlapping sealers makes the next checkpoint. Only then is it
//! copied to the reports bucket, under a name that its predecessor decides, so an object never
//! changes. A tenant stays in `unsealed` until that copy is made, and so a run that dies is finished
//! by the next. An object where the next checkpoint belongs shows that the database was rolled back.

use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{
    id::TenantId,
    key::Key,
    record::{Checkpoint, Restore, Signer},
};
use serde::Deserialize;
use serde_json::json;

use super::segment::{Allowance, Divergence, Segment};
use crate::{
    Database, Level, Services, StoreError,
    database::{query, sql},
    row,
};

/// Each takes five statements, and the free plan's 50 are shared with the sweep.
pub const TENANTS_PER_RUN: u32 = 2;
/// These two are shared among a run's tenants, and are meant for the free plan's 10 ms of CPU.
/// They leave room, since a run that is ended for its CPU would be repeated just as it was.
pub const RECEIPTS_PER_RUN: u32 = 200;
pub const BYTES_PER_RUN: u32 = 128 * 1024;

#[derive(Deserialize)]
struct Due {
    tenant_id: TenantId,
}

#[derive(Deserialize)]
struct Restored {
    tenant_id: TenantId,
    number: u32,
}

enum Stop {
    Diverged(Divergence),
    Failed(StoreError),
}

impl<Error: Into<StoreError>> From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error.into())
    }
}

/// The cron's run. The tenants that have waited longest go to the back of the line before any work
/// is done, so one that keeps failing holds up no other.
pub async fn seal(services: &Services) -> Result<(), StoreError> {
    let claim = sql!(
        "UPDATE unsealed SET turn = (SELECT max(turn) + 1 FROM unsealed)
         WHERE tenant_id IN (SELECT tenant_id FROM unsealed ORDER BY turn LIMIT ?1) RETURNING tenant_id",
        TENANTS_PER_RUN
    );
    let [due] = query(&*services.db, [claim]).await?;
    let due: Vec<Due> = row::all(due)?;
    if due.is_empty() {
        return Ok(());
    }
    let (signer, allowance) = (Signer::of(&services.install_key()?), share(due.len() as u32));
    let mut outcome = Ok(());
    for Due { tenant_id } in due {
        outcome = outcome.and(seal_tenant(services, &signer, tenant_id, allowance).await);
    }
    outcome
}

/// One run's worth of work for one tenant, ahead of the cron.
pub async fn seal_now(services: &Services, tenant: TenantId) -> Result<(), StoreError> {
    seal_tenant(services, &Signer::of(&services.install_key()?), tenant, share(1)).await
}

fn share(tenants: u32) -> Allowance {
    Allowance { receipts: RECEIPTS_PER_RUN / tenants, bytes: BYTES_PER_RUN / tenants }
}

async fn seal_tenant(
    services: &Services,
    signer: &Signer,
    tenant: TenantId,
    allowance: Allowance,
) -> Result<(), StoreError> {
    let segment = Segment::read(&*services.db, tenant, allowance).await?;
    match extend(services, signer, &segment).await {
        Ok(()) => Ok(()),
        Err(Stop::Failed(error)) => Err(error),
        Err(Stop::Diverged(divergence)) => {
            let [reported] = query(&*services.db, [segment.report(&divergence)]).await?;
            if !reported.is_empty() {
                let details = json!({ "tenantId": tenant, "cause": divergence.to_string() });
                services.runtime.log(Level::Error, "record.diverged", details);
            }
            Ok(())
        }
    }
}

async fn extend(services: &Services, signer: &Signer, segment: &Segment) -> Result<(), Stop> {
    let (tenant, base) = (segment.tenant, segment.base(signer).map_err(Stop::Diverged)?);
    let (mut sealed, restore) = base.as_ref().map_or((0, None), |base| (base.number, base.restore));
    if services.reports.get(&key_after(tenant, restore, sealed)).await?.is_some() {
        return Err(Stop::Diverged(Divergence::RolledBack(sealed)));
    }
    if let Some(base) = base.as_ref().filter(|_| !segment.base_is_published()) {
        publish(services, base).await?;
    }
    let next = segment.seal(signer, base.as_ref(), None, services.runtime.now()).map_err(Stop::Diverged)?;
    if let Some((checkpoint, insert)) = next {
        let [inserted] = query(&*services.db, [insert]).await?;
        if inserted.is_empty() {
            return Ok(());
        }
        publish(services, &checkpoint).await?;
        sealed = checkpoint.number;
    }
    let settle = vec![
        sql!(
            "UPDATE checkpoints SET is_published = 1 WHERE tenant_id = ?1 AND number = ?2 AND NOT is_published",
            tenant,
            sealed
        ),
        sql!(
            "DELETE FROM unsealed WHERE tenant_id = ?1
             AND NOT EXISTS (SELECT 1 FROM receipts WHERE tenant_id = ?1 AND number > ?2)",
            tenant,
            sealed
        ),
    ];
    services.db.batch(settle).await?;
    Ok(())
}

async fn publish(services: &Services, checkpoint: &Checkpoint) -> Result<(), StoreError> {
    let key = key_after(checkpoint.tenant_id, checkpoint.restore, checkpoint.previous);
    Ok(services.reports.put(&key, checkpoint.to_canonical().into_bytes()).await?)
}

/// A restore begins a folder of its own, since a backup's objects may be ahead of its database.
fn key_after(tenant: TenantId, restore: Option<Restore>, previous: u32) -> String {
    let era = restore.map_or(0, |restore| restore.at.as_millisecond());
    format!("{tenant}/checkpoints/{era:013}/{:010}.json", previous + 1)
}

/// Seals a backup's local copy through each tenant's last `restore` receipt, and names the restore in
/// the checkpoint. That leaves the cron nothing to write while the copy is uploaded and compared.
///
/// Checkpoints of a key that did not come with the backup can never be checked again, and are
/// replaced. A record that has diverged is left as it is, for the sealer to report.
pub async fn seal_restore(
    db: &dyn Database,
    key: &Key,
    backup_taken_at: Timestamp,
    now: Timestamp,
) -> Result<(), StoreError> {
    let signer = Signer::of(key);
    let [_, _, restored] = query(
        db,
        [
            sql!("DELETE FROM checkpoints WHERE document ->> 'keyId' != ?1", signer.public_key().id()),
            sql!("DELETE FROM unsealed"),
            sql!(
                "SELECT tenant_id, max(number) AS number FROM receipts
                 WHERE kind = 'restore' AND command_id IS NULL GROUP BY tenant_id"
            ),
        ],
    )
    .await?;
    for Restored { tenant_id, number } in row::all(restored)? {
        let mut restore = None;
        loop {
            let segment =
                Segment::read(db, tenant_id, Allowance { receipts: 10_000, bytes: 16 << 20 }).await?;
            let next = segment.base(&signer).and_then(|base| {
                // Restores are told apart by their times, whatever the clocks of those who ran them.
                let earlier = base.as_ref().and_then(|base| base.restore);
                let at = earlier.map_or(now, |earlier| now.max(earlier.at + SignedDuration::from_millis(1)));
                let restore = *restore.get_or_insert(Restore { receipt: number, at, backup_taken_at });
                segment.seal(&signer, base.as_ref(), Some(restore), now)
            });
            match next {
                Ok(Some((_, insert))) => db.batch(vec![insert]).await?,
                Ok(None) => break,
                Err(divergence) => {
                    db.batch(vec![segment.report(&divergence)]).await?;
                    break;
                }
            };
        }
    }
    Ok(())
}
