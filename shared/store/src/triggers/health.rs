//! Runs health checks, from the cron itself: as commands, one check would use the free plan's queue
//! operations by noon.

use std::collections::BTreeMap;

use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};
use mnemose_catalog::{
    Catalog, Values,
    http::Text,
    resource::Origin,
    triggers::{HealthCheck, Unhealthy},
};
use mnemose_domain::id::TenantId;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Database, Refusal, Services, Statement, StoreError, catalogs,
    database::{query, sql},
    incidents, row,
    secrets::Vault,
    transaction::Transaction,
};

const FORMAT: u32 = 1;
const TIME_LIMIT: SignedDuration = SignedDuration::from_secs(10);
/// With more tenants than this, they take turns.
const TENANTS_PER_RUN: u32 = 2;
/// A Worker has six connections, and a request that waits for one would use up its time.
const AT_ONCE: usize = 6;

#[derive(Debug, Clone, PartialEq)]
pub struct Health {
    pub name: String,
    pub url: String,
    pub latest: Option<Probe>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    pub at: Timestamp,
    /// In a row.
    pub failures: u32,
    pub cause: Option<String>,
}

#[derive(Deserialize)]
struct Round {
    tenant_id: TenantId,
    round: u32,
    #[serde(deserialize_with = "row::json_column")]
    results: BTreeMap<String, Probe>,
}

pub async fn health(db: &dyn Database, tenant: TenantId) -> Result<Vec<Health>, StoreError> {
    let catalog = catalogs::load(db, tenant).await?.catalog;
    let [rows] =
        query(db, [sql!("SELECT * FROM health WHERE tenant_id = ?1 AND format = ?2", tenant, FORMAT)])
            .await?;
    let mut results = row::first::<Round>(rows)?.map(|round| round.results).unwrap_or_default();
    let health = |check: &HealthCheck| Health {
        name: check.name.clone(),
        url: catalog.origin(&check.origin).map(Origin::base).unwrap_or_default() + &check.path,
        latest: results.remove(&check.name),
    };
    Ok(catalog.health_checks.iter().map(health).collect())
}

/// The tenants go to the back of the line first, so one that keeps failing holds up no other.
pub async fn check_health(services: &Services) -> Result<(), StoreError> {
    let claim = sql!(
        "UPDATE health SET round = round + 1, begun_at = ?1
         WHERE tenant_id IN (SELECT tenant_id FROM health WHERE format = ?2
             AND (SELECT status FROM tenants WHERE id = tenant_id) = 'ACTIVE' ORDER BY begun_at LIMIT ?3)
         RETURNING tenant_id, round, results",
        services.runtime.now(),
        FORMAT,
        TENANTS_PER_RUN,
    );
    let [rows] = query(&*services.db, [claim]).await?;
    let mut outcome = Ok(());
    for round in row::all(rows)? {
        outcome = outcome.and(run_round(services, round).await);
    }
    outcome
}

/// Every round tells of every check, so an incident that a person cleared too soon opens again.
async fn run_round(
    services: &Services,
    Round { tenant_id: tenant, round, results }: Round,
) -> Result<(), StoreError> {
    let catalog = catalogs::load(&*services.db, tenant).await?.catalog;
    let origins = catalog.health_checks.iter().filter_map(|check| catalog.origin(&check.origin));
    let vault = Vault::load(services, tenant, origins.map(Origin::base).collect()).await?;
    let mut verdicts = Vec::new();
    for checks in catalog.health_checks.chunks(AT_ONCE) {
        verdicts.extend(join_all(checks.iter().map(|check| probe(services, &catalog, &vault, check))).await);
    }

    let mut transaction = Transaction::new(services);
    let (mut latest, mut signals) = (BTreeMap::new(), Vec::new());
    for (check, verdict) in catalog.health_checks.iter().zip(verdicts) {
        let cause = verdict.as_ref().err().map(ToString::to_string);
        let before = results.get(&check.name).map_or(0, |probe| probe.failures);
        let failures = if cause.is_some() { before.saturating_add(1) } else { 0 };
        if failures == 0 || failures >= check.failures {
            signals.extend(check.signals(&verdict));
        }
        latest.insert(&check.name, Probe { at: transaction.now, failures, cause });
    }
    let overtaken =
        sql!("NOT EXISTS (SELECT 1 FROM health WHERE tenant_id = ?1 AND round = ?2)", tenant, round);
    transaction.refuse_if(overtaken, Refusal::Conflict("a later round has begun".into()));
    transaction.write(sql!("UPDATE health SET results = ?2 WHERE tenant_id = ?1", tenant, json!(latest)));
    if transaction.commit_unless_refused().await? {
        incidents::note_and_wake(services, tenant, &signals).await?;
    }
    Ok(())
}

async fn probe(
    services: &Services,
    catalog: &Catalog,
    vault: &Vault,
    check: &HealthCheck,
) -> Result<(), Unhealthy> {
    let (call, values) = (check.call(), Values::default());
    let prepare = || {
        let origin = catalog.origin(&check.origin).ok_or("its origin is not declared")?;
        let needed = origin.headers.values().filter_map(Text::secret);
        let secrets = vault.open(services, &origin.base(), needed).map_err(|error| error.to_string())??;
        Ok((secrets, call.render(origin, &values)?))
    };
    let (secrets, request) = prepare().map_err(Unhealthy::Unsent)?;
    let reply = secrets.send(services, &request, TIME_LIMIT).await.map_err(|error| error.cause().to_owned());
    reply.and_then(|reply| call.check(&reply, &values)).map_err(Unhealthy::Failed)
}

pub(super) fn follow(tenant: TenantId, catalog: &Catalog) -> Statement {
    if catalog.health_checks.is_empty() {
        sql!("DELETE FROM health WHERE tenant_id = ?1", tenant)
    } else {
        sql!("INSERT INTO health (tenant_id, format) VALUES (?1, ?2) ON CONFLICT DO NOTHING", tenant, FORMAT)
    }
}
