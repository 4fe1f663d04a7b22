use std::process::ExitCode;

use miette::Result;
use serde_json::{Value, json};

use crate::api::{Api, ClientArguments};
use crate::output::{print_json, table};

const OPERATIONS: &str = "query($after: String) { catalog { operations(first: 100, after: $after) {
    nodes { name description risk targets inputSchema } pageInfo { hasNextPage endCursor } } } }";
const TRACK_RECORD: &str = "query($operation: String!, $environment: String!) { catalog {
    trackRecord(operation: $operation, environment: $environment) {
        approvedAndVerified unattendedAndVerified notVerified runsNeeded suspendedBecause } } }";

pub async fn run(arguments: ClientArguments) -> Result<ExitCode> {
    let mut api = arguments.connect()?;
    let applied = api.call("{ catalog { version document } }", json!({})).await?;
    let mut operations = operations(&mut api).await?;
    for operation in &mut operations {
        let mut records = Vec::new();
        for policy in items(&applied["document"]["policies"]) {
            if policy["operation"] == operation["name"] && policy["autonomy"].is_object() {
                let variables =
                    json!({ "operation": policy["operation"], "environment": policy["environment"] });
                let mut record = api.call(TRACK_RECORD, variables).await?["trackRecord"].take();
                record["policy"] = policy["name"].clone();
                record["environment"] = policy["environment"].clone();
                records.push(record);
            }
        }
        operation["autonomy"] = records.into();
    }
    if arguments.json {
        print_json(&json!({ "version": applied["version"], "operations": operations }));
    } else {
        table::show(&operations.iter().map(row).collect(), "name risk targets autonomy", false);
    }
    Ok(ExitCode::SUCCESS)
}

async fn operations(api: &mut Api) -> Result<Vec<Value>> {
    let (mut operations, mut after) = (Vec::new(), Value::Null);
    loop {
        let mut page = api.call(OPERATIONS, json!({ "after": after })).await?["operations"].take();
        operations.extend(items(&page["nodes"]).cloned());
        if page["pageInfo"]["hasNextPage"] != true {
            return Ok(operations);
        }
        after = page["pageInfo"]["endCursor"].take();
    }
}

fn row(operation: &Value) -> Value {
    let risk = text(&operation["risk"]).to_lowercase();
    let standings: Vec<_> = items(&operation["autonomy"]).map(standing).collect();
    let autonomy = match risk.as_str() {
        "read" => "runs at once".into(),
        "destructive" => "never".into(),
        _ if standings.is_empty() => "no policy".into(),
        _ => standings.join("; "),
    };
    let targets = Some(items(&operation["targets"]).map(text).collect::<Vec<_>>().join(", "));
    let targets = targets.filter(|names| !names.is_empty());
    json!({ "name": operation["name"], "risk": risk, "targets": targets, "autonomy": autonomy })
}

fn standing(record: &Value) -> String {
    let (earned, needed) = (&record["approvedAndVerified"], &record["runsNeeded"]);
    let standing = match record["suspendedBecause"].as_str() {
        Some(cause) => format!("suspended, because {cause}"),
        None if earned.as_u64() >= needed.as_u64() => "earned".into(),
        None => format!("{earned} of {needed} verified runs"),
    };
    format!("{}: {standing}", text(&record["environment"]))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
