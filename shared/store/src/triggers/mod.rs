//! What sets the operator to work with no webhook: schedules, health checks and drift audits.

mod drift;
mod health;
mod schedules;

use mnemose_catalog::Catalog;
use mnemose_domain::id::TenantId;

pub(crate) use self::{drift::raise_drift, schedules::fire};
pub use self::{
    health::{Health, Probe, check_health, health},
    schedules::{Turns, turns},
};
use crate::{incidents, transaction::Transaction};

/// Brings the tenant's rows in line with the catalog that `transaction` applies.
pub(crate) fn follow(transaction: &mut Transaction, tenant: TenantId, catalog: &Catalog) {
    let statements = schedules::follow(tenant, catalog, transaction.now);
    statements
        .into_iter()
        .chain([health::follow(tenant, catalog), incidents::clear_orphans(tenant, catalog, transaction.now)])
        .for_each(|statement| transaction.write(statement));
}
