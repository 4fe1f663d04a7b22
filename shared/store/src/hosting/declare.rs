//! Makes a record the intent. The command that is to commit it to the repository is part of the same
//! batch, so it is neither lost nor made twice.

use mnemose_catalog::hosting::{Action, Declaration, Instance, Situation, Stage};
use mnemose_domain::{
    id::{AttemptId, CommandId, TenantId},
    request::Request,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::stored::{self, FORMAT, WITH_NEIGHBOURS};
use crate::{
    Database, Refusal, Services, Statement, StoreError, catalogs,
    commands::own::Requests,
    database::{query, sql},
    row,
    transaction::Transaction,
};

pub(crate) const BUSY: &str = "another command is changing the deployment, or was interrupted and is not resolved; declare it again afterwards";

#[derive(Deserialize)]
struct File {
    text: String,
}

/// The inner error says why nothing was written.
pub(crate) async fn declare(
    services: &Services,
    tenant: TenantId,
    (command, attempt): (CommandId, AttemptId),
    declaration: &Declaration,
) -> Result<Result<(), String>, StoreError> {
    let Declaration { record, text, revisions, is_published, .. } = declaration;
    let name = record.name.as_str();
    let catalog = catalogs::load(&*services.db, tenant).await?.catalog;

    let mut transaction = Transaction::new(services);
    let is_lost = "NOT EXISTS (SELECT 1 FROM commands WHERE tenant_id = ?1 AND id = ?2 AND attempt_id = ?3 AND state = 'RUNNING')";
    let has_changed = format!("(SELECT total(revision) FROM deployments WHERE {WITH_NEIGHBOURS}) <> ?3");
    for (condition, cause) in [
        (sql!(is_lost, tenant, command, attempt), "the attempt had been taken for dead"),
        (is_busy(tenant, name), BUSY),
        (
            sql!(has_changed, tenant, name, *revisions),
            "a deployment changed just as it was checked; declare it again",
        ),
    ] {
        transaction.refuse_if(condition, Refusal::Conflict(cause.into()));
    }
    transaction.write(sql!(
        "INSERT INTO deployments (tenant_id, name, format, record, text, revision, stage, since) VALUES (?1, ?2, ?3, ?4, ?5, 1, ?6, ?7)
         ON CONFLICT DO UPDATE SET record = ?4, text = ?5, revision = revision + 1, branch = NULL, pull_request = NULL",
        tenant,
        name,
        FORMAT,
        json!(record),
        text.as_str(),
        Stage::Planned,
        transaction.now,
    ));

    let mut requests = Requests::new(services, tenant, &catalog)?;
    if *is_published {
        let request = Request {
            operation: Action::Publish.name(),
            target: Some(name.into()),
            reason: Some(format!("Command {command} made this record the intent")),
            ..Request::default()
        };
        let earlier = stored::situation(services, tenant, &request).await?.instance;
        let instance = Instance::declared(earlier, declaration, transaction.now);
        let situation = Situation { instance: Some(instance), ..Situation::default() };
        if let Err(cause) = requests.add_in(&situation, &mut transaction, request, Some(command)) {
            return Ok(Err(cause));
        }
    }
    match transaction.commit().await {
        Ok(()) => requests.send().await,
        Err(Refusal::Store(error)) => return Err(error),
        Err(refusal) => return Ok(Err(refusal.to_string())),
    }
    Ok(Ok(()))
}

/// An SQL condition: a step that will revise the deployment holds its servers.
pub(crate) fn is_busy(tenant: TenantId, name: &str) -> Statement {
    let steps = Action::ALL.into_iter().filter(|action| action.revises() && *action != Action::Declare);
    sql!(
        "EXISTS (SELECT 1 FROM locks l CROSS JOIN commands c ON c.tenant_id = l.tenant_id AND c.id = l.command_id
                 WHERE l.tenant_id = ?1 AND c.target = ?2 AND c.operation IN (SELECT value FROM json_each(?3)))",
        tenant,
        name,
        steps.map(Action::name).collect::<Value>(),
    )
}

/// The record's file, as it is stored.
pub(crate) async fn text_of(
    db: &dyn Database,
    tenant: TenantId,
    name: &str,
) -> Result<Option<String>, StoreError> {
    let [rows] =
        query(db, [sql!("SELECT text FROM deployments WHERE tenant_id = ?1 AND name = ?2", tenant, name)])
            .await?;
    Ok(row::first(rows)?.map(|File { text }| text))
}
