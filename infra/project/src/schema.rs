//! The JSON Schema of each kind of document. Editors and [`crate::read`] check against the same one.

use std::sync::LazyLock;

use mnemose_catalog::{
    Kind,
    fleet::Fleet,
    hosting::{Deployment, Hosting},
    operator::{AlertRule, Model},
    resource::{Notification, Operation, Origin, Policy, Target},
    triggers::{HealthCheck, Schedule},
};
use schemars::{Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Value, json};

use crate::API_VERSION;

pub fn file_name(kind: Kind) -> String {
    format!("{}.json", slug(kind))
}

fn slug(kind: Kind) -> String {
    kind.to_string().replace(' ', "-")
}

/// The file as it is published.
pub fn text(kind: Kind) -> String {
    format!("{:#}\n", of(kind))
}

pub(crate) fn of(kind: Kind) -> &'static Value {
    static SCHEMAS: LazyLock<[Value; Kind::ALL.len()]> = LazyLock::new(|| Kind::ALL.map(generate));
    &SCHEMAS[kind as usize]
}

fn generate(kind: Kind) -> Value {
    let generator =
        SchemaSettings::draft2020_12().with_transform(RecursiveTransform(tighten)).into_generator();
    let mut schema = Value::from(match kind {
        Kind::Origin => generator.into_root_schema_for::<Origin>(),
        Kind::Target => generator.into_root_schema_for::<Target>(),
        Kind::Operation => generator.into_root_schema_for::<Operation>(),
        Kind::Policy => generator.into_root_schema_for::<Policy>(),
        Kind::Notification => generator.into_root_schema_for::<Notification>(),
        Kind::AlertRule => generator.into_root_schema_for::<AlertRule>(),
        Kind::Schedule => generator.into_root_schema_for::<Schedule>(),
        Kind::HealthCheck => generator.into_root_schema_for::<HealthCheck>(),
        Kind::Model => generator.into_root_schema_for::<Model>(),
        Kind::Hosting => generator.into_root_schema_for::<Hosting>(),
        Kind::DeploymentTemplate | Kind::Deployment => generator.into_root_schema_for::<Deployment>(),
        Kind::Fleet | Kind::Server | Kind::Repository => generator.into_root_schema_for::<Fleet>(),
    });
    schema["$id"] = format!("urn:mnemose:v1:{}", slug(kind)).into();
    schema["properties"]["apiVersion"] =
        json!({ "description": "The version of this format.", "type": "string", "const": API_VERSION });
    schema["properties"]["kind"] = json!({ "description": "What the document declares.", "type": "string", "const": format!("{kind:?}") });
    if let Some(required) = schema["required"].as_array_mut() {
        required.splice(..0, ["apiVersion".into(), "kind".into()]);
    }
    schema
}

fn tighten(schema: &mut Schema) {
    // A key that is left empty is a slip, and to read it as absent could drop a bound.
    if let Some(Value::Array(types)) = schema.get("type")
        && let [only, null] = &types[..]
        && null == "null"
    {
        schema.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(forms)) = schema.get_mut("anyOf") {
        forms.retain(|form| form["type"] != "null");
    }
    // Rust's integer formats are not JSON Schema's, and a Worker's `usize` has 32 bits.
    if schema.remove("format").is_some() && schema.get("type").is_some_and(|name| name == "integer") {
        schema.ensure_object().entry("maximum").or_insert(u32::MAX.into());
    }
}
