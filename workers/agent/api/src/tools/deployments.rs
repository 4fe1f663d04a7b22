//! The tool that tells what is hosted: the intent, beside what servers report.

use jiff::Timestamp;
use mnemose_catalog::hosting::{Action, Instance};
use mnemose_store::{
    Paging, Refusal,
    hosting::{self, Entry, Observation},
};
use serde_json::{Value, json};

use super::{Toolbox, arguments::Arguments, fit::fit, page};

const MAX_DEPLOYMENT_BYTES: usize = 40 * 1024;
const BACKUPS: i8 = 10;

pub(super) async fn list(
    Toolbox { services, by }: &Toolbox<'_>,
    arguments: &Arguments<'_>,
) -> Result<Value, Refusal> {
    let now = services.runtime.now();
    let Some(id) = arguments.optional::<String>("id")? else {
        let found = hosting::list(services, by.tenant, &page::paging(arguments)?).await?;
        return Ok(page::show("deployments", found, |entry| describe(&entry, now)));
    };
    let entry = hosting::find(services, by.tenant, &id).await?;
    let mut deployment = describe(&entry, now);
    deployment["record"] = json!(entry.instance.record);
    if let Some(latest) = Paging::new(BACKUPS.into(), None) {
        let backups = hosting::backups(&*services.db, by.tenant, &id, &latest).await?.items.into_iter();
        deployment["latestBackups"] = backups
            .map(|backup| json!({ "id": backup.id, "state": backup.state, "takenAt": backup.taken_at, "cause": backup.cause }))
            .collect();
    }
    Ok(json!({ "deployments": [fit(deployment, MAX_DEPLOYMENT_BYTES)], "nextPage": null }))
}

fn describe(Entry { instance, observations, .. }: &Entry, now: Timestamp) -> Value {
    let Instance { record, stage, releases, retained_until, .. } = instance;
    let observe = |(server, seen): &(String, Option<Observation>)| match seen {
        None => json!({ "server": server, "standing": "NOT_REPORTED" }),
        Some(Observation { reporter, sighting }) => json!({
            "server": server,
            "standing": if reporter.is_stale { "STALE" } else { "CURRENT" },
            "ageSeconds": now.duration_since(reporter.reported_at).as_secs(),
            "release": sighting.release,
            "differences": instance.differences(server, sighting),
        }),
    };
    let actions = Action::ALL.into_iter().filter(|action| instance.allows(*action).is_ok());
    json!({
        "id": record.name,
        "domain": record.web.as_ref().map(|web| &web.domain),
        "stage": format!("{stage:?}").to_uppercase(),
        "isProvisioned": instance.is_provisioned(),
        "releases": releases,
        "retainedUntil": retained_until,
        "possibleActions": actions.map(Action::name).collect::<Vec<_>>(),
        "instances": observations.iter().map(observe).collect::<Vec<_>>(),
    })
}
