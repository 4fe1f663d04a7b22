//! Checks a document against its kind's schema. Where a value is wrong or missing it puts a stand-in,
//! so that the rest of the resource can still be checked.

use std::collections::BTreeMap;

use mnemose_catalog::resource::Duration;
use serde_json::{Map, Value, json};

use crate::{
    Position, spelling,
    yaml::{Body, Entry, Node},
};

static ANYTHING: Value = Value::Bool(true);

/// The keys, and the indexes of lists, that lead to a value.
pub(crate) type Keys = Vec<String>;

#[derive(Default)]
pub(crate) struct Shaped {
    pub value: Value,
    pub errors: Vec<(Position, String)>,
    pub positions: BTreeMap<Keys, Position>,
    pub stand_ins: Vec<Keys>,
}

struct Walk<'a> {
    root: &'a Value,
    keys: Keys,
    shaped: Shaped,
}

pub(crate) fn check(document: &Node, schema: &Value) -> Shaped {
    let mut walk = Walk { root: schema, keys: Vec::new(), shaped: Shaped::default() };
    let value = walk.value(document, document.at, schema);
    Shaped { value, ..walk.shaped }
}

impl<'a> Walk<'a> {
    /// A collection or an empty value is reported at `key_at`, and any other where it stands.
    fn value(&mut self, node: &Node, key_at: Position, schema: &'a Value) -> Value {
        let is_scalar = matches!(node.body, Body::Scalar { .. }) && !node.is_null();
        let at = if is_scalar { node.at } else { key_at };
        self.shaped.positions.insert(self.keys.clone(), at);
        let forms = self.forms(schema);
        let outcome = match (&node.body, forms.iter().copied().find(|form| admits(form, &node.body))) {
            (Body::Broken, _) => return self.stand_in(schema),
            (_, None) => Err(mismatch(&forms, node)),
            (Body::Map(entries), Some(form)) => Ok(self.map(entries, at, form)),
            (Body::List(items), Some(form)) => {
                let schema = form.get("items").unwrap_or(&ANYTHING);
                let item = |(index, item): (usize, &Node)| {
                    self.below(&index.to_string(), |walk| walk.value(item, item.at, schema))
                };
                Ok(items.iter().enumerate().map(item).collect())
            }
            (Body::Scalar { is_respelt: true, .. }, Some(form)) if form.get("type").is_none() => Err(
                "YAML reads this as a number, and would not keep its spelling; quote it, or write it as JSON would"
                    .into(),
            ),
            (Body::Scalar { value, .. }, Some(form)) => self.scalar(value, form).map(|()| value.clone()),
        };
        outcome.unwrap_or_else(|message| {
            self.error(at, &message);
            self.stand_in(schema)
        })
    }

    fn scalar(&self, value: &Value, form: &Value) -> Result<(), String> {
        let is_beyond = |bound: &str, side| {
            form[bound]
                .as_f64()
                .zip(value.as_f64())
                .is_some_and(|(bound, value)| value.total_cmp(&bound) == side)
        };
        if form["enum"].as_array().is_some_and(|options| !options.contains(value))
            || form.get("const").is_some_and(|only| only != value)
        {
            Err(format!("it must be {}", describe(form)))
        } else if is_beyond("minimum", std::cmp::Ordering::Less) {
            Err(format!("it must be at least {}", form["minimum"]))
        } else if is_beyond("maximum", std::cmp::Ordering::Greater) {
            Err(format!("it must be at most {}", form["maximum"]))
        } else if let Some(text) = value.as_str().filter(|_| self.is_duration(form)) {
            Duration::try_from(text.to_owned()).map(drop).map_err(Into::into)
        } else {
            Ok(())
        }
    }

