//! The shape of an operation's answer: its fields, with fragments written out and repeats merged.
//!
//! Every fragment is taken to apply, which holds while the schema has no union or interface.

mod complete;
mod expand;

use async_graphql::{Name, indexmap::IndexMap};
pub(crate) use expand::expand;

#[derive(Default)]
pub(crate) struct Outline {
    /// In the order in which each is first selected and not skipped.
    by_key: IndexMap<Name, Selected>,
    /// How many fragments were written out here. async-graphql opens each anew for every object.
    pub fragments: usize,
}

pub(crate) struct Selected {
    pub name: Name,
    /// As written in the schema, such as `[Event!]!`. Empty if the schema does not declare the field.
    pub ty: &'static str,
    /// How often the field is selected and not skipped. async-graphql resolves it each time.
    pub times: usize,
    /// `first`, for a field that takes it.
    pub page_size: Option<usize>,
    /// The argument of `__type`.
    pub type_asked: Option<String>,
    pub below: Outline,
    /// Which of the expansion's fields it was first seen as.
    original: usize,
}

impl Outline {
    /// The fields that will be resolved.
    pub fn fields(&self) -> impl Iterator<Item = &Selected> {
        self.by_key.values().filter(|field| field.times > 0)
    }
}
