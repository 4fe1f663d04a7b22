//! What the catalog admits, and what it makes of a request and of a reply.
#![cfg(test)]

mod checks;
mod clouds;
mod differences;
mod fleets;
mod inputs;
mod operator;
mod plans;
mod replies;
mod templates;

use mnemose_catalog::{Action, Catalog, Plan, Unplannable, Work};
use mnemose_domain::{id::CommandId, request::Request, system::Profile};
use serde_json::{Value, from_value, json};

fn document() -> Value {
    let (look, change) = ("/services/{{ target.id }}", "/services/{{ target.id }}/size");
    json!({
        "format": 1,
        "origins": [{
            "name": "shop",
            "url": "https://Shop.example.com:443/",
            "headers": { "Authorization": { "secret": "shop-token", "prefix": "Bearer " } },
        }],
        "targets": [
            { "name": "web", "environment": "staging", "origin": "shop", "vars": { "zone": "a" } },
            { "name": "db", "environment": "production", "origin": "shop" },
        ],
        "operations": [
            {
                "name": "scale",
                "risk": "mutating",
                "targets": ["web", "db"],
                "input": { "properties": { "size": { "type": "integer", "default": 2 } } },
                "http": {
                    "preconditions": [{ "path": "/ready" }],
                    "preview": { "path": look, "show": { "size": "/size" } },
                    "run": { "method": "PUT", "path": change, "json": "{{ input.size }}" },
                    "verify": { "path": look, "expect": { "json": { "/size": "{{ input.size }}" } } },
                    "rollback": { "method": "PUT", "path": change, "json": "{{ preview.size }}" },
                },
            },
            { "name": "look", "risk": "read", "http": { "origin": "shop", "run": { "path": "/" } } },
        ],
        "policies": [{
            "name": "auto",
            "operation": "scale",
            "environment": "staging",
            "autonomy": { "verifiedRuns": 2, "perHour": 5 },
        }],
        "notifications": [{ "name": "chat", "origin": "shop", "path": "/hook" }],
    })
}

/// The sample catalog with a value put at each pointer. Null removes, and the next index appends.
fn edited(edits: Value) -> Catalog {
    let mut document = document();
    for (pointer, value) in edits.as_object().unwrap().clone() {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match (document.pointer_mut(parent).unwrap(), value) {
            (Value::Array(items), value) => {
                let index: usize = key.parse().unwrap();
                items.splice(index..items.len().min(index + 1), Some(value).filter(|value| !value.is_null()));
            }
            (parent, Value::Null) => drop(parent.as_object_mut().unwrap().remove(key).unwrap()),
            (parent, value) => parent[key] = value,
        }
    }
    from_value(document).unwrap()
}

fn sample() -> Catalog {
    edited(json!({}))
}

fn plan_as(profile: Profile, catalog: &Catalog, request: Value) -> Result<Plan, Unplannable> {
    assert_eq!(catalog.check(), []);
    catalog.plan(CommandId::derived_from("test"), &from_value::<Request>(request).unwrap(), profile)
}

fn plan(catalog: &Catalog, request: Value) -> Result<Plan, Unplannable> {
    plan_as(Profile::Solo, catalog, request)
}

fn action(plan: Plan) -> Action {
    let Work::Runner(action) = plan.work else { panic!("an executor runs it") };
    action
}
