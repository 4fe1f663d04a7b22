//! Makes one catalog of the documents, and puts its faults back where they were written. A fault
//! that may only follow from another error is left out.

use std::path::{Path, PathBuf};

use mnemose_catalog::{Catalog, Fault, Kind, MAX_BYTES, Missing};
use serde_json::{Value, from_value, json};

use crate::{Problem, shape::Shaped, spelling};

/// The checks of other fields read these, so nothing can be concluded while one has a stand-in.
const DECISIVE: [&str; 17] = [
    "additionalProperties",
    "environment",
    "expect",
    "http",
    "input",
    "json",
    "method",
    "operation",
    "preview",
    "properties",
    "risk",
    "run",
    "safe",
    "show",
    "targets",
    "timeout",
    "type",
];
/// Each takes a comparison with every name.
const MAX_HINTS: usize = 100;

#[derive(Default)]
pub(crate) struct Findings {
    pub problems: Vec<Problem>,
    pub declared: Vec<Declared>,
    /// What could not be read at all, with its name if that is known.
    pub unread: Vec<(Kind, Option<String>)>,
}

pub(crate) struct Declared {
    pub kind: Kind,
    pub name: Option<String>,
    pub file: PathBuf,
    pub shaped: Shaped,
}

impl Findings {
    pub fn into_catalog(self, root: &Path) -> Result<Catalog, Vec<Problem>> {
        let Self { mut problems, declared, mut unread } = self;
        let (whole, damaged): (Vec<_>, Vec<_>) =
            declared.iter().partition(|resource| resource.shaped.stand_ins.is_empty());
        unread.extend(damaged.iter().map(|resource| (resource.kind, resource.name.clone())));

        // The whole resources are checked before any stand-in has joined them.
        let (mut catalog, mut added) = (Catalog::default(), Kind::ALL.map(|_| Vec::new()));
        for batch in [whole, damaged] {
            let checked = added.each_ref().map(Vec::len);
            for resource in batch {
                match add(&mut catalog, resource) {
                    Ok(()) => added[resource.kind as usize].push(resource),
                    Err(cause) => problems.push(resource.problem(&[], cause)),
                }
            }
            if json!(catalog).to_string().len() > MAX_BYTES {
                let message = format!("as JSON, the catalog is larger than the limit of {MAX_BYTES} bytes");
                problems.push(Problem::new(root, None, message));
                break;
            }
            for fault in catalog.check().iter().filter(|fault| fault.index >= checked[fault.kind as usize]) {
                let resource = added[fault.kind as usize][fault.index];
                if !resource.may_have_caused(fault) && !may_be_unread(fault, &unread) {
                    let hint = if problems.len() < MAX_HINTS { hint(fault, &added) } else { String::new() };
                    problems.push(resource.problem(&fault.path, format!("{fault}{hint}")));
                }
            }
        }
        problems.sort();
        problems.dedup();
        if problems.is_empty() { Ok(catalog) } else { Err(problems) }
    }
}

impl Declared {
    /// At the value that `keys` lead to, or else at the nearest thing that holds it.
    fn problem(&self, keys: &[String], message: impl ToString) -> Problem {
        let at = (0..=keys.len()).rev().find_map(|length| self.shaped.positions.get(&keys[..length]));
        Problem::new(&self.file, at.copied(), message)
    }

    fn may_have_caused(&self, fault: &Fault) -> bool {
        let stands_alone = fault.is_a_secret() || fault.missing.is_some();
        self.shaped.stand_ins.iter().any(|keys| {
            fault.path.starts_with(keys)
                || (!stands_alone && keys.last().is_some_and(|key| DECISIVE.contains(&key.as_str())))
        })
    }
}

fn add(catalog: &mut Catalog, resource: &Declared) -> serde_json::Result<()> {
    let mut fields = resource.shaped.value.clone();
    if let Value::Object(fields) = &mut fields {
        fields.retain(|key, _| key != "apiVersion" && key != "kind");
    }
    match resource.kind {
        Kind::Origin => catalog.origins.push(from_value(fields)?),
        Kind::Target => catalog.targets.push(from_value(fields)?),
        Kind::Operation => catalog.operations.push(from_value(fields)?),
        Kind::Policy => catalog.policies.push(from_value(fields)?),
        Kind::Notification => catalog.notifications.push(from_value(fields)?),
    }
    Ok(())
}

fn may_be_unread(fault: &Fault, unread: &[(Kind, Option<String>)]) -> bool {
    let Some(missing) = &fault.missing else { return false };
    let may_be = |name: &Option<String>| name.is_none() || missing.name.is_none() || *name == missing.name;
    unread.iter().any(|(kind, name)| *kind == missing.kind && may_be(name))
}

/// The name that may have been meant, or where the twin of a name is.
fn hint(fault: &Fault, added: &[Vec<&Declared>]) -> String {
    let hint = if let Some(Missing { kind, name: Some(name) }) = &fault.missing {
        let names = added[*kind as usize].iter().filter_map(|resource| resource.name.as_deref());
        let meant = spelling::closest(name, names).filter(|meant| meant != name);
        meant.map(|meant| format!("; did you mean {meant:?}?"))
    } else {
        let (earlier, this) = added[fault.kind as usize].split_at(fault.index);
        let twin = earlier.iter().find(|other| fault.path == ["name"] && other.name == this[0].name);
        twin.map(|twin| format!(" (see {})", twin.problem(&fault.path, "").place()))
    };
    hint.unwrap_or_default()
}
