//! Checks an operation that acts in a cloud project.

use std::collections::BTreeSet;

use mnemose_domain::{
    cloud::{is_aws_account, is_label},
    text,
};

use serde_json::json;

use super::Spot;
use crate::{
    Catalog, Values,
    http::{
        Call, Http,
        cloud::{Api, Cloud, Provider},
    },
    plan::target_values,
    resource::Operation,
    template::{self, Part},
};

/// The runner sets these.
const AUTHENTICATING_HEADERS: [&str; 4] =
    ["authorization", "x-amz-content-sha256", "x-amz-date", "x-amz-security-token"];

pub(super) fn check(spot: &Spot, catalog: &Catalog, operation: &Operation, (http, cloud): (&Http, &Cloud)) {
    spot.at("preview").require(
        http.preview.is_none(),
        "a preview is taken before the gate, and only a command that has passed it gets cloud credentials",
    );
    let spot = spot.at("cloud");
    if let Some(service) = &cloud.service {
        spot.at("service").require(cloud.provider == Provider::Aws, "only AWS has signing names");
        spot.at("service").require(is_label(service), "a signing name is written like `ses`");
    }

    let mut targets: Vec<_> =
        operation.targets.iter().filter_map(|name| catalog.target(name)).map(Some).collect();
    if operation.targets.is_empty() {
        targets.push(None);
    }
    let mut faults = BTreeSet::new();
    for target in targets {
        let values = Values::default().with("target", target.map(target_values));
        faults.extend(check_project(cloud, &values).err().map(|cause| ("project", cause)));
        let Some(origin) = catalog.origin_of(operation, target) else { continue };
        faults.extend(cloud.api(origin).err().map(|cause| ("provider", cause)));
        if let Ok(Api::Aws { service, .. }) = cloud.api(origin) {
            let causes = http
                .calls()
                .filter_map(|(role, call)| Some(format!("in {role}, {}", aws_fault(&service, call)?)));
            faults.extend(causes.map(|cause| ("provider", cause)));
        }
        let headers = origin.headers.keys().chain(http.calls().flat_map(|(_, call)| call.headers.keys()));
        for name in
            headers.filter(|name| AUTHENTICATING_HEADERS.contains(&name.to_ascii_lowercase().as_str()))
        {
            faults.insert((
                "provider",
                format!("the runner authenticates these requests; remove the header {name}"),
            ));
        }
    }
    faults.into_iter().for_each(|(key, cause)| spot.at(key).fault(cause));
}

fn aws_fault(service: &str, call: &Call) -> Option<&'static str> {
    // AWS takes even a GET for whichever action it names.
    let target = call.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("x-amz-target"));
    if json!([call.query.get("Action"), target]).to_string().contains("{{") {
        Some("the action must be fixed, since the operation's risk depends on it")
    } else if service == "s3" && call.path.contains(|letter| "!$&'()*+,;=:@".contains(letter)) {
        Some("the path's marks must be percent-encoded, as S3 has them when it checks the signature")
    } else {
        None
    }
}

fn check_project(cloud: &Cloud, values: &Values) -> Result<(), String> {
    let is_foreign = |part: &Part| matches!(part, Part::Placeholder(name) if !name.starts_with("target."));
    if template::parse(&cloud.project)?.iter().any(is_foreign) {
        return Err("no request may choose its project, so only the target's values can stand here".into());
    }
    let id = values.text(&cloud.project.as_str().into())?.unwrap_or_default();
    if cloud.provider == Provider::Aws && !is_aws_account(&id) {
        return Err(format!("an AWS account is 12 digits, in quotes, and not {id:?}"));
    }
    text::PROJECT_ID.check(&id).map_err(|cause| cause.to_string())
}
