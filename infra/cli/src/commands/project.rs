//! `init` and `validate`, which need no install.

use std::path::PathBuf;
use std::process::ExitCode;

use console::style;
use miette::{IntoDiagnostic, Result, miette};
use mnemose_catalog::{Catalog, Kind};
use mnemose_project::{folder_of, starter};
use serde_json::json;

use crate::api;
use crate::commands::dev::DataDir;
use crate::login::Login;
use crate::output::{count, inert, note, print};

#[derive(clap::Args)]
pub struct Folder {
    /// The project's folder [default: MNEMOSE_PROJECT, else the current one]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    folder: Folder,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

impl Folder {
    fn path(&self) -> Result<PathBuf> {
        match &self.project {
            Some(path) => Ok(path.clone()),
            None => Ok(api::variables()?.get("MNEMOSE_PROJECT").unwrap_or(".").into()),
        }
    }

    /// Shows every error of the project before it fails.
    pub fn read(&self, may_be_empty: bool, as_json: bool) -> Result<Catalog> {
        let path = self.path()?;
        let (problems, error) = match mnemose_project::read(&path) {
            Ok(catalog) if may_be_empty || catalog != Catalog::default() => return Ok(catalog),
            Ok(_) => {
                let path = std::path::absolute(&path).unwrap_or(path);
                let folders = Kind::ALL.map(folder_of).join(", ");
                let message = format!("it declares nothing in {folders}");
                let help = "name the project's folder with --project, or lay one out with `mnemose init`";
                let error = miette!(help = help, "{} is not a project: {message}", path.display());
                (json!([{ "file": path.to_string_lossy(), "message": message }]), error)
            }
            Err(problems) => {
                for problem in problems.iter().filter(|_| !as_json) {
                    let line = |text: &str| inert(text).replace('\n', "\\n");
                    note(format_args!(
                        "{}: {}",
                        style(line(&problem.place())).bold().for_stderr(),
                        line(&problem.message)
                    ));
                }
                (json!(problems), miette!("the project has {}", count(problems.len(), "error")))
            }
        };
        if as_json {
            print(format_args!("{:#}", json!({ "valid": false, "errors": problems })));
        }
        Err(error)
    }
}

pub fn init(arguments: &Arguments) -> Result<ExitCode> {
    let path = arguments.folder.path()?;
    let dev = DataDir::running_login().and_then(|file| Login::load(&file).ok());
    let added = starter::lay_out(&path, dev.as_ref().map(|dev| dev.api_url.as_str())).into_diagnostic()?;
    if arguments.json {
        print(format_args!("{:#}", json!({ "added": added })));
    } else if added.is_empty() {
        print("There is a project here already, and nothing to add.");
    } else {
        added.iter().for_each(|file| print(format_args!("  {} {file}", style("+").green())));
        print(format_args!(
            "\nAdded {}. `mnemose apply` sends the project to an install.",
            count(added.len(), "file")
        ));
    }
    Ok(ExitCode::SUCCESS)
}

pub fn validate(arguments: &Arguments) -> Result<ExitCode> {
    let catalog = arguments.folder.read(false, arguments.json)?;
    if arguments.json {
        print(format_args!("{:#}", json!({ "valid": true, "errors": [], "catalog": catalog })));
    } else {
        print(format_args!("The project is valid: {}.", count(catalog.resources().len(), "resource")));
    }
    Ok(ExitCode::SUCCESS)
}
