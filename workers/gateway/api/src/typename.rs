//! async-graphql's validator does not look at `__typename`, so it calls a variable unused that only
//! a directive there uses. `__typename @skip(…)` means the same as `... @skip(…) { __typename }`.

use std::mem;

use async_graphql::{
    Positioned,
    parser::types::{DocumentOperations, ExecutableDocument, InlineFragment, Selection, SelectionSet},
};

pub(crate) fn lift_directives(document: &mut ExecutableDocument) {
    match &mut document.operations {
        DocumentOperations::Single(only) => lift(&mut only.node.selection_set.node),
        DocumentOperations::Multiple(all) => {
            all.values_mut().for_each(|one| lift(&mut one.node.selection_set.node))
        }
    }
    document.fragments.values_mut().for_each(|fragment| lift(&mut fragment.node.selection_set.node));
}

fn lift(set: &mut SelectionSet) {
    for selection in &mut set.items {
        match &mut selection.node {
            Selection::Field(field)
                if field.node.name.node == "__typename" && !field.node.directives.is_empty() =>
            {
                let directives = mem::take(&mut field.node.directives);
                let selection_set =
                    Positioned::new(SelectionSet { items: vec![selection.clone()] }, selection.pos);
                let fragment = InlineFragment { type_condition: None, directives, selection_set };
                selection.node = Selection::InlineFragment(Positioned::new(fragment, selection.pos));
            }
            Selection::Field(field) => lift(&mut field.node.selection_set.node),
            Selection::InlineFragment(fragment) => lift(&mut fragment.node.selection_set.node),
            Selection::FragmentSpread(_) => {}
        }
    }
}
