//! A deployment as a row, and all that a request on it is judged by.

use mnemose_catalog::hosting::{Action, Deployment, Instance, Situation, Stage};
use mnemose_domain::{
    command::Command, executor::SECRET_ORIGIN, id::TenantId, request::Request, terms::Basis,
};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Services, Statement, StoreError,
    database::{query, sql},
    row::{self, Millis},
};

pub(super) const FORMAT: u32 = 1;

#[derive(Deserialize)]
pub(super) struct Row {
    pub name: String,
    format: u32,
    record: String,
    text: String,
    revision: u32,
    stage: Stage,
    since: Millis,
    #[serde(deserialize_with = "row::flag")]
    is_in_doubt: bool,
    provisioned: String,
    touched: String,
    releases: String,
    retained_until: Option<Millis>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

/// Reads nothing for a request that is on no deployment.
pub(crate) async fn situation(
    services: &Services,
    tenant: TenantId,
    request: &Request,
) -> Result<Situation, StoreError> {
    let (action, name) = match (Action::named(&request.operation), request.target.as_deref()) {
        (Some(Action::Declare), Some(name)) => return among_neighbours(services, tenant, name).await,
        (Some(action), Some(name)) => (action, name),
        _ => return Ok(Situation::default()),
    };
    let backup = "SELECT * FROM backups WHERE tenant_id = ?1 AND deployment = ?2 AND id = coalesce(?3, id)
                  AND (state = 'VERIFIED' OR NOT ?4) ORDER BY recency LIMIT 1";
    let from = request.input.get("from").and_then(Value::as_str);
    let [instance, backup, secrets] = query(
        &*services.db,
        [
            sql!("SELECT * FROM deployments WHERE tenant_id = ?1 AND name = ?2", tenant, name),
            sql!(backup, tenant, name, from, action == Action::Teardown),
            sql!("SELECT name FROM secrets WHERE tenant_id = ?1 AND origin = ?2", tenant, SECRET_ORIGIN),
        ],
    )
    .await?;
    Ok(Situation {
        now: services.runtime.now(),
        instance: row::first::<Row>(instance)?.map(Instance::try_from).transpose()?,
        neighbours: Vec::new(),
        backup: row::first(backup)?,
        secrets: row::all(secrets)?.into_iter().map(|Named { name }| name).collect(),
    })
}

/// The condition on `deployments` that picks the one named `?2` and its neighbours.
pub(super) const WITH_NEIGHBOURS: &str = "tenant_id = ?1 AND (name = ?2 OR stage <> 'decommissioned')";

pub(super) async fn among_neighbours(
    services: &Services,
    tenant: TenantId,
    name: &str,
) -> Result<Situation, StoreError> {
    let [rows] = query(
        &*services.db,
        [sql!(format!("SELECT * FROM deployments WHERE {WITH_NEIGHBOURS}"), tenant, name)],
    )
    .await?;
    let mut neighbours =
        row::all::<Row>(rows)?.into_iter().map(Instance::try_from).collect::<Result<Vec<_>, _>>()?;
    let instance = neighbours.extract_if(.., |instance| instance.record.name == name).next();
    Ok(Situation { now: services.runtime.now(), instance, neighbours, ..Situation::default() })
}

/// An SQL condition: the deployment, or the backup that the command counts on, is not as it was.
pub(crate) fn has_moved_on(command: &Command, basis: &Basis) -> Statement {
    let is_drill = Action::named(&command.request.operation) == Some(Action::Drill);
    sql!(
        "coalesce((SELECT revision FROM deployments WHERE tenant_id = ?1 AND name = ?2), 0) <> ?3
         OR EXISTS (SELECT 1 FROM backups WHERE tenant_id = ?1 AND id = ?4 AND state <> 'VERIFIED')",
        command.tenant,
        command.request.target.as_deref(),
        basis.revision,
        basis.backup.filter(|_| !is_drill),
    )
}

impl TryFrom<Row> for Instance {
    type Error = StoreError;

    fn try_from(row: Row) -> Result<Self, StoreError> {
        row::require_format(format_args!("the deployment {}", row.name), row.format, FORMAT)?;
        Ok(Self {
            record: row::json::<Deployment>(&row.record)?,
            text: row.text,
            revision: row.revision,
            stage: row.stage,
            since: row.since.0,
            is_in_doubt: row.is_in_doubt,
            provisioned: row::json(&row.provisioned)?,
            touched: row::json(&row.touched)?,
            releases: row::json(&row.releases)?,
            retained_until: row.retained_until.map(|Millis(time)| time),
        })
    }
}
