//! Writes out a document's fragments, within limits.
//!
//! async-graphql validates every operation in a document, whichever is to run, so all of them are
//! expanded against one budget. A few mistakes are refused here, ahead of the validator, because it
//! panics on them or reports them in time that grows faster than the document.

use std::collections::{HashMap, HashSet};

use async_graphql::{
    Name, Positioned, Result, Value as Constant, Variables,
    parser::types::{
        Directive, ExecutableDocument, Field, OperationDefinition, OperationType, Selection, SelectionSet,
    },
    registry::{MetaField, MetaType, MetaTypeName, Registry},
};
use async_graphql_value::Value;
use mnemose_store::MAX_PAGE;

use super::{Outline, Selected};
use crate::{
    error::bad_input,
    limits::{ALIASES, ARGUMENT_SIZE, DEFINITIONS, DEPTH, ERRORS, EXPANSION},
};

/// What a value counts towards [`ARGUMENT_SIZE`], besides its text.
const BYTES_PER_VALUE: usize = 16;

/// Checks the whole document, and gives the outline of `chosen`.
pub(crate) fn expand(
    registry: &'static Registry,
    document: &ExecutableDocument,
    chosen: &OperationDefinition,
    variables: &Variables,
) -> Result<Outline> {
    DEFINITIONS.check(document.operations.iter().len() + document.fragments.len())?;
    let mut expansion = Expansion {
        registry,
        document,
        variables,
        variable_sizes: variables.iter().map(|(name, value)| (name, size_of(value))).collect(),
        open_fragments: Vec::new(),
        used_fragments: HashSet::new(),
        originals: Vec::new(),
        spent: Spent::default(),
    };
    let outline = expansion.operation(chosen)?;
    for (_, other) in document.operations.iter().filter(|(_, other)| !std::ptr::eq(&other.node, chosen)) {
        expansion.operation(&other.node)?;
    }
    match document.fragments.keys().filter(|name| !expansion.used_fragments.contains(name)).min() {
        Some(name) => Err(bad_input(format!("the fragment `{name}` is never used"))),
        None => Ok(outline),
    }
}

struct Expansion<'a> {
    registry: &'static Registry,
    document: &'a ExecutableDocument,
    variables: &'a Variables,
    variable_sizes: HashMap<&'a Name, usize>,
    open_fragments: Vec<&'a Name>,
    used_fragments: HashSet<&'a Name>,
    originals: Vec<&'a Field>,
    spent: Spent,
}

#[derive(Default)]
struct Spent {
    steps: usize,
    argument_bytes: usize,
    aliases: usize,
    unknown_fields: usize,
}

#[derive(Clone, Copy)]
struct Place {
    parent: Option<&'static MetaType>,
    depth: usize,
    is_skipped: bool,
}

impl<'a> Expansion<'a> {
    fn operation(&mut self, operation: &'a OperationDefinition) -> Result<Outline> {
        for variable in &operation.variable_definitions {
            // The validator panics on `$name: [Unknown] = [1]`.
            let written = variable.node.var_type.to_string();
            if self.registry.concrete_type_by_name(&written).is_none() {
                return Err(bad_input(format!(
                    "unknown type `{}`",
                    MetaTypeName::concrete_typename(&written)
                )));
            }
        }
        let root = match operation.ty {
            OperationType::Query => Some(&self.registry.query_type),
            OperationType::Mutation => self.registry.mutation_type.as_ref(),
            OperationType::Subscription => self.registry.subscription_type.as_ref(),
        };
        let parent = root.and_then(|name| self.registry.types.get(name));
        let mut outline = Outline::default();
        self.spent.aliases = 0;
        self.directives(&operation.directives)?;
        self.selections(
            &operation.selection_set.node,
            Place { parent, depth: 1, is_skipped: false },
            &mut outline,
        )?;
        Ok(outline)
    }

    fn selections(&mut self, set: &'a SelectionSet, place: Place, outline: &mut Outline) -> Result<()> {
        for selection in &set.items {
            DEPTH.check(place.depth)?;
            EXPANSION.spend(&mut self.spent.steps, 1)?;
            let is_skipped = self.directives(selection.node.directives())? || place.is_skipped;
            let inner = Place { depth: place.depth + 1, is_skipped, ..place };
            outline.fragments += usize::from(!is_skipped && !matches!(selection.node, Selection::Field(_)));
            match &selection.node {
                Selection::Field(field) => self.field(&field.node, inner, outline)?,
                Selection::FragmentSpread(spread) => {
                    self.spread(&spread.node.fragment_name.node, inner, outline)?
                }
                Selection::InlineFragment(fragment) => {
                    let parent = match &fragment.node.type_condition {
                        Some(condition) => self.registry.types.get(condition.node.on.node.as_str()),
                        None => place.parent,
                    };
                    self.selections(&fragment.node.selection_set.node, Place { parent, ..inner }, outline)?;
                }
            }
        }
        Ok(())
    }

    fn spread(&mut self, name: &'a Name, place: Place, outline: &mut Outline) -> Result<()> {
        let fragment = self.document.fragments.get(name);
        let fragment = &fragment.ok_or_else(|| bad_input(format!("unknown fragment `{name}`")))?.node;
        if self.open_fragments.contains(&name) {
            let cause =
                format!("the fragment `{name}` spreads itself, so it exceeds the fragment expansion limit");
            return Err(EXPANSION.error(cause));
        }
        self.directives(&fragment.directives)?;
        self.used_fragments.insert(name);
        self.open_fragments.push(name);
        let parent = self.registry.types.get(fragment.type_condition.node.on.node.as_str());
        self.selections(&fragment.selection_set.node, Place { parent, ..place }, outline)?;
        self.open_fragments.pop();
        Ok(())
    }

