//! Makes a new deployment's record from a template and a form.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::{Deployment, Instance, Situation};
use crate::{Catalog, plan::offer};

const NAME: [&str; 2] = ["{{ name }}", "{{name}}"];
const FIRST_COMPONENT_PORT: u16 = 8000;
const FIRST_REDIS_PORT: u16 = 6380;
/// A form leaves one of these out with `false`.
const OPTIONAL_SECTIONS: [&str; 4] = ["database", "grafana", "redis", "web"];

impl Catalog {
    /// `form` is any part of a record, with at least its name.
    pub fn compose(&self, template: &str, form: &Value, situation: &Situation) -> Result<Deployment, String> {
        let template =
            self.deployment_templates.iter().find(|known| known.name == template).ok_or_else(|| {
                let known = offer(self.deployment_templates.iter().map(|known| known.name.as_str()));
                format!("the catalog has no such DeploymentTemplate; it has: {known}")
            })?;
        if let Some(instance) = &situation.instance {
            return Err(format!("there is a deployment {} already", instance.record.name));
        }
        let record = from_template(template, form, &situation.neighbours)?;
        self.admit_record(&record, situation).map(|_| record)
    }
}

pub(crate) fn from_template(
    template: &Deployment,
    form: &Value,
    neighbours: &[Instance],
) -> Result<Deployment, String> {
    let name = form["name"]
        .as_str()
        .filter(|name| !name.trim().is_empty())
        .ok_or("a new deployment needs a name")?;
    let mut fields = json!(Deployment { description: String::new(), ..template.clone() });
    fill_in_name(&mut fields, name);
    overlay(&mut fields, form);
    for section in OPTIONAL_SECTIONS.into_iter().filter(|section| form[section] == false) {
        fields[section] = Value::Null;
    }
    let mut record = Deployment::parse(&fields)?;
    choose_ports(&mut record, neighbours);
    Ok(record)
}

fn fill_in_name(value: &mut Value, name: &str) {
    match value {
        Value::String(text) => *text = NAME.iter().fold(text.clone(), |text, mark| text.replace(mark, name)),
        Value::Array(items) => items.iter_mut().for_each(|item| fill_in_name(item, name)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill_in_name(field, name)),
        _ => {}
    }
}

/// Whatever is blank in `form` leaves the template's value. Components are matched by name.
fn overlay(template: &mut Value, form: &Value) {
    match (&mut *template, form) {
        _ if is_blank(form) => {}
        (Value::Array(known), Value::Array(items)) if items.iter().all(|item| item["name"].is_string()) => {
            for item in items {
                let index =
                    known.iter().position(|known| known["name"] == item["name"]).unwrap_or_else(|| {
                        known.push(Value::Null);
                        known.len() - 1
                    });
                overlay(&mut known[index], item);
            }
        }
        (Value::Object(known), Value::Object(fields)) => {
            for (key, field) in fields.iter().filter(|(_, field)| !is_blank(field)) {
                overlay(known.entry(key).or_insert(Value::Null), field);
            }
        }
        (_, Value::Object(_)) => {
            *template = Map::new().into();
            overlay(template, form);
        }
        _ => *template = form.clone(),
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_blank),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// A port that any deployment has on any server is passed over, so that components stay free to move.
fn choose_ports(record: &mut Deployment, neighbours: &[Instance]) {
    let all = neighbours.iter().flat_map(Instance::records).chain([&*record]);
    let mut taken: BTreeSet<_> = all.flat_map(Deployment::ports).map(|(_, port)| port).collect();
    let components = record
        .components
        .iter_mut()
        .filter_map(|component| Some((component.port.as_mut()?, FIRST_COMPONENT_PORT)));
    for (port, first) in
        components.chain(record.redis.as_mut().map(|redis| (&mut redis.port, FIRST_REDIS_PORT)))
    {
        if *port == 0 {
            *port = (first..=u16::MAX).find(|port| taken.insert(*port)).unwrap_or_default();
        }
    }
}
