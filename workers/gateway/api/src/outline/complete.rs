//! Gives an answer the shape that GraphQL promises.
//!
//! async-graphql lists fields as they finish, leaves out those that fail, and makes an object with
//! no fields null. GraphQL wants them in the query's order, with a failed field null or, if it
//! cannot be, the nearest thing above it that can.

use std::mem;

use async_graphql::{Value, indexmap::IndexMap, parser::types::OperationType, registry::MetaTypeName};

use super::{Outline, Selected};

impl Outline {
    pub fn complete(&self, kind: OperationType, data: Value) -> Value {
        // A mutation that has run must be seen to have, whatever became of the others.
        let keeps_results = kind == OperationType::Mutation && data != Value::Null;
        self.object(data, keeps_results).unwrap_or_default()
    }

    /// `None` if a field that cannot be null has failed.
    fn object(&self, value: Value, all_may_be_null: bool) -> Option<Value> {
        let mut fields = if let Value::Object(fields) = value { fields } else { IndexMap::new() };
        let selected = || self.by_key.iter().filter(|(_, field)| field.times > 0);
        let complete = |field: &Selected, given: Option<&mut Value>| {
            let value = given.and_then(|value| field.below.value(field.ty, mem::take(value)));
            value.or((all_may_be_null || !field.ty.ends_with('!')).then_some(Value::Null))
        };
        if fields.keys().eq(selected().map(|(key, _)| key)) {
            for (value, (_, field)) in fields.values_mut().zip(selected()) {
                *value = complete(field, Some(value))?;
            }
        } else {
            let in_order =
                selected().map(|(key, field)| Some((key.clone(), complete(field, fields.get_mut(key))?)));
            fields = in_order.collect::<Option<_>>()?;
        }
        Some(Value::Object(fields))
    }

    fn value(&self, ty: &str, value: Value) -> Option<Value> {
        if self.by_key.is_empty() {
            return Some(value);
        }
        match (MetaTypeName::create(ty), value) {
            (MetaTypeName::NonNull(ty), value) => self.present(ty, value),
            (_, Value::Null) => Some(Value::Null),
            (_, value) => Some(self.present(ty, value).unwrap_or_default()),
        }
    }

    fn present(&self, ty: &str, value: Value) -> Option<Value> {
        match (MetaTypeName::create(ty), value) {
            (MetaTypeName::List(ty), Value::List(items)) => {
                items.into_iter().map(|item| self.value(ty, item)).collect::<Option<_>>().map(Value::List)
            }
            (MetaTypeName::List(_), _) => None,
            (_, value) => self.object(value, false),
        }
    }
}