    fn map(&mut self, entries: &[Entry], at: Position, form: &'a Value) -> Value {
        let known = || form["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
        let others = form.get("additionalProperties").unwrap_or(&ANYTHING);
        let absent: Vec<_> = known().filter(|key| entries.iter().all(|entry| entry.key != *key)).collect();
        let mut fields = Map::new();
        for entry in entries {
            let mut key = entry.key.as_str();
            if form["properties"].get(key).is_none() && others == false {
                // Reading on as if it were spelt right spares the errors that its absence would cause.
                let Some(meant) = spelling::closest(key, absent.iter().copied()) else {
                    let known = known().collect::<Vec<_>>().join(", ");
                    self.error(entry.at, &format!("unknown key `{key}`; the keys here are {known}"));
                    continue;
                };
                self.error(entry.at, &format!("unknown key `{key}`; did you mean `{meant}`?"));
                key = meant;
            }
            let schema = form["properties"].get(key).unwrap_or(others);
            fields.insert(key.into(), self.below(key, |walk| walk.value(&entry.value, entry.at, schema)));
        }
        for key in required(form) {
            if !fields.contains_key(key) {
                let schema = &form["properties"][key];
                let forms: Vec<_> = self.forms(schema).into_iter().map(describe).collect();
                self.error(at, &format!("`{key}` is missing; it must be {}", forms.join(" or ")));
                fields.insert(key.into(), self.below(key, |walk| walk.stand_in(schema)));
            }
        }
        fields.into()
    }

    /// What the schema offers, with its references followed.
    fn forms(&self, schema: &'a Value) -> Vec<&'a Value> {
        let referred = schema["$ref"].as_str().and_then(|to| self.root.pointer(to.trim_start_matches('#')));
        match (referred, schema["anyOf"].as_array()) {
            (Some(referred), _) => self.forms(referred),
            (None, Some(forms)) => forms.iter().flat_map(|form| self.forms(form)).collect(),
            (None, None) => vec![schema],
        }
    }

    fn is_duration(&self, form: &Value) -> bool {
        std::ptr::eq(form, &self.root["$defs"]["Duration"])
    }

    fn stand_in(&mut self, schema: &'a Value) -> Value {
        self.shaped.stand_ins.push(self.keys.clone());
        self.simplest(schema)
    }

    fn simplest(&self, schema: &'a Value) -> Value {
        let form = self.forms(schema).first().copied().unwrap_or(&ANYTHING);
        match form["type"].as_str() {
            _ if form["enum"].is_array() => form["enum"][0].clone(),
            _ if self.is_duration(form) => json!("1s"),
            Some("object") => {
                required(form).map(|key| (key, self.simplest(&form["properties"][key]))).collect()
            }
            Some("array") => json!([]),
            Some("boolean") => json!(false),
            Some("integer" | "number") => json!(1),
            _ => json!(""),
        }
    }

    fn below(&mut self, key: &str, visit: impl FnOnce(&mut Self) -> Value) -> Value {
        self.keys.push(key.into());
        let value = visit(self);
        self.keys.pop();
        value
    }

    fn error(&mut self, at: Position, message: &str) {
        let path = self.keys.join(".");
        self.shaped
            .errors
            .push((at, if path.is_empty() { message.into() } else { format!("{path}: {message}") }));
    }
}

fn required(form: &Value) -> impl Iterator<Item = &str> {
    form["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn admits(form: &Value, body: &Body) -> bool {
    match (form["type"].as_str(), body) {
        (None, _) | (Some("object"), Body::Map(_)) | (Some("array"), Body::List(_)) => true,
        (Some("string"), Body::Scalar { value, .. }) => value.is_string(),
        (Some("boolean"), Body::Scalar { value, .. }) => value.is_boolean(),
        (Some("integer"), Body::Scalar { value, .. }) => value.is_i64() || value.is_u64(),
        (Some("number"), Body::Scalar { value, .. }) => value.is_number(),
        _ => false,
    }
}

fn mismatch(forms: &[&Value], node: &Node) -> String {
    let wanted = forms.iter().copied().map(describe).collect::<Vec<_>>().join(" or ");
    let has = |test: fn(&Value) -> bool| forms.iter().any(|form| test(form));
    let is_scalar = matches!(node.body, Body::Scalar { .. });
    if node.is_null() && has(|form| form["enum"].as_array().is_some_and(|all| all.contains(&json!("null")))) {
        format!("it must be {wanted}; write \"null\" in quotes")
    } else if node.is_null() {
        format!("it is empty, and must be {wanted}")
    } else if is_scalar && has(|form| form["type"] == "string" && describe(form) == "text") {
        format!("it must be {wanted}; put it in quotes")
    } else {
        format!("it must be {wanted}")
    }
}

fn describe(form: &Value) -> String {
    if let Some(options) = form["enum"].as_array() {
        return format!("one of {}", options.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "));
    }
    let words = match form["type"].as_str() {
        Some("object") => "a mapping",
        Some("array") => "a list",
        Some("boolean") => "true or false",
        Some("integer") => "a whole number",
        Some("number") => "a number",
        _ => form["const"].as_str().or(form["title"].as_str()).unwrap_or("text"),
    };
    words.into()
}
