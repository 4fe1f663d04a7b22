//! How much work an operation would be, at most, worked out before any of it runs.

use async_graphql::{
    Result,
    parser::types::OperationType,
    registry::{MetaTypeName, Registry},
};

use super::{COST, MUTATIONS, ROOT_FIELDS, introspection};
use crate::{
    error::bad_input,
    outline::{Outline, Selected},
};

/// The cost of a field that is a whole document. Any other costs 1.
const DOCUMENT_COST: usize = 20;

pub(crate) fn check(registry: &Registry, kind: OperationType, outline: &Outline) -> Result<()> {
    let roots = || outline.fields().filter(|field| field.name != "__typename");
    if kind == OperationType::Mutation {
        // GraphQL would merge the two and run them once. async-graphql would run both.
        if let Some(field) = roots().find(|field| field.times > 1) {
            let name = &field.name;
            return Err(bad_input(format!(
                "`{name}` is selected twice; select it once, or give each an alias"
            )));
        }
        MUTATIONS.check(roots().count())?;
    }

    ROOT_FIELDS.check(roots().map(|field| field.times).sum())?;
    add(outline, 1, &mut 0)?;
    introspection::check(registry, outline)
}

/// Adds the fields of `outline`, as resolved on so many objects.
fn add(outline: &Outline, objects: usize, cost: &mut usize) -> Result<()> {
    COST.spend(cost, objects.saturating_mul(outline.fragments))?;
    for field in outline.fields() {
        let each = if is_document(field) { DOCUMENT_COST } else { 1 };
        COST.spend(cost, objects.saturating_mul(field.times * each))?;
        add(&field.below, objects.saturating_mul(field.page_size.unwrap_or(1)), cost)?;
    }
    Ok(())
}

/// A receipt gives its two as text, since their bytes are what is hashed.
fn is_document(field: &Selected) -> bool {
    matches!(
        (MetaTypeName::concrete_typename(field.ty), field.name.as_str()),
        ("JSON", _) | ("String", "body" | "evidence")
    )
}
