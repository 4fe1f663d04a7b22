//! Checks how hosting is set up.

use mnemose_domain::{terms::Risk, text};
use serde_json::json;
use url::Url;

use super::{Spot, deployment, secrets};
use crate::{
    Catalog, Kind,
    hosting::{self, Action, Deployment, Hosting, SECRET_PREFIX, VARIABLE},
    plan::offer,
};

const MAX_RETENTION_DAYS: u32 = 3650;

pub(super) fn check(spot: &Spot, catalog: &Catalog, hosting: &Hosting) {
    spot.require(spot.index == 0, "a project has one Hosting");
    spot.at("retentionDays").require(
        hosting.retention_days <= MAX_RETENTION_DAYS,
        format_args!("the limit is {MAX_RETENTION_DAYS}"),
    );
    let steps = Action::ALL.into_iter().filter(|action| *action != Action::Declare).map(Action::step);
    for (step, operation) in &hosting.steps {
        let spot = spot.at("steps").at(step);
        spot.require(
            steps.clone().any(|known| known == step),
            format_args!("the steps are {}", offer(steps.clone())),
        );
        check_step(&spot, catalog, operation);
    }
    for (name, url) in &hosting.repositories {
        let spot = spot.at("repositories").at(name);
        spot.check(text::RESOURCE.check(name));
        spot.check(check_repository(url));
    }
    for (index, name) in hosting.shared_secrets.iter().enumerate() {
        secrets::check_reference(&spot.at("sharedSecrets").at(index), name);
    }
}

/// A template is sound if a deployment that takes all of its values is.
pub(super) fn check_template(spot: &Spot, catalog: &Catalog, template: &Deployment) {
    match hosting::from_template(template, &json!({ "name": "example" }), &[]) {
        Ok(record) => deployment::check(spot, catalog, &record),
        Err(cause) => spot.fault(cause),
    }
}

fn check_step(spot: &Spot, catalog: &Catalog, name: &str) {
    spot.refers(Kind::Operation, name, catalog.operation(name).is_some());
    let Some(operation) = catalog.operation(name) else { return };
    let Some(ansible) = operation.ansible.as_ref().filter(|_| operation.risk != Risk::Read) else {
        return spot.fault("a step is a playbook that changes things");
    };
    spot.require(
        operation.input.names().next().is_none(),
        format_args!("a step has no input; it is given `{VARIABLE}`"),
    );
    for name in ansible.vars.keys().chain(ansible.secrets.keys()) {
        let is_given = name == VARIABLE || name.starts_with(SECRET_PREFIX);
        spot.require(!is_given, format_args!("a step is given {name}, so its operation cannot set it"));
    }
}

fn check_repository(text: &str) -> Result<(), &'static str> {
    let is_plain = !text.starts_with('-') && text.bytes().all(|byte| byte.is_ascii_graphic());
    let is_for_ssh = text.split_once(':').is_some_and(|(host, _)| host.contains('@') && !host.contains('/'));
    match Url::parse(text) {
        Ok(url) if url.password().is_some() || (url.scheme() == "https" && !url.username().is_empty()) => {
            Err("a repository's URL holds no credentials; the executor uses its own")
        }
        Ok(url) if is_plain && matches!(url.scheme(), "https" | "ssh" | "file") => Ok(()),
        Err(_) if is_plain && is_for_ssh => Ok(()),
        _ => Err(
            "a repository is an https://, ssh:// or file:// URL, or is written like git@example.com:team/shop.git",
        ),
    }
}
