//! `init` and `validate`, which need no install.

use std::path::PathBuf;
use std::process::ExitCode;

use console::style;
use miette::{Report, Result, miette};
use mnemose_catalog::{Catalog, Kind};
use mnemose_project::starter::{self, Found};
use mnemose_project::{Problem, Project, folder_of};
use serde_json::json;

use crate::api;
use crate::commands::dev::DataDir;
use crate::login::Login;
use crate::output::{count, note, one_line, print, print_json, warn};

#[derive(clap::Args)]
pub struct Folder {
    /// The project's folder [default: MNEMOSE_PROJECT, else the current one]
    #[arg(long, value_name = "DIR", global = true)]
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
    pub fn path(&self) -> Result<PathBuf> {
        match &self.project {
            Some(path) => Ok(path.clone()),
            None => Ok(api::variables()?.get("MNEMOSE_PROJECT").unwrap_or(".").into()),
        }
    }

    /// Shows every error of the project before it fails.
    pub fn read(&self, may_be_empty: bool, as_json: bool) -> Result<Project> {
        let path = self.path()?;
        let (problems, error) = match mnemose_project::load(&path) {
            Ok(project) if may_be_empty || project.catalog != Catalog::default() => {
                project.warnings.iter().for_each(|warning| warn(&warning.to_string()));
                return Ok(project);
            }
            Ok(_) => {
                let path = std::path::absolute(&path).unwrap_or(path);
                let folders = Kind::ALL.map(folder_of).join(", ");
                let message = format!("it declares nothing in {folders}");
                let help = "name the project's folder with --project, or lay one out with `mnemose init`";
                let error = miette!(help = help, "{} is not a project: {message}", path.display());
                (json!([{ "file": path.to_string_lossy(), "message": message }]), error)
            }
            Err(problems) => {
                problems.iter().filter(|_| !as_json).for_each(show);
                (json!(problems), miette!("the project has {}", count(problems.len(), "error")))
            }
        };
        if as_json {
            print_json(&json!({ "valid": false, "errors": problems }));
        }
        Err(error)
    }
}

pub fn show(problem: &Problem) {
    note(format_args!(
        "{}: {}",
        style(one_line(&problem.place())).bold().for_stderr(),
        one_line(&problem.message)
    ));
}

pub fn explain(error: starter::Error) -> Report {
    match error {
        starter::Error::Refused { cause, remedy } => miette!(help = one_line(&remedy), "{cause}"),
        starter::Error::Problems(problems) => {
            problems.iter().for_each(show);
            miette!("the project has {}", count(problems.len(), "error"))
        }
        starter::Error::Unwritable { .. } => Report::from_err(error),
    }
}

pub fn list_added(files: &[String]) {
    files.iter().for_each(|file| print(format_args!("  {} {}", style("+").green(), one_line(file))));
}

/// From a project with a fleet to its first reading.
pub fn first_steps(playbook: Option<&str>) -> String {
    let playbook = playbook.and_then(|path| shlex::try_quote(path).ok());
    let draft = playbook
        .map(|path| (format!("mnemose add operation {}", one_line(&path)), "declare a playbook of yours"));
    let steps = [
        ("mnemose validate", "read the inventory, and check it all"),
        ("mnemose dev --allow-executors", "in a second terminal, unless you have an install"),
        ("mnemose apply", "pin the playbooks, and send the catalog"),
        ("mnemose token create --name ops --role executor", ""),
        ("MNEMOSE_URL=… MNEMOSE_TOKEN=… mnemose executor", "in a third terminal, with that token"),
        ("mnemose run server.facts --target SERVER --wait", ""),
    ];
    next_steps(draft.into_iter().chain(steps.map(|(command, why)| (command.to_owned(), why))))
}

/// Each is a command, and what it is for if that needs saying.
pub fn next_steps(steps: impl IntoIterator<Item = (String, &'static str)>) -> String {
    let line = |(command, why): (String, &str)| {
        if why.is_empty() { format!("\n  {command}") } else { format!("\n  {command:47}  # {why}") }
    };
    steps.into_iter().map(line).fold("Next:".to_owned(), |text, line| text + &line)
}

pub fn init(arguments: &Arguments) -> Result<ExitCode> {
    let path = arguments.folder.path()?;
    let dev = DataDir::running_login().and_then(|file| Login::load(&file).ok());
    let layout = starter::lay_out(&path, dev.as_ref().map(|dev| dev.api_url.as_str())).map_err(explain)?;
    if arguments.json {
        print_json(&json!({ "added": layout.added }));
        return Ok(ExitCode::SUCCESS);
    }
    list_added(&layout.added);
    let added = count(layout.added.len(), "file");
    print(match layout.found {
        Found::Ansible { fleets, .. } if fleets.is_empty() => format!(
            "\nAdded {added}, but found no inventory in the project. Copy yours to ./inventory and run `mnemose init` again, or start one with:\n  mnemose add server NAME --address ADDRESS"
        ),
        Found::Ansible { fleets, playbook } => format!(
            "\nAdded {added}, with {}: {}. None of yours was changed.\n{}",
            count(fleets.len(), "fleet"),
            fleets.join(", "),
            first_steps(playbook.as_deref())
        ),
        _ if layout.added.is_empty() => "There is a project here already, and nothing to add.".into(),
        _ => format!("\nAdded {added}. `mnemose apply` sends the project to an install."),
    });
    Ok(ExitCode::SUCCESS)
}

pub fn validate(arguments: &Arguments) -> Result<ExitCode> {
    let Project { catalog, warnings, .. } = arguments.folder.read(false, arguments.json)?;
    if arguments.json {
        print_json(&json!({ "valid": true, "errors": [], "warnings": warnings, "catalog": catalog }));
    } else {
        let declared = catalog.resources().keys().filter(|(kind, _)| Kind::ALL.contains(kind)).count();
        let servers = if catalog.fleets.is_empty() {
            String::new()
        } else {
            format!(" and {}", count(catalog.servers.len(), "server"))
        };
        print(format_args!("The project is valid: {}{servers}.", count(declared, "resource")));
    }
    Ok(ExitCode::SUCCESS)
}
