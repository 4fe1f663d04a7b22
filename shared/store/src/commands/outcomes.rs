//! How commands have ended, day by day.

use jiff::{SignedDuration, civil::Date, tz::Offset};
use mnemose_domain::id::TenantId;
use serde::Deserialize;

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
    let days_ago = |days: u32| Offset::UTC.to_datetime(now - DAY * days.cast_signed()).date();
    let select = sql!(
        "SELECT day, sum(commands * (state = 'VERIFIED')) AS verified,
                sum(commands * (state IN ('FAILED', 'ROLLED_BACK'))) AS failed,
                sum(commands * (state = 'INTERRUPTED')) AS interrupted,
                sum(commands * (state IN ('REJECTED', 'EXPIRED', 'CANCELLED', 'REFUSED'))) AS not_run
         FROM daily_outcomes WHERE tenant_id = ?1 AND day > ?2 GROUP BY day",
        tenant,
        days_ago(days).to_string(),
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
    Ok((0..days).rev().map(days_ago).map(on).collect())
}
