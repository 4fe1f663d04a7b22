//! What is wrong with a resource, and where.

use std::{cell::RefCell, fmt, ops::RangeInclusive};

use jiff::SignedDuration;
use serde_json::Value;

use super::secrets::{self, hide_secrets};
use crate::{InputSchema, Kind, resource::Duration};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub kind: Kind,
    /// The resource's place in the catalog's list of its kind.
    pub index: usize,
    /// The keys, and the indexes of lists, that lead from the resource to what is wrong or missing.
    pub path: Vec<String>,
    pub message: String,
    /// Set if the fault is that another resource is not there.
    pub missing: Option<Missing>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Missing {
    pub kind: Kind,
    /// `None` if one of any name could do.
    pub name: Option<String>,
}

impl Fault {
    pub fn is_a_secret(&self) -> bool {
        [secrets::USE_A_NAME, secrets::GIVE_ITS_NAME].contains(&self.message.as_str())
    }
}

/// A place in a resource.
#[derive(Clone)]
pub(super) struct Spot<'a> {
    pub faults: &'a RefCell<Vec<Fault>>,
    pub kind: Kind,
    pub index: usize,
    pub path: Vec<String>,
}

impl Spot<'_> {
    pub fn at(&self, key: impl ToString) -> Self {
        let mut spot = self.clone();
        spot.path.push(key.to_string());
        spot
    }

    pub fn fault(&self, message: impl ToString) {
        self.report(message, None);
    }

    fn report(&self, message: impl ToString, missing: Option<Missing>) {
        let Self { kind, index, .. } = *self;
        self.faults.borrow_mut().push(Fault {
            kind,
            index,
            path: self.path.clone(),
            message: hide_secrets(&message.to_string()),
            missing,
        });
    }

    pub fn require(&self, holds: bool, message: impl ToString) {
        if !holds {
            self.fault(message);
        }
    }

    pub fn check(&self, outcome: Result<(), impl ToString>) {
        if let Err(cause) = outcome {
            self.fault(cause);
        }
    }

    pub fn refers(&self, kind: Kind, name: &str, exists: bool) {
        self.needs(kind, Some(name), exists, format_args!("there is no {kind} named {name:?}"));
    }

    pub fn needs(&self, kind: Kind, name: Option<&str>, exists: bool, message: impl ToString) {
        if !exists {
            self.report(message, Some(Missing { kind, name: name.map(Into::into) }));
        }
    }

    pub fn duration(&self, duration: Duration, range: &RangeInclusive<SignedDuration>) {
        self.require(
            range.contains(&duration.0),
            format_args!("it must be from {:#} to {:#}", range.start(), range.end()),
        );
    }

    pub fn count(&self, count: u32, limit: u32) {
        self.require((1..=limit).contains(&count), format_args!("it must be from 1 to {limit}"));
    }

    pub fn schema(&self, schema: &InputSchema) {
        for (path, message) in schema.faults() {
            path.iter().fold(self.clone(), |spot, key| spot.at(key)).fault(message);
        }
    }

    /// Visits every value in `value`, itself included.
    pub fn walk(&self, value: &Value, visit: &impl Fn(&Self, &Value)) {
        visit(self, value);
        match value {
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, item)| self.at(index).walk(item, visit))
            }
            Value::Object(fields) => fields.iter().for_each(|(key, field)| self.at(key).walk(field, visit)),
            _ => {}
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path[..] {
            [] => formatter.write_str(&self.message),
            path => write!(formatter, "{}: {}", hide_secrets(&path.join(".")), self.message),
        }
    }
}
