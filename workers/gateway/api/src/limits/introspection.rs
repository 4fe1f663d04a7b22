//! Bounds introspection, which anyone may use, whose types lead back to each other, and whose lists
//! take no `first`. The schema is at hand, so the fields of the answer are simply counted.

use async_graphql::{
    Result,
    registry::{MetaDirective, MetaField, MetaInputValue, MetaType, MetaTypeName, Registry},
};

use super::{INTROSPECTION_DEPTH, Limit};
use crate::outline::{Outline, Selected};

/// The answer may have this many fields for each type, field, argument and enum value in the schema,
/// so that the limit grows with it. A client that reads the whole schema needs about half.
const FIELDS_PER_ELEMENT: usize = 25;

pub(super) fn check(registry: &Registry, outline: &Outline) -> Result<()> {
    let mut roots =
        outline.fields().filter(|field| field.name == "__schema" || field.name == "__type").peekable();
    if roots.peek().is_none() {
        return Ok(());
    }
    let max = FIELDS_PER_ELEMENT * registry.types.values().map(elements_in).sum::<usize>();
    let limit = Limit::new("introspection size", max, "fields in the answer");
    let mut count = Count { registry, limit, fields: 0 };
    roots.try_for_each(|root| {
        INTROSPECTION_DEPTH.check(depth(&root.below))?;
        count.add(root, Subject::Root)
    })
}

fn depth(outline: &Outline) -> usize {
    let leads_to_types =
        |name: &str| matches!(name, "fields" | "inputFields" | "interfaces" | "possibleTypes");
    let depths = outline.fields().map(|field| usize::from(leads_to_types(&field.name)) + depth(&field.below));
    depths.max().unwrap_or(0)
}

fn elements_in(ty: &MetaType) -> usize {
    1 + match ty {
        MetaType::Enum { enum_values, .. } => enum_values.len(),
        MetaType::InputObject { input_fields, .. } => input_fields.len(),
        _ => ty.fields().into_iter().flatten().map(|(_, field)| 1 + field.args.len()).sum(),
    }
}

/// What an object in the answer describes.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Root,
    Schema,
    /// As written in the schema, such as `[Event!]!`.
    Type(&'a str),
    Field(&'a MetaField),
    Input(&'a MetaInputValue),
    Directive(&'a MetaDirective),
    EnumValue,
}

struct Count<'a> {
    registry: &'a Registry,
    limit: Limit,
    fields: usize,
}

impl<'a> Count<'a> {
    fn add(&mut self, field: &'a Selected, parent: Subject<'a>) -> Result<()> {
        self.limit.spend(&mut self.fields, field.times)?;
        for subject in self.subjects(field, parent) {
            // An object and its fragments cost something even if every field in them is skipped.
            self.limit.spend(&mut self.fields, field.times + field.below.fragments)?;
            field.below.fields().try_for_each(|below| self.add(below, subject))?;
        }
        Ok(())
    }

    /// The objects that `field` gives.
    fn subjects(&self, field: &'a Selected, parent: Subject<'a>) -> Vec<Subject<'a>> {
        use Subject::{Directive, Field, Input, Root, Schema, Type};
        let registry = self.registry;
        match (parent, field.name.as_str()) {
            (Root, "__schema") => vec![Schema],
            (Root, "__type") => field.type_asked.iter().map(|name| Type(name)).collect(),
            (Schema, "types") => registry.types.keys().map(|name| Type(name)).collect(),
            (Schema, "queryType") => vec![Type(&registry.query_type)],
            (Schema, "mutationType") => registry.mutation_type.iter().map(|name| Type(name)).collect(),
            (Schema, "directives") => registry.directives.values().map(Directive).collect(),
            (Directive(directive), "args") => directive.args.values().map(Input).collect(),
            (Field(field), "args") => field.args.values().map(Input).collect(),
            (Field(MetaField { ty, .. }) | Input(MetaInputValue { ty, .. }), "type") => vec![Type(ty)],
            (Type(written), "ofType") => match MetaTypeName::create(written) {
                MetaTypeName::List(inner) | MetaTypeName::NonNull(inner) => vec![Type(inner)],
                MetaTypeName::Named(_) => Vec::new(),
            },
            (Type(name), list) => {
                registry.types.get(name).map(|ty| self.members(ty, list)).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    fn members(&self, ty: &'a MetaType, list: &str) -> Vec<Subject<'a>> {
        let types = |names: Option<&'a async_graphql::indexmap::IndexSet<String>>| {
            names.into_iter().flatten().map(|name| Subject::Type(name)).collect()
        };
        match (ty, list) {
            (_, "fields") => {
                ty.fields().into_iter().flatten().map(|(_, field)| Subject::Field(field)).collect()
            }
            (_, "interfaces") => types(self.registry.implements.get(ty.name())),
            (_, "possibleTypes") => types(ty.possible_types()),
            (MetaType::Enum { enum_values, .. }, "enumValues") => vec![Subject::EnumValue; enum_values.len()],
            (MetaType::InputObject { input_fields, .. }, "inputFields") => {
                input_fields.values().map(Subject::Input).collect()
            }
            _ => Vec::new(),
        }
    }
}
