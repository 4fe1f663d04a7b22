//! Compares and writes an extension's artifact and delegation.

use jiff::Timestamp;
use mnemose_providers::{Failure, Registration};
use mnemose_store::Database;
use mnemose_store::registration::{self, Delegation, Registered};

use super::failure;
use crate::plan::{Action, Change};
use crate::resource::{Fields, Kind};

/// With no database to read, nothing counts as registered.
pub(super) async fn observe(database: Option<&dyn Database>, name: &str) -> Result<Registered, Failure> {
    match database {
        Some(database) => registration::observe(database, name).await.map_err(failure),
        None => Ok(Registered::default()),
    }
}

pub(super) fn plan(
    name: &str,
    found: &Registered,
    wanted: Option<&Registration>,
) -> Result<Option<Change>, Failure> {
    let address = Kind::Extension.named(format!("registration of {name}"));
    let Some(wanted) = wanted.map(delegation) else {
        return Ok(found.delegation.as_ref().map(|_| Change::bare(Action::Delete, address)));
    };
    if let Some(other) = found.listed_for.as_ref().filter(|provider| *provider != name) {
        let cause = format!("the marketplace's artifact {name} is published for the provider {other}");
        return Err(Failure::new(cause, "switch the extension off, and delegate the project by hand"));
    }
    let admins = found.others.iter().find(|other| other.project_id == wanted.project_id);
    let action = match (&found.delegation, admins) {
        (_, Some(_)) => Action::Adopt,
        (Some(_), None) => Action::Update,
        (None, None) => Action::Create,
    };
    let from = describe(found.is_installed, admins.or(found.delegation.as_ref()));
    let change = Change::new(action, address, &from, &describe(true, Some(&wanted)));
    Ok(Some(change).filter(|change| change.action != Action::Update || !change.fields.is_empty()))
}

/// Looks again first, since the database may have been migrated or restored since the plan.
pub(super) async fn apply(
    database: &dyn Database,
    name: &str,
    wanted: Option<&Registration>,
) -> Result<Option<Change>, Failure> {
    let found = observe(Some(database), name).await?;
    let Some(change) = plan(name, &found, wanted)? else { return Ok(None) };
    let now = Timestamp::now();
    let written = match wanted {
        Some(wanted) => {
            registration::register(database, name, wanted.title, &delegation(wanted), &found, now).await
        }
        None => registration::withdraw(database, name, now).await,
    };
    written.map(|()| Some(change)).map_err(failure)
}

fn delegation(registration: &Registration) -> Delegation {
    Delegation {
        project_id: registration.project_id.clone(),
        act_as: Some(registration.act_as.clone()),
        identity_provider: registration.identity_provider.clone(),
    }
}

fn describe(is_installed: bool, delegation: Option<&Delegation>) -> Fields {
    let parts = [
        ("artifact", is_installed.then(|| "installed".to_owned())),
        ("project", delegation.map(|it| it.project_id.clone())),
        ("act_as", delegation.and_then(|it| it.act_as.clone())),
        ("identity_provider", delegation.and_then(|it| it.identity_provider.clone())),
    ];
    parts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}
