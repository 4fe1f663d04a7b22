//! The fleet's servers, as the catalog has them, each beside what was last seen of it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use mnemose_catalog::fleet;
use mnemose_domain::{
    command::Command,
    digest::Digest,
    id::{CommandId, TenantId},
    playbook::{Demand, Report},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Database, Page, Paging, Refusal, Statement, StoreError, catalogs,
    database::{query, sql},
    row,
};

/// Of one server's result, so that a page of them stays small. The evidence has the whole of it.
const MAX_DATA_BYTES: usize = 16 * 1024;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Server {
    pub declared: fleet::Server,
    pub environment: String,
    /// By operation.
    pub readings: Vec<Reading>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Reading {
    server: String,
    pub operation: String,
    basis: Digest,
    pub status: Status,
    #[serde(deserialize_with = "row::json_column")]
    pub data: Value,
    pub cause: Option<String>,
    pub command_id: CommandId,
    #[serde(with = "row::millisecond::required")]
    pub observed_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Read,
    InSync,
    Drifted,
    Unknown,
}

/// By name.
pub async fn list(db: &dyn Database, tenant: TenantId, paging: &Paging) -> Result<Page<Server>, Refusal> {
    let catalog = catalogs::load(db, tenant).await?.catalog;
    let mut page =
        paging.by_key("servers", catalog.servers.iter().map(|server| (server.name.clone(), server)))?;
    let names: Vec<_> = page.items.iter().map(|server| &server.name).collect();
    let select = "SELECT * FROM readings WHERE tenant_id = ?1 AND server IN (SELECT value FROM json_each(?2))
                  ORDER BY server, operation";
    let [rows] = query(db, [sql!(select, tenant, json!(names))]).await.map_err(StoreError::from)?;
    let mut readings: Vec<Reading> = row::all(rows)?;
    readings.retain(|reading| catalog.operation(&reading.operation).is_some());
    let mut bases = BTreeMap::new();
    for reading in
        readings.iter_mut().filter(|reading| matches!(reading.status, Status::InSync | Status::Drifted))
    {
        let basis =
            bases.entry(reading.operation.clone()).or_insert_with_key(|name| catalog.operation_digest(name));
        if reading.basis != *basis {
            (reading.status, reading.cause) =
                (Status::Unknown, Some("other playbooks have been applied since".into()));
        }
    }

    let items = page.items.drain(..).map(|server| Server {
        declared: server.clone(),
        environment: server.environment(&catalog.fleets).into(),
        readings: readings.extract_if(.., |reading| reading.server == server.name).collect(),
    });
    Ok(Page { items: items.collect(), end_cursor: page.end_cursor, has_more: page.has_more })
}

/// What one report says of one server.
pub(crate) struct Finding {
    pub server: String,
    pub status: Status,
    data: String,
    pub cause: Option<String>,
}

pub(crate) fn findings(command: &Command, report: &Report, demand: Demand) -> Vec<Finding> {
    let find = |name: &str| {
        let server = report.of_server(name, demand)?;
        if command.request.audit {
            let status = match server.failure() {
                _ if server.changed > 0 => Status::Drifted,
                Some(failure) => return Err(format!("{name} {failure}")),
                None => Status::InSync,
            };
            return Ok((
                status,
                json!({ "changed": server.changed, "unpredicted": server.unpredicted }).to_string(),
            ));
        }
        let data = json!(server.data).to_string();
        if data.len() > MAX_DATA_BYTES {
            return Err(format!("the result is larger than the {MAX_DATA_BYTES} bytes that are kept"));
        }
        Ok((Status::Read, data))
    };
    let finding = |server: &String| match find(server) {
        Ok((status, data)) => Finding { server: server.clone(), status, data, cause: None },
        Err(cause) => {
            Finding { server: server.clone(), status: Status::Unknown, data: "{}".into(), cause: Some(cause) }
        }
    };
    command.terms.servers().iter().map(finding).collect()
}

/// A try that failed replaces the result before it, which would otherwise pass for the latest.
pub(crate) fn keep(command: &Command, findings: &[Finding], now: Timestamp) -> Statement {
    let readings =
        findings.iter().map(|Finding { server, status, data, cause }| json!([server, status, data, cause]));
    sql!(
        "INSERT INTO readings (tenant_id, server, operation, status, data, cause, command_id, observed_at, basis)
         SELECT ?1, value ->> 0, ?2, value ->> 1, value ->> 2, value ->> 3, ?3, ?4, ?6 FROM json_each(?5) WHERE true
         ON CONFLICT DO UPDATE SET status = excluded.status, data = excluded.data, cause = excluded.cause,
                                   command_id = ?3, observed_at = ?4, basis = ?6",
        command.tenant,
        command.request.operation.as_str(),
        command.id,
        now,
        Value::from_iter(readings),
        command.terms.operation_digest.as_str(),
    )
}
