//! Plans what goes inside the database and the `config` namespace.

use std::collections::BTreeMap;

use jiff::Timestamp;
use mnemose_domain::system::{INITIALIZED_AT_KEY, TRUSTED_AUDIENCES_KEY, TRUSTED_ISSUER_KEY, VERSION_KEY};
use mnemose_store::seed::{Seeded, TokenStanding};
use semver::Version;

use super::{Action, Change, Planner};
use crate::InstallOptions;
use crate::blueprint::Blueprint;
use crate::observe::Inventory;
use crate::resource::{Fields, Kind, fields};

const UNKNOWN: &str = "(known once installed)";

/// The Access application whose JWTs the gateway is to accept.
#[derive(Clone, Copy)]
pub(crate) struct Trust<'a> {
    issuer: &'a str,
    audience: &'a str,
}

impl<'a> Trust<'a> {
    pub fn of(blueprint: &Blueprint, inventory: &'a Inventory) -> Option<Self> {
        let audience = inventory.audiences.get(&blueprint.site.console_host).map_or(UNKNOWN, String::as_str);
        blueprint
            .choices
            .uses_access()
            .then_some(Self { issuer: inventory.issuer.as_deref().unwrap_or(UNKNOWN), audience })
    }
}

impl Planner<'_> {
    pub(super) fn seed_changes(&self) -> Vec<Change> {
        let seeded = self.contents.seeded.as_ref();
        let mut changes = Vec::new();

        let address = Kind::Seed.named(self.blueprint.environment.database().name);
        let action = if self.contents.migrations.is_empty() { Action::Create } else { Action::Update };
        match seeded.map(|seeded| rows_to_write(seeded, self.options)) {
            Some(rows) if rows.is_empty() => {}
            rows => changes.push(Change::new(action, address, &Fields::new(), &rows.unwrap_or_default())),
        }

        let live = &self.contents.settings;
        let initialized_at = match seeded {
            Some(seeded) => seeded.initialized_at,
            None => live.get(INITIALIZED_AT_KEY).and_then(|text| text.parse().ok()),
        };
        let trust = Trust::of(self.blueprint, self.inventory);
        for (key, value) in settings_to_write(live, initialized_at, &self.release.version, trust) {
            let (action, from) = match live.get(key) {
                Some(old) => (Action::Update, fields([("value", old)])),
                None => (Action::Create, Fields::new()),
            };
            changes.push(Change::new(action, Kind::Setting.named(key), &from, &fields([("value", &value)])));
        }
        changes
    }
}

fn rows_to_write(seeded: &Seeded, options: &InstallOptions) -> Fields {
    let mut rows: Fields = seeded.missing.iter().map(|part| (part.clone(), "added".to_owned())).collect();
    if seeded.probe_token == TokenStanding::Revoked {
        rows.insert("the probe token".into(), "replaced".into());
    }
    if options.root_token.replaces(seeded.root_token) {
        rows.insert("the root token".into(), "replaced".into());
    }
    rows
}

/// The keys of the `config` namespace whose values should change.
pub(crate) fn settings_to_write(
    live: &BTreeMap<&'static str, String>,
    initialized_at: Option<Timestamp>,
    version: &Version,
    trust: Option<Trust>,
) -> Vec<(&'static str, String)> {
    let wanted = [
        (INITIALIZED_AT_KEY, initialized_at.map_or_else(|| UNKNOWN.to_owned(), |time| time.to_string())),
        (VERSION_KEY, version.to_string()),
        (
            TRUSTED_AUDIENCES_KEY,
            audiences(live.get(TRUSTED_AUDIENCES_KEY), trust.map(|trust| trust.audience)),
        ),
    ];
    let issuer = trust.map(|trust| (TRUSTED_ISSUER_KEY, trust.issuer.to_owned()));
    wanted.into_iter().chain(issuer).filter(|(key, value)| live.get(key) != Some(value)).collect()
}

/// Users may trust further audiences, so ours is only ever added.
fn audiences(live: Option<&String>, ours: Option<&str>) -> String {
    let mut trusted: Vec<String> = live.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    match (live, ours.filter(|ours| !trusted.iter().any(|audience| audience == ours))) {
        (Some(text), None) => text.clone(),
        (_, missing) => {
            trusted.extend(missing.map(str::to_owned));
            serde_json::json!(trusted).to_string()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn audiences_that_users_added_are_kept() {
        let theirs = r#"[ "theirs" ]"#.to_owned();
        assert_eq!(audiences(None, None), "[]");
        assert_eq!(audiences(Some(&theirs), None), theirs);
        assert_eq!(audiences(Some(&theirs), Some("theirs")), theirs);
        assert_eq!(audiences(Some(&theirs), Some("ours")), r#"["theirs","ours"]"#);
    }
}