    fn field(&mut self, field: &'a Field, place: Place, outline: &mut Outline) -> Result<()> {
        ALIASES.spend(&mut self.spent.aliases, field.alias.is_some().into())?;
        field.arguments.iter().try_for_each(|(_, value)| self.argument(&value.node))?;
        let declared = self.declaration(field, place)?;
        let parent = declared.and_then(|declared| self.registry.concrete_type_by_name(&declared.ty));

        let key = &field.response_key().node;
        if !place.is_skipped
            && let Some((index, _, Selected { times: 0, .. })) = outline.by_key.get_full(key)
        {
            outline.by_key.move_index(index, outline.by_key.len() - 1);
        }
        let selected = outline.by_key.entry(key.clone()).or_insert_with(|| {
            self.originals.push(field);
            Selected {
                name: field.name.node.clone(),
                ty: declared.map_or("", |declared| &declared.ty),
                times: 0,
                page_size: declared.and_then(|declared| self.page_size(field, declared)),
                type_asked: self.type_asked(field),
                below: Outline::default(),
                original: self.originals.len() - 1,
            }
        });
        if !is_same_selection(self.originals[selected.original], field) {
            return Err(bad_input(format!(
                "`{key}` is selected twice, as different fields or with different arguments; give one an alias"
            )));
        }
        selected.times += usize::from(!place.is_skipped);
        self.selections(&field.selection_set.node, Place { parent, ..place }, &mut selected.below)
    }

    /// A few unknown fields are left to the validator, which is slow to suggest what was meant.
    fn declaration(&mut self, field: &Field, place: Place) -> Result<Option<&'static MetaField>> {
        let name = &field.name.node;
        let Some(parent) = place.parent.filter(|_| name != "__typename") else { return Ok(None) };
        let declared = parent.field_by_name(name);
        ERRORS.spend(&mut self.spent.unknown_fields, declared.is_none().into()).map_err(|_| {
            let (parent, max) = (parent.name(), ERRORS.max);
            ERRORS.error(format!(
                "`{parent}.{name}` is one of more unknown fields than the errors limit of {max}"
            ))
        })?;
        Ok(declared)
    }

    /// Counts their arguments, and tells whether they skip what they are on.
    fn directives(&mut self, directives: &[Positioned<Directive>]) -> Result<bool> {
        let mut skips = false;
        for Positioned { node: directive, .. } in directives {
            directive.arguments.iter().try_for_each(|(_, value)| self.argument(&value.node))?;
            let Some(condition) = directive.get_argument("if") else { continue };
            let holds = self.constant(Some(condition)) == Some(Constant::Boolean(true));
            skips |= directive.name.node == if holds { "skip" } else { "include" };
        }
        Ok(skips)
    }

    /// async-graphql copies an argument, and any variable in it, at each use.
    fn argument(&mut self, value: &Value) -> Result<()> {
        EXPANSION.spend(&mut self.spent.steps, 1)?;
        let bytes = match value {
            Value::Variable(name) => self.variable_sizes.get(name).copied().unwrap_or_default(),
            Value::String(text) => text.len(),
            Value::List(items) => items.iter().try_for_each(|item| self.argument(item)).map(|()| 0)?,
            Value::Object(fields) => fields.values().try_for_each(|item| self.argument(item)).map(|()| 0)?,
            _ => 0,
        };
        ARGUMENT_SIZE.spend(&mut self.spent.argument_bytes, BYTES_PER_VALUE + bytes)
    }

    fn page_size(&self, field: &Field, declared: &MetaField) -> Option<usize> {
        let default = &declared.args.get("first")?.default_value;
        let size = match self.constant(field.get_argument("first")) {
            Some(Constant::Number(size)) => size.as_u64().and_then(|size| size.try_into().ok()),
            _ => default.as_ref().and_then(|size| size.parse().ok()),
        };
        // The resolver refuses a size that is out of range, with a better message than one about cost.
        let max = MAX_PAGE as usize;
        Some(size.unwrap_or(max).clamp(1, max))
    }

    fn type_asked(&self, field: &Field) -> Option<String> {
        match self.constant(field.get_argument("name").filter(|_| field.name.node == "__type")) {
            Some(Constant::String(name)) => Some(name),
            _ => None,
        }
    }

    fn constant(&self, argument: Option<&Positioned<Value>>) -> Option<Constant> {
        argument?.node.clone().into_const_with(|name| self.variables.get(&name).cloned().ok_or(())).ok()
    }
}

fn is_same_selection(one: &Field, other: &Field) -> bool {
    std::ptr::eq(one, other)
        || one.name.node == other.name.node
            && one.arguments.len() == other.arguments.len()
            && one.arguments.iter().all(|(name, value)| other.get_argument(&name.node) == Some(value))
}

fn size_of(value: &Constant) -> usize {
    BYTES_PER_VALUE
        + match value {
            Constant::String(text) => text.len(),
            Constant::List(items) => items.iter().map(size_of).sum(),
            Constant::Object(fields) => fields.iter().map(|(name, value)| name.len() + size_of(value)).sum(),
            _ => 0,
        }
}
