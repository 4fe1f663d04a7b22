//! Which fields each kind of caller may select.
//!
//! The lists name what is allowed, and a document is checked against them before any of it runs.
//! So a new field is closed to all but admins until someone opens it here.

use std::{collections::HashSet, ptr};

use async_graphql::parser::types::{ExecutableDocument, OperationDefinition, Selection};
use mnemose_domain::principal::{Principal, Role};

enum Grant {
    Everything,
    Only(&'static [(&'static str, Grant)]),
}
use Grant::{Everything, Only};

const TENANT_NAME: Grant = Only(&[("id", Everything), ("name", Everything)]);

static ANONYMOUS: Grant =
    Only(&[("__schema", Everything), ("__type", Everything), ("systemTenant", TENANT_NAME)]);

static PROBE: Grant = Only(&[
    ("__schema", Everything),
    ("__type", Everything),
    ("systemTenant", TENANT_NAME),
    ("platform", Everything),
    ("probeDatabase", Only(&[("nonce", Everything), ("tenant", TENANT_NAME)])),
    ("probeStorage", Everything),
    ("wrapInstallKey", Everything),
    // `Principal` decides which operations and which commands.
    ("requestCommand", Everything),
    ("command", Everything),
]);

/// A field that `operation` selects and `caller` may not, if there is one.
pub(crate) fn denied_field<'a>(
    caller: Option<&Principal>,
    document: &'a ExecutableDocument,
    operation: &'a OperationDefinition,
) -> Option<&'a str> {
    let grant = match caller.map(|principal| principal.role) {
        None => &ANONYMOUS,
        Some(Role::Probe) => &PROBE,
        Some(Role::Admin) => &Everything,
    };
    let mut pending = vec![(&operation.selection_set.node, grant)];
    // The document is not yet validated, so its fragments may spread each other without end.
    let mut spread = HashSet::new();

    while let Some((selections, grant)) = pending.pop() {
        let Only(allowed) = grant else { continue };
        for selection in &selections.items {
            match &selection.node {
                Selection::Field(field) => {
                    let name = field.node.name.node.as_str();
                    match allowed.iter().find(|(allowed, _)| *allowed == name) {
                        Some((_, within)) => pending.push((&field.node.selection_set.node, within)),
                        None if name == "__typename" => {}
                        None => return Some(name),
                    }
                }
                Selection::InlineFragment(fragment) => {
                    pending.push((&fragment.node.selection_set.node, grant))
                }
                Selection::FragmentSpread(reference) => {
                    let name = &reference.node.fragment_name.node;
                    if let Some(fragment) = document.fragments.get(name)
                        && spread.insert((name, ptr::from_ref(grant)))
                    {
                        pending.push((&fragment.node.selection_set.node, grant));
                    }
                }
            }
        }
    }
    None
}
