//! The tool that requests one operation.

use mnemose_catalog::{BUILTINS, Catalog, resource::Operation};
use mnemose_domain::{lifecycle::State, request::Request, source::Source, terms::Risk};
use mnemose_store::{
    Refusal,
    commands::{self, Record},
};
use serde_json::{Map, Value, json};

use super::{
    Answer, Toolbox,
    arguments::{Arguments, schema},
    names, view, waiting,
};

/// How long a call waits for a read's result or a change's preview.
const WAIT_SECONDS: u8 = 20;

pub(super) struct Offer {
    pub tool: String,
    operation: String,
    description: String,
    risk: Risk,
    idempotent: bool,
    input: Value,
    /// Its schema, if the operation takes one.
    target: Option<Value>,
}

impl Offer {
    /// By the operation's name.
    pub fn all(catalog: &Catalog) -> Vec<Self> {
        let builtins = BUILTINS.map(|builtin| Self {
            tool: String::new(),
            operation: builtin.name().into(),
            description: builtin.description().into(),
            risk: builtin.risk(),
            idempotent: true,
            input: builtin.input().to_json(),
            target: None,
        });
        let hosting = catalog.hosting_actions().map(|action| Self {
            tool: String::new(),
            operation: action.name(),
            description: action.description().into(),
            risk: action.risk(),
            idempotent: false,
            input: action.input().to_json(),
            target: Some(json!({ "type": "string", "description": "The deployment's id. `list_deployments` names them." })),
        });
        let declared = catalog.own_operations().map(|operation| Self {
            tool: String::new(),
            operation: operation.name.clone(),
            description: operation.description.clone(),
            risk: operation.risk,
            idempotent: operation.idempotent || operation.risk == Risk::Read,
            input: with_items(operation.input.to_json()),
            target: target_schema(operation),
        });
        let mut offers: Vec<_> = declared.chain(builtins).chain(hosting).collect();
        offers.sort_by(|one, other| one.operation.cmp(&other.operation));
        let tools =
            names::of_operations(&offers.iter().map(|offer| offer.operation.as_str()).collect::<Vec<_>>());
        offers.into_iter().zip(tools).map(|(offer, tool)| Self { tool, ..offer }).collect()
    }

    pub fn definition(&self) -> Value {
        let course = match self.risk {
            Risk::Read => "It changes nothing, runs at once and gives its result.",
            Risk::Mutating => {
                "It changes things. The call gives a preview and a link; it runs once a person, or a policy, has approved."
            }
            Risk::Destructive => {
                "It is destructive. The call gives a preview and a link; it runs only once a person has approved."
            }
        };
        let description =
            format!("{}\n\nRequests the operation {}. {course}", self.description, self.operation);
        json!({
            "name": self.tool,
            "title": self.operation,
            "description": description.trim(),
            "inputSchema": self.schema(),
            "annotations": {
                "readOnlyHint": self.risk == Risk::Read,
                "destructiveHint": self.risk == Risk::Destructive,
                "idempotentHint": self.idempotent,
                "openWorldHint": false,
            },
        })
    }

    pub async fn call(&self, tools: &Toolbox<'_>, given: Map<String, Value>) -> Result<Answer, Refusal> {
        let request = self.request(&Arguments::new(given, &self.schema())?)?;
        let record = commands::request(tools.services, &tools.by, request).await?;
        let has_something_to_show = |record: &Record| {
            let is_previewed = self.risk != Risk::Read && record.command.progress.state != State::Requested;
            is_previewed || waiting::lacks_executor(tools, record)
        };
        let record = waiting::until(tools, record, WAIT_SECONDS, has_something_to_show).await;
        let state = record.command.progress.state;
        let is_error = state.is_final() && !matches!(state, State::Verified | State::Previewed);
        Ok(Answer { content: view::in_full(tools, &record).await, is_error })
    }

    fn request(&self, arguments: &Arguments) -> Result<Request, Refusal> {
        Ok(Request {
            operation: self.operation.clone(),
            input: arguments.optional("input")?.unwrap_or_default(),
            // Even where there is only one, since that may be every server.
            target: self.target.as_ref().map(|_| arguments.required("target")).transpose()?,
            reason: Some(arguments.prose("reason")?),
            idempotency_key: arguments.optional("idempotencyKey")?,
            dry_run: arguments.optional("dryRun")?.unwrap_or_default(),
            source: Some(Source::Mcp),
            ..Request::default()
        })
    }

    fn schema(&self) -> Value {
        let mut required = vec!["reason"];
        let mut properties = json!({
            "input": self.input,
            "reason": {
                "type": "string", "minLength": 1, "maxLength": 2000,
                "description": "Why you ask, for the approver and the record.",
            },
            "dryRun": { "type": "boolean", "description": "Takes the preview and stops there, troubling nobody." },
            "idempotencyKey": {
                "type": "string", "minLength": 1, "maxLength": 128,
                "description": "A unique text. A repeat of the call with the same one gives the same command.",
            },
        });
        if let Some(target) = &self.target {
            properties["target"] = target.clone();
            required.push("target");
        }
        if self.input["required"].as_array().is_some_and(|names| !names.is_empty()) {
            required.push("input");
        }
        schema(properties, &required)
    }
}

fn target_schema(Operation { targets, ansible, .. }: &Operation) -> Option<Value> {
    (!targets.is_empty()).then(|| match ansible {
        None => json!({ "type": "string", "enum": targets, "description": "What to act on." }),
        Some(_) => json!({
            "type": "string",
            "description": format!("A server, group or fleet within: {}. `list_fleet` names them.", targets.join(", ")),
        }),
    })
}

/// VS Code refuses every tool of a server if one has a list with no `items`.
fn with_items(mut schema: Value) -> Value {
    let is_list = schema["type"] == "array"
        || schema["type"].as_array().is_some_and(|types| types.contains(&json!("array")));
    let Some(keywords) = schema.as_object_mut() else { return schema };
    if is_list {
        keywords.entry("items").or_insert_with(|| json!({}));
    }
    for (keyword, value) in keywords {
        let inner: Vec<_> = match (keyword.as_str(), value) {
            ("properties", Value::Object(schemas)) => schemas.values_mut().collect(),
            ("allOf" | "anyOf" | "oneOf", Value::Array(schemas)) => schemas.iter_mut().collect(),
            ("items" | "additionalProperties" | "not", schema) => vec![schema],
            _ => Vec::new(),
        };
        inner.into_iter().for_each(|schema| *schema = with_items(schema.take()));
    }
    schema
}
