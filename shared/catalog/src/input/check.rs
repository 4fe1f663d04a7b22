//! Checks a value against a schema.

use std::collections::BTreeSet;

use mnemose_domain::digest::canonical;
use serde_json::{Map, Number, Value, json};

use super::{InputSchema, Others, Type, Verdict, pattern::compile};

impl InputSchema {
    pub(super) fn check(&self, value: &Value, place: &str) -> Verdict {
        let must = |rule: String| format!("{place} must {rule}");
        self.check_kind(value).map_err(must)?;
        match value {
            Value::Number(number) => self.check_number(number).map_err(must)?,
            Value::String(text) => self.check_text(text).map_err(must)?,
            Value::Array(items) => self.check_items(items, place)?,
            Value::Object(fields) => self.check_fields(fields, place)?,
            Value::Bool(_) | Value::Null => {}
        }
        self.all_of.iter().flatten().try_for_each(|schema| schema.check(value, place))?;
        let fits = |schema: &Self| schema.check(value, place).is_ok();
        rule(&self.any_of, |forms| forms.iter().any(fits), |_| "fit one of the forms under `anyOf`".into())
            .and(rule(
                &self.one_of,
                |forms| forms.iter().filter(|form| fits(form)).count() == 1,
                |_| "fit exactly one of the forms under `oneOf`".into(),
            ))
            .and(rule(&self.not, |form| !fits(form), |_| "not fit the form under `not`".into()))
            .map_err(must)
    }

    fn check_kind(&self, value: &Value) -> Verdict {
        // In canonical form 3.0 is 3.
        let is = |other: &Value| canonical(other) == canonical(value);
        rule(
            &self.r#type,
            |types| types.all().iter().any(|kind| kind.includes(value)),
            |types| format!("be of type {}", json!(types)),
        )?;
        rule(
            &self.r#enum,
            |options| options.iter().any(is),
            |options| format!("be one of {}", json!(options)),
        )?;
        rule(&self.r#const, is, |only| format!("be {only}"))
    }

    fn check_number(&self, number: &Number) -> Verdict {
        let number = number.as_f64();
        rule(&self.minimum, |bound| number >= bound.as_f64(), |bound| format!("be at least {bound}"))?;
        rule(&self.maximum, |bound| number <= bound.as_f64(), |bound| format!("be at most {bound}"))?;
        rule(
            &self.exclusive_minimum,
            |bound| number > bound.as_f64(),
            |bound| format!("be more than {bound}"),
        )?;
        rule(
            &self.exclusive_maximum,
            |bound| number < bound.as_f64(),
            |bound| format!("be less than {bound}"),
        )
    }

    fn check_text(&self, text: &str) -> Verdict {
        let length = text.chars().count();
        rule(
            &self.min_length,
            |&bound| length >= bound,
            |bound| format!("have at least {bound} characters"),
        )?;
        rule(&self.max_length, |&bound| length <= bound, |bound| format!("have at most {bound} characters"))?;
        let matches = |pattern: &String| compile(pattern).is_ok_and(|pattern| pattern.is_match(text));
        rule(&self.pattern, matches, |pattern| format!("match {pattern}"))
    }

    fn check_items(&self, items: &[Value], place: &str) -> Verdict {
        let are_unique = || items.iter().map(canonical).collect::<BTreeSet<_>>().len() == items.len();
        rule(&self.min_items, |&bound| items.len() >= bound, |bound| format!("have at least {bound} items"))
            .and(rule(
                &self.max_items,
                |&bound| items.len() <= bound,
                |bound| format!("have at most {bound} items"),
            ))
            .and(rule(&self.unique_items, |&unique| !unique || are_unique(), |_| "have no item twice".into()))
            .map_err(|rule| format!("{place} must {rule}"))?;
        let Some(schema) = &self.items else { return Ok(()) };
        items
            .iter()
            .enumerate()
            .try_for_each(|(index, item)| schema.check(item, &format!("item {} of {place}", index + 1)))
    }

    fn check_fields(&self, fields: &Map<String, Value>, place: &str) -> Verdict {
        for (name, field) in fields {
            let known = self.properties.as_ref().and_then(|properties| properties.get(name));
            let name: String = name.chars().take(64).collect();
            match known.or(self.others()) {
                Some(schema) => schema.check(field, &format!("{name:?} in {place}"))?,
                None if self.additional_properties == Some(Others::Allowed(false)) => {
                    let known: Vec<_> = self.properties().map(|(name, _)| name).collect();
                    return Err(format!("{place} has no property {name:?}; it takes {}", json!(known)));
                }
                None => {}
            }
        }
        let missing = self.required.iter().flatten().find(|name| !fields.contains_key(*name));
        missing.map_or(Ok(()), |name| Err(format!("{place} must have {name:?}")))
    }
}

impl Type {
    fn includes(self, value: &Value) -> bool {
        match self {
            Self::Object => value.is_object(),
            Self::Array => value.is_array(),
            Self::String => value.is_string(),
            Self::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Self::Number => value.is_number(),
            Self::Boolean => value.is_boolean(),
            Self::Null => value.is_null(),
        }
    }
}

/// Applies a keyword, if the schema has it.
fn rule<T>(keyword: &Option<T>, holds: impl Fn(&T) -> bool, demand: impl Fn(&T) -> String) -> Verdict {
    keyword.as_ref().filter(|keyword| !holds(keyword)).map_or(Ok(()), |keyword| Err(demand(keyword)))
}
