//! How commands have ended, day by day.

use jiff::{SignedDuration, Timestamp, civil::Date, tz::Offset};
use mnemose_domain::{id::TenantId, system};
use serde::Deserialize;

use super::stored::recency;
use crate::{
    Refusal, Services, StoreError,
    database::{query, sql},
    row,
};

const MAX_DAYS: u32 = 90;
const DAY: SignedDuration = SignedDuration::from_hours(24);

/// Of the commands that were requested on one day, in UTC.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
pub struct DayOutcomes {
    pub day: Date,
    pub verified: u32,
    /// Rolled back or not.
    pub failed: u32,
    pub interrupted: u32,
    pub not_run: u32,
}

/// Oldest first, and ending today. Pings and dry runs are left out.
pub async fn outcomes(services: &Services, tenant: TenantId, days: u32) -> Result<Vec<DayOutcomes>, Refusal> {
    if !(1..=MAX_DAYS).contains(&days) {
        return Err(Refusal::Invalid(format!("`days` must be from 1 to the limit of {MAX_DAYS}")));
    }
    let now = services.runtime.now();
    let days_ago = |days: u32| -> Timestamp { now - DAY * days.cast_signed() };
    let select = sql!(
        "SELECT date(requested_at / 1000, 'unixepoch') AS day,
                sum(state = 'VERIFIED') AS verified,
                sum(state IN ('FAILED', 'ROLLED_BACK')) AS failed,
                sum(state = 'INTERRUPTED') AS interrupted,
                sum(state IN ('REJECTED', 'EXPIRED', 'CANCELLED', 'REFUSED')) AS not_run
         FROM commands WHERE tenant_id = ?1 AND recency < ?2 AND operation <> ?3 GROUP BY day",
        tenant,
        recency(days_ago(days)),
        system::PING,
    );
    let [rows] = query(&*services.db, [select]).await.map_err(StoreError::from)?;
    let counted: Vec<DayOutcomes> = row::all(rows)?;
    let on = |day| {
        counted
            .iter()
            .find(|counts| counts.day == day)
            .cloned()
            .unwrap_or(DayOutcomes { day, ..DayOutcomes::default() })
    };
    Ok((0..days).rev().map(|days| on(Offset::UTC.to_datetime(days_ago(days)).date())).collect())
}
