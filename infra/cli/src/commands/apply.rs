mod records;

use std::process::ExitCode;

use console::style;
use miette::{IntoDiagnostic, Result};
use mnemose_catalog::{Catalog, diff::Change, hosting::Deployment};
use mnemose_domain::executor::SECRET_ORIGIN;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::records::Records;
use super::project::Folder;
use crate::api::ClientArguments;
use crate::output::{changes, note, one_line, print, print_json};
use crate::{hosting, prompt};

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
    let (unpublished, mut catalog) = {
        let project = arguments.folder.read(arguments.allow_empty, as_json)?;
        (project.unpublished(), project.catalog)
    };
    // A deployment changes only through the gate.
    let deployments = std::mem::take(&mut catalog.deployments);
    let mut api = arguments.client.connect()?;
    let query =
        format!("query($document: JSON!) {{ compareCatalog(document: $document) {{ {DIFFERENCE} }} }}");
    let compared = api.call(&query, json!({ "document": catalog })).await?;
    let mut difference: Difference = serde_json::from_value(compared).into_diagnostic()?;
    let mut records = Records::compare(&mut api, &catalog, &deployments).await?;
    let wanted = deployments.iter().filter(|record| !records.is_decommissioned(&record.name));
    let unset = unset_secrets(&catalog, wanted, &api.list("secrets", "name origin").await?);

    let show = |text: String| if as_json { note(text) } else { print(text) };
    show(changes::render(&difference.changes));
    records.differences().for_each(show);
    let secrets = unset.iter().map(|UnsetSecret { name, origin, remedy }| {
        let whom = if origin == SECRET_ORIGIN { "the executors" } else { origin };
        format!("the secret {name} is not set for {whom}; {remedy}")
    });
    for warning in secrets.chain(unpublished.clone()) {
        show(format!("{} {}", style("warning:").yellow().bold(), one_line(&warning)));
    }

    let applies = !arguments.dry_run && !difference.changes.is_empty();
    let declares = !arguments.dry_run && records.has_any_to_file();
    if (applies || declares) && !arguments.yes {
        prompt::confirm(&format!("Apply this to {}?", api.origin.origin().ascii_serialization())).await?;
    }
    if applies {
        let mutation = format!(
            "mutation($document: JSON!, $base: Int!) {{ applyCatalog(document: $document, baseVersion: $base) {{ {DIFFERENCE} }} }}"
        );
        let applied = api.call(&mutation, json!({ "document": catalog, "base": difference.version })).await?;
        difference = serde_json::from_value(applied).into_diagnostic()?;
        show(format!("Applied version {} of the catalog.", difference.version));
    }
    if declares {
        records.file(&mut api, show).await;
    }
    if as_json {
        let Difference { version, changes } = difference;
        let outcome = json!({ "applied": applies, "version": version, "changes": changes, "unsetSecrets": unset, "unpublished": unpublished, "deployments": records });
        print_json(&outcome);
    }
    Ok(if records.has_failures() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn unset_secrets<'a>(
    catalog: &'a Catalog,
    records: impl Iterator<Item = &'a Deployment>,
    set: &[Value],
) -> Vec<UnsetSecret<'a>> {
    let mut uses = catalog.secret_uses();
    uses.extend(records.flat_map(hosting::secret_uses));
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
