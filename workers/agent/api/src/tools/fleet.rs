//! The tools that tell what there is to operate, and what is wrong with it.

use jiff::Timestamp;
use mnemose_store::{
    MAX_PAGE, Paging, Refusal, catalogs, executors, incidents,
    servers::{self, Reading, Server},
};
use serde_json::{Value, json};

use super::{Toolbox, arguments::Arguments, fit::fit, page};

const MAX_LIST_BYTES: usize = 12 * 1024;
const MAX_INCIDENT_BYTES: usize = 32 * 1024;

/// Only the servers are paged. The rest comes with the first page.
pub(super) async fn list(
    Toolbox { services, by }: &Toolbox<'_>,
    arguments: &Arguments<'_>,
) -> Result<Value, Refusal> {
    let found = servers::list(&*services.db, by.tenant, &page::paging(arguments)?).await?;
    let (now, share) = (services.runtime.now(), page::share(&found));
    let mut answer = page::show("servers", found, |server| describe_server(server, now, share));
    let is_first_page = arguments.optional::<String>("after")?.is_none();
    if let Some(all) = Paging::new(MAX_PAGE.cast_signed(), None).filter(|_| is_first_page) {
        let executors = executors::list(services, by.tenant, &all).await?.items.into_iter().map(|executor| {
            json!({ "name": executor.name, "online": executor.is_online, "lastSeenAt": executor.seen_at })
        });
        let targets = catalogs::load(&*services.db, by.tenant).await?.catalog.targets.into_iter().map(|target| {
            json!({ "name": target.name, "environment": target.environment, "description": target.description })
        });
        answer["executors"] = fit(executors.collect(), MAX_LIST_BYTES);
        answer["targets"] = fit(targets.collect(), MAX_LIST_BYTES);
    }
    Ok(answer)
}

pub(super) async fn incidents(
    Toolbox { services, by }: &Toolbox<'_>,
    arguments: &Arguments<'_>,
) -> Result<Value, Refusal> {
    if let Some(id) = arguments.optional("id")? {
        let incident = incidents::find(&*services.db, by.tenant, id).await?;
        return Ok(json!({ "incidents": [fit(json!(incident), MAX_INCIDENT_BYTES)], "nextPage": null }));
    }
    let found =
        incidents::list(&*services.db, by.tenant, arguments.optional("open")?, &page::paging(arguments)?)
            .await?;
    Ok(page::show("incidents", found, |incident| json!(incident)))
}

fn describe_server(
    Server { declared, environment, readings }: Server,
    now: Timestamp,
    max_bytes: usize,
) -> Value {
    // A reading's data gives way first, so that its status and age are never what is cut.
    let data_bytes = max_bytes / 2 / readings.len().max(1);
    let describe = |reading: Reading| {
        json!({
            "operation": reading.operation,
            "status": reading.status,
            "ageSeconds": now.duration_since(reading.observed_at).as_secs(),
            "data": fit(reading.data, data_bytes),
            "cause": reading.cause,
            "commandId": reading.command_id,
        })
    };
    json!({
        "name": declared.name,
        "fleet": declared.fleet,
        "environment": environment,
        "groups": declared.groups,
        "vars": declared.vars,
        "readings": readings.into_iter().map(describe).collect::<Vec<_>>(),
    })
}
