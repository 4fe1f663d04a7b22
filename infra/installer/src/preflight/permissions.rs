//! Finds out what the API token may do, and what the account has yet to switch on.

use futures::future::join_all;
use mnemose_cloudflare::tokens::Token;
use mnemose_cloudflare::{Account, access, r2};

use crate::{Problem, Result};

#[derive(Debug, Clone, Copy)]
pub(super) struct Permission<'a> {
    /// As the dashboard shows it.
    label: &'static str,
    /// The API's names for the groups that grant it.
    groups: &'static [&'static str],
    zone: Option<&'a str>,
    collection: &'static str,
}

const fn on_account(
    label: &'static str,
    groups: &'static [&'static str],
    collection: &'static str,
) -> Permission<'static> {
    Permission { label, groups, zone: None, collection }
}

pub(super) const CORE: [Permission; 5] = [
    on_account("Account · Workers Scripts · Edit", &["Workers Scripts Write"], "workers/scripts"),
    on_account("Account · D1 · Edit", &["D1 Write"], "d1/database"),
    on_account("Account · Workers R2 Storage · Edit", &["Workers R2 Storage Write"], "r2/buckets"),
    on_account("Account · Workers KV Storage · Edit", &["Workers KV Storage Write"], "storage/kv/namespaces"),
    on_account("Account · Queues · Edit", &["Queues Write"], "queues"),
];

pub(super) const ACCESS: [Permission; 2] = [
    on_account(
        "Account · Access: Apps and Policies · Edit",
        &["Access: Apps and Policies Write"],
        "access/apps",
    ),
    on_account(
        "Account · Access: Organizations, Identity Providers, and Groups · Read",
        &[
            "Access: Organizations, Identity Providers, and Groups Read",
            "Access: Organizations, Identity Providers, and Groups Write",
        ],
        "access/organizations",
    ),
];

pub(super) fn in_zone(zone: &str) -> [Permission<'_>; 2] {
    let zone = Some(zone);
    [
        Permission { label: "Zone · DNS · Edit", groups: &["DNS Write"], zone, collection: "dns_records" },
        Permission {
            label: "Zone · Workers Routes · Edit",
            groups: &["Workers Routes Write"],
            zone,
            collection: "workers/routes",
        },
    ]
}

#[derive(Default)]
pub(super) struct Findings {
    pub problems: Vec<Problem>,
    /// Permissions of which only the reading half could be shown.
    pub unproven: Vec<&'static str>,
}

/// A token can seldom read its own permissions, and no harmless call proves that it may write.
pub(super) async fn check(account: &Account, token: &Token, needed: &[Permission<'_>]) -> Result<Findings> {
    let probes = join_all(needed.iter().map(async |permission| match permission.zone {
        Some(zone) => account.probe_zone(zone, permission.collection).await,
        None => account.probe(permission.collection).await,
    }));
    let (held, probes) = futures::join!(account.permission_groups(token), probes);
    let held = held?;

    let mut findings = Findings::default();
    for (permission, probe) in needed.iter().zip(probes) {
        let is_held =
            held.as_ref().map(|held| held.iter().any(|group| permission.groups.contains(&group.as_str())));
        let problem = match probe {
            Err(error) if error.has_code(r2::NOT_ENABLED) => Problem::new(
                "R2 is not switched on for this account",
                "switch it on in the dashboard, under R2",
            ),
            Err(error) if error.has_code(access::NOT_ENABLED) => Problem::new(
                "Zero Trust is not set up for this account, and Access needs it",
                "choose a team name in the dashboard, under Zero Trust",
            ),
            Err(error) if error.is_not_permitted() => permission.missing(account, "read"),
            Err(error) if permission.zone.is_some() && !error.is_ambiguous() => Problem::new(
                format!("Cloudflare knows no zone {}", permission.zone.unwrap_or_default()),
                "check CLOUDFLARE_ZONE_ID",
            ),
            Err(error) => return Err(error.into()),
            Ok(()) if is_held == Some(false) => permission.missing(account, "change"),
            Ok(()) => {
                findings.unproven.extend(
                    Some(permission.label).filter(|label| is_held.is_none() && label.ends_with("Edit")),
                );
                continue;
            }
        };
        if !findings.problems.contains(&problem) {
            findings.problems.push(problem);
        }
    }
    Ok(findings)
}

impl Permission<'_> {
    fn missing(&self, account: &Account, verb: &str) -> Problem {
        let (scope, id) = self.zone.map_or(("account", account.id()), |zone| ("zone", zone));
        Problem::new(
            format!("the token cannot {verb} {} in {scope} {id}", self.collection),
            format!("add the permission \"{}\" to it, for that {scope}", self.label),
        )
    }
}
