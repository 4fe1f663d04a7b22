//! Takes each document of a file for a resource of some kind.

use mnemose_catalog::Kind;

use crate::{
    API_VERSION, Position, Problem,
    assemble::{Declared, Findings},
    folder::Source,
    folder_of, schema, shape,
    yaml::{self, Body, Budget, Node},
};

const OURS: &str = "mnemose/";

pub(crate) fn read_file(file: &Source, budget: &mut Budget, findings: &mut Findings) {
    if file.home.is_some_and(|home| file.is_foreign(home)) {
        return;
    }
    match (file.text(), file.home) {
        (Ok(text), Some(home)) => {
            let parsed = yaml::parse(&text, budget);
            report(file, parsed.errors, findings);
            findings.unread.extend(parsed.has_lost_a_document.then_some((home, None)));
            for document in parsed.documents.iter().filter(|document| !document.is_null()) {
                read_document(file, document, findings);
            }
        }
        (Err(problem), Some(home)) => {
            findings.problems.push(problem);
            findings.unread.push((home, None));
        }
        // The user's own YAML may be anything, and counts against no limit.
        (Ok(text), None) if text.contains(OURS) => {
            for document in yaml::parse(&text, &mut Budget::default()).documents {
                if document.get("apiVersion").and_then(Node::text).is_some_and(|text| text.starts_with(OURS))
                {
                    read_document(file, &document, findings);
                }
            }
        }
        (_, None) => {}
    }
}

fn read_document(file: &Source, document: &Node, findings: &mut Findings) {
    let name = document.get("name").and_then(Node::text).map(str::to_owned);
    let stated = document.get("kind");
    let named = Kind::ALL.into_iter().find(|kind| stated.and_then(Node::text) == Some(&format!("{kind:?}")));
    let mut errors = Vec::new();
    if let Some((kind, stated)) = named.zip(stated).filter(|_| named != file.home) {
        errors.push((
            stated.at,
            format!("this {kind} is in the wrong folder; move it to {}/", folder_of(kind)),
        ));
    }

    let kind = named.or(file.home);
    let version = document.get("apiVersion").filter(|version| version.text() != Some(API_VERSION));
    let refusal = match (&document.body, version, kind) {
        (Body::Broken, ..) => None,
        (Body::List(_) | Body::Scalar { .. }, ..) => {
            Some((document.at, "a resource is a mapping; put `---` between two of them".into()))
        }
        (_, Some(version), _) => {
            Some((version.at, format!("apiVersion: unknown version; this `mnemose` reads {API_VERSION}")))
        }
        (_, None, Some(kind)) if named.is_some() || stated.is_none() => {
            let mut shaped = shape::check(document, schema::of(kind));
            errors.append(&mut shaped.errors);
            findings.declared.push(Declared { kind, name, file: file.path.clone(), shaped });
            return report(file, errors, findings);
        }
        (_, None, _) => {
            let kinds = Kind::ALL.into_iter().filter(|&kind| file.home.is_none_or(|home| home == kind));
            let kinds = kinds.map(|kind| format!("{kind:?}")).collect::<Vec<_>>().join(" or ");
            Some((stated.unwrap_or(document).at, format!("kind: unknown kind; here it must be {kinds}")))
        }
    };
    findings.unread.extend(kind.map(|kind| (kind, name)));
    report(file, errors.into_iter().chain(refusal), findings);
}

fn report(file: &Source, errors: impl IntoIterator<Item = (Position, String)>, findings: &mut Findings) {
    findings.problems.extend(errors.into_iter().map(|(at, message)| Problem::new(&file.path, at, message)));
}

#[cfg(test)]
mod tests;
