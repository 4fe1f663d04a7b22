//! Checks fleets, and the operations that run playbooks on them.

use std::ops::RangeInclusive;

use jiff::SignedDuration;
use mnemose_domain::{terms::Risk, text};

use super::{Spot, secrets};
use crate::{
    Catalog, Kind,
    ansible::{Ansible, check_keys, check_path, check_variable, is_plain_name},
    fleet::{ALL, Fleet},
    resource::Operation,
};

const TIMEOUT: RangeInclusive<SignedDuration> = SignedDuration::from_secs(1)..=SignedDuration::from_hours(12);
const MAX_SECRETS: usize = 20;

pub(super) fn check_fleet(spot: &Spot, fleet: &Fleet) {
    spot.at("name").require(fleet.name != ALL, "`all` means every server of every fleet");
    spot.at("environment").check(text::ENVIRONMENT.check(&fleet.environment));
    check_paths(&spot.at("inventory"), &fleet.inventory);
}

pub(super) fn check(spot: &Spot, catalog: &Catalog, operation: &Operation, ansible: &Ansible) {
    operation.timeout.inspect(|&timeout| spot.at("timeout").duration(timeout, &TIMEOUT));
    spot.at("idempotent").require(
        !operation.idempotent,
        "a playbook may still be running when its executor falls silent, so it is never run again",
    );
    check_targets(spot, catalog, operation);
    check_variables(spot, operation, ansible);

    let (spot, changes) = (spot.at("ansible"), operation.risk != Risk::Read);
    let playbooks = [
        ("playbook", Some(ansible.playbook.as_str())),
        ("verify", ansible.verify_playbook()),
        ("rollback", ansible.rollback.as_deref()),
    ];
    for (key, path) in playbooks {
        path.inspect(|path| spot.at(key).check(check_path(path)));
    }
    check_paths(&spot.at("sops"), &ansible.sops);
    for (index, tag) in ansible.tags.iter().enumerate() {
        spot.at("tags")
            .at(index)
            .require(is_plain_name(tag), "a tag holds only letters, digits, `.`, `_` and `-`");
    }
    spot.require(
        !changes || ansible.verify.is_some(),
        "an operation that changes things needs `verify`: a playbook, or `unchanged`",
    );
    spot.at("verify").require(changes || ansible.verify.is_none(), "a read has nothing to verify");
    spot.at("rollback").require(changes || ansible.rollback.is_none(), "a read has nothing to roll back");
    spot.at("keep").require(!changes || !ansible.keep, "only a read has a result to keep");
}

fn check_targets(spot: &Spot, catalog: &Catalog, operation: &Operation) {
    if catalog.fleets.is_empty() {
        let message =
            "a playbook needs a fleet to run on; `mnemose init` or `mnemose add server` declares one";
        return spot.at("ansible").needs(Kind::Fleet, None, false, message);
    }
    spot.at("targets").require(
        !operation.targets.is_empty(),
        "a playbook needs `targets`: servers, groups, fleets or `all`",
    );
    for (index, name) in operation.targets.iter().enumerate() {
        spot.at("targets").at(index).needs(
            Kind::Fleet,
            None,
            catalog.servers.iter().any(|server| server.is_in(name)),
            format_args!("{name:?} matches no server; name a server, a group or a fleet, and not a pattern"),
        );
    }
}

/// Each name has one source, so that a request cannot override what the declaration has fixed.
fn check_variables(spot: &Spot, operation: &Operation, ansible: &Ansible) {
    let input = &operation.input;
    spot.at("input").at("additionalProperties").require(
        input.is_closed(),
        "each input becomes a variable of the playbook, so all of them must be listed",
    );
    for name in input.names() {
        spot.at("input").at("properties").at(name).check(check_variable(name));
    }

    let spot = spot.at("ansible");
    for (name, value) in &ansible.vars {
        let spot = spot.at("vars").at(name);
        spot.check(check_variable(name).and_then(|()| check_keys(value)));
        spot.require(!input.declares(name), "an input has this name too");
    }
    secrets::check_fields(&spot.at("vars"), &ansible.vars.clone().into());
    spot.at("secrets")
        .require(ansible.secrets.len() <= MAX_SECRETS, format_args!("the limit is {MAX_SECRETS}"));
    for (name, secret) in &ansible.secrets {
        let spot = spot.at("secrets").at(name);
        spot.check(check_variable(name));
        spot.require(
            !input.declares(name) && !ansible.vars.contains_key(name),
            "an input or a variable has this name too",
        );
        secrets::check_reference(&spot, secret);
    }
}

fn check_paths(spot: &Spot, paths: &[String]) {
    paths.iter().enumerate().for_each(|(index, path)| spot.at(index).check(check_path(path)));
}
