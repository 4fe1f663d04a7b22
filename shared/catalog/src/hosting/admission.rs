//! Why an action on a deployment is refused.

use std::collections::BTreeSet;

use mnemose_domain::{
    backup::{self, Backup},
    terms::Risk,
};
use serde_json::{Map, Value};

use super::{Action, Deployment, Instance, Situation, Stage};
use crate::{Catalog, plan::offer};

/// Of a tenant, not counting those that are decommissioned.
pub(super) const MAX_DEPLOYMENTS: usize = 100;

/// A default would either destroy data that nobody agreed to lose, or hide that nobody decided.
pub(super) fn check_answers(action: Action, id: &str, input: &Map<String, Value>) -> Result<(), String> {
    if action.risk() != Risk::Destructive {
        Ok(())
    } else if !input.get("backup").is_some_and(Value::is_boolean) {
        Err("it needs to be told whether to back up; give `backup` as true or false".into())
    } else if input.get("confirm").and_then(Value::as_str) != Some(id) {
        Err(format!("it needs the deployment's id again; give `confirm` as {id}"))
    } else {
        Ok(())
    }
}

/// Gives the backup that the action restores, drills or rests on.
pub(super) fn check_data<'a>(
    action: Action,
    instance: &Instance,
    situation: &'a Situation,
    backs_up: bool,
) -> Result<Option<&'a Backup>, String> {
    let (name, found) = (&instance.record.name, situation.backup.as_ref());
    if let Some(until) =
        instance.retained_until.filter(|until| action == Action::Teardown && *until > situation.now)
    {
        return Err(format!("{name} is in its grace period until {until}, as its notice has promised"));
    }
    // Steps of a team's own, which have no components, know for themselves what there is to back up.
    let layout = instance.layout();
    if (backs_up || action == Action::Backup) && layout.database.is_none() && !layout.components.is_empty() {
        return Err(format!("{name} has no database, so it can have no verified backup"));
    }
    let is_verified = |backup: &&Backup| backup.state == backup::State::Verified;
    match action {
        Action::Drill | Action::Restore if found.is_none() => {
            Err(format!("{name} has no such backup; `mnemose deployment backups {name}` lists them"))
        }
        Action::Drill => Ok(found),
        Action::Restore => found
            .filter(is_verified)
            .map(Some)
            .ok_or_else(|| "that backup is only STORED; a drill of it may verify it".into()),
        Action::Teardown if backs_up && instance.stage == Stage::Planned => {
            Err(format!("{name} has never been live, so it has no backup to rest on"))
        }
        Action::Teardown if backs_up => {
            let is_whole = |backup: &&Backup| backup.taken_at >= instance.since;
            found.filter(is_verified).filter(is_whole).map(Some).ok_or_else(|| {
                format!("{name} has no verified backup from after it was suspended; run `mnemose deployment backup {name}`")
            })
        }
        _ => Ok(None),
    }
}

pub(super) fn check_secrets(record: &Deployment, situation: &Situation) -> Result<(), String> {
    let unset = record.secrets.values().filter(|name| !situation.secrets.contains(*name));
    let unset: BTreeSet<_> = unset.map(String::as_str).collect();
    match unset.first() {
        None => Ok(()),
        Some(first) => Err(format!(
            "its record names secrets that are not set: {}; start with `mnemose secret set {first} --executors`",
            offer(unset.iter().copied())
        )),
    }
}

pub(super) fn kept_release(instance: &Instance, start: &str) -> Result<String, String> {
    let kept = instance.releases.iter();
    let exact = kept.clone().filter(|release| *release == start).take(1).collect::<Vec<_>>();
    let found = if exact.is_empty() {
        kept.clone().filter(|release| release.starts_with(start)).collect()
    } else {
        exact
    };
    match found[..] {
        [only] if !start.is_empty() => Ok(only.clone()),
        _ => Err(format!("`to` must name one of its kept releases: {}", offer(kept.map(String::as_str)))),
    }
}

/// Data does not follow an edit, so none may leave it behind. A server that has left the inventory has none.
fn check_data_stays(catalog: &Catalog, earlier: &Deployment, record: &Deployment) -> Result<(), String> {
    let is_there = |server: &str| catalog.server(server).is_some();
    if let Some((server, name)) = earlier.database_place().filter(|(server, _)| is_there(server))
        && record.database_place() != Some((server, name.clone()))
    {
        return Err(format!(
            "its data is in the database {name} on {server}, which an edit can neither move nor remove"
        ));
    }
    let volume = earlier.storage.volumes.iter().find(|volume| record.storage.volumes.contains(volume));
    let staying = record.application_servers();
    match volume.zip(
        earlier
            .application_servers()
            .into_iter()
            .find(|server| is_there(server) && !staying.contains(server)),
    ) {
        Some((volume, server)) => Err(format!(
            "its volume {volume} on {server} would not follow; provision it without that volume first, which leaves the folder there"
        )),
        None => Ok(()),
    }
}

/// Whether `record` may replace the deployment's, or be a new one among its neighbours.
pub(super) fn check_succession(
    catalog: &Catalog,
    record: &Deployment,
    situation: &Situation,
) -> Result<(), String> {
    if let Some(instance) = &situation.instance {
        instance.allows(Action::Declare)?;
        let earlier = instance.provisioned.as_ref().filter(|_| instance.stage != Stage::Planned);
        earlier.map_or(Ok(()), |earlier| check_data_stays(catalog, earlier, record))?;
    } else if situation.neighbours.len() >= MAX_DEPLOYMENTS {
        return Err(format!("the tenant has {MAX_DEPLOYMENTS} deployments, which is the limit"));
    }
    let claims = record.claims();
    let taken = situation.neighbours.iter().flat_map(Instance::records).find_map(|other| {
        other
            .claims()
            .intersection(&claims)
            .next()
            .map(|claim| format!("{claim} belongs to the deployment {}", other.name))
    });
    taken.map_or(Ok(()), Err)
}
