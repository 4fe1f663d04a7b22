//! Each deployment's intent, beside what its servers last reported.

use std::cmp::Reverse;

use jiff::Timestamp;
use mnemose_catalog::hosting::{Instance, Stage};
use mnemose_domain::{
    id::TenantId,
    sighting::{self, Disagreement, LogLine, STALE_AFTER, Sighting},
    text,
};
use serde::Deserialize;

use super::stored;
use crate::{
    Page, Paging, Refusal, Services, StoreError,
    database::{query, sql},
    row::{self, Millis},
};

const MAX_LINES: usize = 200;

const ENTRIES: &str = "SELECT *, name AS sort_key,
    (SELECT json_group_array(json_object('deployment', deployment, 'server', server, 'received_at', received_at, 'sighting', sighting))
     FROM sightings WHERE tenant_id = d.tenant_id AND deployment = d.name AND received_at IS NOT NULL) AS sightings
    FROM deployments d WHERE tenant_id = ?1";

pub struct Entry {
    pub instance: Instance,
    pub branch: Option<String>,
    pub pull_request: Option<String>,
    /// Each server that should report, with `None` if it never has.
    pub observations: Vec<(String, Option<Observation>)>,
}

pub struct Observation {
    pub reporter: Reporter,
    pub sighting: Sighting,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reporter {
    pub deployment: String,
    pub server: String,
    pub reported_at: Timestamp,
    pub is_stale: bool,
}

#[derive(Deserialize)]
struct Row {
    #[serde(flatten)]
    instance: stored::Row,
    branch: Option<String>,
    pull_request: Option<String>,
    #[serde(deserialize_with = "row::json_column")]
    sightings: Vec<Seen>,
}

#[derive(Deserialize)]
struct Seen {
    deployment: String,
    server: String,
    received_at: Millis,
    #[serde(deserialize_with = "row::json_column")]
    sighting: Sighting,
}

#[derive(Deserialize)]
struct Log {
    server: String,
    #[serde(deserialize_with = "row::json_column")]
    logs: Vec<LogLine>,
}

/// By name.
pub async fn list(services: &Services, tenant: TenantId, paging: &Paging) -> Result<Page<Entry>, Refusal> {
    let Page { items, end_cursor, has_more } =
        paging.read::<Row>(&*services.db, "deployments", sql!(ENTRIES, tenant)).await?;
    let items =
        items.into_iter().map(|row| row.into_entry(services.runtime.now())).collect::<Result<_, _>>()?;
    Ok(Page { items, end_cursor, has_more })
}

pub async fn find(services: &Services, tenant: TenantId, name: &str) -> Result<Entry, Refusal> {
    text::TARGET.check(name)?;
    let [rows] = query(&*services.db, [sql!(format!("{ENTRIES} AND name = ?2"), tenant, name)])
        .await
        .map_err(StoreError::from)?;
    let row: Row =
        row::first(rows)?.ok_or_else(|| Refusal::NotFound(format!("there is no deployment {name}")))?;
    Ok(row.into_entry(services.runtime.now())?)
}

/// By module.
pub async fn disagreements(
    services: &Services,
    tenant: TenantId,
    paging: &Paging,
) -> Result<Page<Disagreement<Reporter>>, Refusal> {
    let select = "SELECT deployment, server, received_at, sighting FROM sightings WHERE tenant_id = ?1 AND received_at IS NOT NULL";
    let [rows] = query(&*services.db, [sql!(select, tenant)]).await.map_err(StoreError::from)?;
    let seen: Vec<_> =
        row::all::<Seen>(rows)?.into_iter().map(|seen| seen.observed(services.runtime.now())).collect();
    let found = sighting::disagreements(seen.iter().map(|seen| (seen.reporter.clone(), &seen.sighting)));
    // A module's name is any text, and a cursor's key sorts after the empty one.
    paging.by_key("disagreements", found.into_iter().map(|found| (format!("-{}", found.module), found)))
}

/// The newest of the lines that its servers last reported, each with its server. Case does not matter.
pub async fn logs(
    services: &Services,
    tenant: TenantId,
    deployment: &str,
    search: &str,
) -> Result<Vec<(String, LogLine)>, Refusal> {
    text::TARGET.check(deployment)?;
    text::SEARCH.check(search)?;
    let select = sql!(
        "SELECT server, logs FROM sightings WHERE tenant_id = ?1 AND deployment = ?2",
        tenant,
        deployment
    );
    let [rows] = query(&*services.db, [select]).await.map_err(StoreError::from)?;
    let search = search.to_lowercase();
    let mut lines = Vec::new();
    for Log { server, logs } in row::all(rows)? {
        let found = logs.into_iter().rev().filter(|line| line.text.to_lowercase().contains(&search));
        lines.extend(found.map(|line| (server.clone(), line)));
    }
    lines.sort_by_key(|(_, line)| Reverse(line.at));
    lines.truncate(MAX_LINES);
    Ok(lines)
}

impl Row {
    fn into_entry(self, now: Timestamp) -> Result<Entry, StoreError> {
        let Self { instance, branch, pull_request, mut sightings } = self;
        let instance = Instance::try_from(instance)?;
        let servers = instance
            .layout()
            .application_servers()
            .into_iter()
            .filter(|_| instance.stage != Stage::Decommissioned);
        let observe = |server: &str| {
            let seen = sightings.extract_if(.., |seen| seen.server == server).next();
            (server.to_owned(), seen.map(|seen| seen.observed(now)))
        };
        Ok(Entry { observations: servers.map(observe).collect(), instance, branch, pull_request })
    }
}

impl Seen {
    fn observed(self, now: Timestamp) -> Observation {
        let Self { deployment, server, received_at: Millis(reported_at), sighting } = self;
        Observation {
            reporter: Reporter { deployment, server, reported_at, is_stale: reported_at + STALE_AFTER < now },
            sighting,
        }
    }
}
