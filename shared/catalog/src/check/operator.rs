//! Checks alert rules, the model, schedules and health checks, so that none fails first when it is needed.

use std::ops::RangeInclusive;

use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{
    alert::{Alert, Sender},
    id::CommandId,
    request::Request,
    system::Profile,
    terms::Risk,
    text,
};
use serde_json::{Value, json};

use super::{Spot, calls, secrets};
use crate::{
    Catalog, InputSchema, Kind, Unplannable,
    hosting::Action,
    operator::{AlertRule, Model, Step},
    template::{self, Part},
    triggers::{HealthCheck, Schedule},
};

const DAY: SignedDuration = SignedDuration::from_hours(24);
const COOL_DOWN: RangeInclusive<SignedDuration> = SignedDuration::ZERO..=DAY;
const CLEAR_WITHIN: RangeInclusive<SignedDuration> = SignedDuration::from_secs(1)..=DAY;
const MAX_EVIDENCE: usize = 5;
const MAX_SCHEDULES: usize = 100;
/// Two tenants' fit in the free plan's 50 requests.
const MAX_HEALTH_CHECKS: usize = 20;

pub(super) fn check_rule(spot: &Spot, catalog: &Catalog, rule: &AlertRule) {
    spot.at("match").require(!rule.r#match.is_empty(), "name at least one label, such as `alertname`");
    rule.cool_down.inspect(|&time| spot.at("coolDown").duration(time, &COOL_DOWN));
    rule.clear_within.inspect(|&time| spot.at("clearWithin").duration(time, &CLEAR_WITHIN));
    spot.at("evidence")
        .require(rule.evidence.len() <= MAX_EVIDENCE, format_args!("the limit is {MAX_EVIDENCE}"));
    for (index, step) in rule.evidence.iter().enumerate() {
        check_step(&spot.at("evidence").at(index), catalog, (rule, step), false);
    }
    rule.remedy.as_ref().inspect(|step| check_step(&spot.at("remedy"), catalog, (rule, step), true));

    let templates = json!({ "target": rule.target, "diagnosis": rule.diagnosis, "evidence": rule.evidence, "remedy": rule.remedy });
    spot.walk(&templates, &|spot, value| spot.check(check_template(value.as_str().unwrap_or_default())));
}

fn check_template(text: &str) -> Result<(), String> {
    template::parse(text)?.into_iter().try_for_each(|part| match part {
        Part::Placeholder(name)
            if !matches!(name.split('.').collect::<Vec<_>>()[..], ["alert", "labels" | "annotations", _]) =>
        {
            Err(format!("{name} is not known; a rule can use alert.labels.NAME and alert.annotations.NAME"))
        }
        _ => Ok(()),
    })
}

fn check_step(spot: &Spot, catalog: &Catalog, (rule, step): (&AlertRule, &Step), is_remedy: bool) {
    if Action::named(&step.operation).or(catalog.action_bound_to(&step.operation)).is_some() {
        return spot.at("operation").fault("a rule cannot request a hosting action");
    }
    let signature = catalog.signature(&step.operation);
    spot.at("operation").refers(Kind::Operation, &step.operation, signature.is_some());
    let Some((risk, input)) = signature else { return };
    spot.at("operation").require(
        is_remedy || risk == Risk::Read,
        "evidence is gathered with no approval, so it must be a read",
    );
    spot.at("operation")
        .require(!is_remedy || risk != Risk::Read, "a read mends nothing; list it under `evidence`");
    let faults_before = spot.faults.borrow().len();
    check_input(&spot.at("input"), &input, step);

    let targets = catalog.operation(&step.operation).map_or(0, |operation| operation.targets.len());
    let is_named = step.target.is_some() || rule.target.is_some();
    spot.require(
        targets <= 1 || is_named,
        "its operation has several targets; give it, or the rule, a `target`",
    );
    spot.at("target").require(targets > 0 || step.target.is_none(), "its operation takes no target");

    // A step that needs nothing of the alert can be tried now.
    let blank = Alert { sender: Sender::Alertmanager, labels: [].into(), annotations: [].into() };
    let is_sound = spot.faults.borrow().len() == faults_before && is_remedy == (risk != Risk::Read);
    if let Some(request) = rule.request(step, &blank, catalog).ok().filter(|_| is_sound) {
        rehearse(spot, catalog, &request);
    }
}

/// The values may come with the alert.
fn check_input(spot: &Spot, schema: &InputSchema, step: &Step) {
    for (name, value) in &step.input {
        spot.at(name).require(
            !value.is_string() || schema.takes_text(name),
            "this input takes no text, and all that an alert holds is text",
        );
        spot.at(name).require(
            !schema.is_closed() || schema.declares(name),
            format_args!("{} has no such input", step.operation),
        );
    }
    for name in schema.needed().filter(|name| !step.input.contains_key(*name)) {
        spot.fault(format_args!("{} needs the input {name}", step.operation));
    }
    secrets::check_fields(spot, &Value::Object(step.input.clone()));
}

pub(super) fn check_model(spot: &Spot, catalog: &Catalog, model: &Model) {
    spot.require(spot.index == 0, "the limit is one model");
    check_address(spot, catalog, &model.origin, &model.path);
    spot.at("model").check(text::NAME.check(&model.model));
    spot.at("steps").count(model.steps, 10);
    spot.at("callsPerDay").count(model.calls_per_day, 1000);
}

pub(super) fn check_schedule(spot: &Spot, catalog: &Catalog, schedule: &Schedule) {
    spot.require(spot.index < MAX_SCHEDULES, format_args!("the limit is {MAX_SCHEDULES} schedules"));
    spot.at("timeZone").check(schedule.zone().map(drop));
    match schedule.pattern() {
        Err(cause) => spot.at("cron").fault(cause),
        Ok(_) if schedule.zone().is_err() => {}
        Ok(_) => spot
            .at("cron")
            .require(schedule.next_after(Timestamp::UNIX_EPOCH).is_some(), "it names no time that exists"),
    }
    secrets::check_fields(&spot.at("input"), &Value::Object(schedule.input.clone()));
    rehearse(spot, catalog, &schedule.request());
}

fn rehearse(spot: &Spot, catalog: &Catalog, request: &Request) {
    spot.check(request.check());
    if let Some(action) = Action::named(&request.operation) {
        // Whether its deployment is there is known only when its turn comes.
        spot.at("operation")
            .require(!action.revises(), "of hosting's actions, only a backup or a drill can be scheduled");
        spot.at("target").require(request.target.is_some(), "it needs a deployment as its target");
        spot.at("audit").require(!request.audit, "a hosting action cannot be audited");
        return spot.at("input").check(action.input().validate(&request.input));
    }
    match catalog.plan(CommandId::derived_from(""), request, Profile::Solo) {
        Ok(_) => {}
        Err(Unplannable::Undeclared { operation, .. }) => {
            spot.at("operation").refers(Kind::Operation, &operation, false)
        }
        Err(cause @ Unplannable::Hosting { .. }) => spot.at("operation").fault(cause),
        Err(cause @ Unplannable::Input { .. }) => spot.at("input").fault(cause),
        Err(cause @ Unplannable::Unauditable { .. }) => spot.at("audit").fault(cause),
        Err(cause @ Unplannable::Target { .. }) => spot.at("target").needs(Kind::Fleet, None, false, cause),
    }
}

pub(super) fn check_health(spot: &Spot, catalog: &Catalog, check: &HealthCheck) {
    spot.require(
        spot.index < MAX_HEALTH_CHECKS,
        format_args!("the limit is {MAX_HEALTH_CHECKS} health checks"),
    );
    check_address(spot, catalog, &check.origin, &check.path);
    check.expect.as_ref().inspect(|expect| calls::check_expect(&spot.at("expect"), expect));
    spot.at("expect").walk(&json!(check.expect), &|spot, value| {
        spot.require(
            !value.as_str().unwrap_or_default().contains("{{"),
            "a health check has no placeholders",
        );
    });
    spot.at("failures").count(check.failures, 60);
    for own in ["alertname", "check"] {
        spot.at("labels").at(own).require(!check.labels.contains_key(own), "Mnemose sets this label");
    }
}

fn check_address(spot: &Spot, catalog: &Catalog, origin: &str, path: &str) {
    catalog.check_fixed_origin(spot, origin);
    calls::check_path(&spot.at("path"), path);
    spot.at("path").require(!path.contains("{{"), "this path has no placeholders");
}
