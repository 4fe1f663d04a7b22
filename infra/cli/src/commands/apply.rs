use std::process::ExitCode;

use console::style;
use miette::{IntoDiagnostic, Result};
use mnemose_catalog::{Catalog, diff::Change};
use mnemose_domain::executor::SECRET_ORIGIN;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::project::Folder;
use crate::api::ClientArguments;
use crate::output::{changes, note, one_line, print};
use crate::prompt;

const DIFFERENCE: &str = "version changes { kind name before after loosens warnings }";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    folder: Folder,
    /// Do not ask before applying
    #[arg(long, short)]
    yes: bool,
    /// Show the difference, and apply nothing
    #[arg(long)]
    dry_run: bool,
    /// Apply a folder that declares nothing, and so remove all that is declared
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    client: ClientArguments,
}

#[derive(Deserialize)]
struct Difference {
    version: u32,
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct UnsetSecret<'a> {
    name: &'a str,
    origin: String,
    remedy: String,
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let as_json = arguments.client.json;
    let (unpublished, catalog) = {
        let project = arguments.folder.read(arguments.allow_empty, as_json)?;
        (project.unpublished(), project.catalog)
    };
    let mut api = arguments.client.connect()?;
    let query =
        format!("query($document: JSON!) {{ compareCatalog(document: $document) {{ {DIFFERENCE} }} }}");
    let compared = api.call(&query, json!({ "document": catalog })).await?;
    let mut difference: Difference = serde_json::from_value(compared).into_diagnostic()?;
    let unset = unset_secrets(&catalog, &api.list("secrets", "name origin").await?);

    let show = |text: String| if as_json { note(text) } else { print(text) };
    show(changes::render(&difference.changes));
    let secrets = unset.iter().map(|UnsetSecret { name, origin, remedy }| {
        let whom = if origin == SECRET_ORIGIN { "the executors" } else { origin };
        format!("the secret {name} is not set for {whom}; {remedy}")
    });
    for warning in secrets.chain(unpublished.clone()) {
        show(format!("{} {}", style("warning:").yellow().bold(), one_line(&warning)));
    }

    let applies = !arguments.dry_run && !difference.changes.is_empty();
    if applies {
        if !arguments.yes {
            prompt::confirm(&format!("Apply this to {}?", api.origin.origin().ascii_serialization())).await?;
        }
        let mutation = format!(
            "mutation($document: JSON!, $base: Int!) {{ applyCatalog(document: $document, baseVersion: $base) {{ {DIFFERENCE} }} }}"
        );
        let applied = api.call(&mutation, json!({ "document": catalog, "base": difference.version })).await?;
        difference = serde_json::from_value(applied).into_diagnostic()?;
        show(format!("Applied version {} of the catalog.", difference.version));
    }
    if as_json {
        let Difference { version, changes } = difference;
        let outcome = json!({ "applied": applies, "version": version, "changes": changes, "unsetSecrets": unset, "unpublished": unpublished });
        print(format_args!("{outcome:#}"));
    }
    Ok(ExitCode::SUCCESS)
}

fn unset_secrets<'a>(catalog: &'a Catalog, set: &[Value]) -> Vec<UnsetSecret<'a>> {
    let uses = catalog.secret_uses();
    let is_set =
        |name: &str, origin: &str| set.iter().any(|one| one["name"] == name && one["origin"] == origin);
    let unset = |&(name, ref origin): &(&'a str, String)| {
        let remedy = if uses.iter().filter(|(other, _)| *other == name).count() > 1 {
            "a secret goes to one origin only, so give each origin's its own name".to_owned()
        } else if origin == SECRET_ORIGIN {
            format!("once one has enrolled, run `mnemose secret set {name} --executors`")
        } else {
            format!("run `mnemose secret set {name} --origin {origin}`")
        };
        UnsetSecret { name, origin: origin.clone(), remedy }
    };
    uses.iter().filter(|(name, origin)| !is_set(name, origin)).map(unset).collect()
}
