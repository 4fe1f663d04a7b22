//! `add operation`, `add server` and `add hosting`, which write a project's files and need no install.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use miette::{Result, miette};
use mnemose_project::starter::{self, Draft, HostingLayout, NewServer};
use serde_json::json;

use super::project::{Folder, explain, first_steps, list_added, next_steps, show};
use crate::output::{count, one_line, print, print_json, warn};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    folder: Folder,
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Draft the declaration of a playbook
    Operation {
        /// Its path in the project
        playbook: PathBuf,
        /// What `mnemose run` will call it [default: the playbook's name]
        #[arg(long)]
        name: Option<String>,
    },
    /// Add a server to the inventory that this command starts
    Server {
        /// What Ansible and Mnemose will call it
        name: String,
        /// Where SSH reaches it [default: its name]
        #[arg(long)]
        address: Option<String>,
        /// Whom SSH logs in as
        #[arg(long)]
        user: Option<String>,
        /// SSH's port
        #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
        port: Option<u16>,
        /// A group to put it in; may be repeated
        #[arg(long = "group", value_name = "GROUP")]
        groups: Vec<String>,
        /// What policies know it by [default: its fleet's]
        #[arg(long)]
        environment: Option<String>,
    },
    /// Add the playbooks that host applications, a Hosting that is off, and a template
    Hosting {
        /// A git repository to release from; may be repeated, and the template takes the first
        #[arg(long = "repository", value_name = "NAME=URL")]
        repositories: Vec<String>,
    },
}

pub fn run(Arguments { command, folder, json }: Arguments) -> Result<ExitCode> {
    let root = folder.path()?;
    match command {
        Command::Operation { playbook, name } => operation(&root, &playbook, name.as_deref(), json)?,
        Command::Server { name, address, user, port, groups, environment } => {
            server(&root, &NewServer { name, address, user, port, groups, environment }, json)?;
        }
        Command::Hosting { repositories } => hosting(&root, &repositories, json)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn operation(root: &Path, playbook: &Path, name: Option<&str>, as_json: bool) -> Result<()> {
    let Draft { name, file, targets, acknowledged, unmatched } =
        starter::add_operation(root, playbook, name).map_err(explain)?;
    if !as_json {
        list_added(std::slice::from_ref(&file));
        print(format_args!(
            "\n{name} may change {}. It waits for approval, and is verified by a second run in check mode.",
            one_line(&targets.join(", "))
        ));
    }
    for pattern in &unmatched {
        warn(&format!("it is not clear which servers `hosts: {pattern}` means; check `targets` in {file}"));
    }
    if !acknowledged.is_empty() {
        warn(&format!(
            "the draft acknowledges {} where the playbook may act in a preview, with NO APPROVAL. Before you apply, make sure that none changes anything:",
            count(acknowledged.len(), "place")
        ));
        acknowledged.iter().for_each(show);
    }
    if as_json {
        print_json(
            &json!({ "name": name, "added": [file], "targets": targets, "acknowledged": acknowledged }),
        );
    } else {
        let target = targets.first().map(|target| one_line(target)).unwrap_or_default();
        print(format_args!("Next:\n  mnemose apply\n  mnemose run {name} --target {target} --dry-run"));
    }
    Ok(())
}

fn server(root: &Path, server: &NewServer, as_json: bool) -> Result<()> {
    let (inventory, added) = starter::add_server(root, server).map_err(explain)?;
    if as_json {
        print_json(&json!({ "name": server.name, "inventory": inventory, "added": added }));
        return Ok(());
    }
    list_added(&added);
    if added.iter().any(|file| file == inventory) {
        print(format_args!("\nStarted {inventory} with {}.\n{}", server.name, first_steps(None)));
    } else {
        print(format_args!("Added {} to {inventory}. `mnemose apply` sends it to an install.", server.name));
    }
    Ok(())
}

fn hosting(root: &Path, repositories: &[String], as_json: bool) -> Result<()> {
    let repositories =
        repositories.iter().map(|text| text.split_once('=').filter(|(name, _)| !name.contains(':')));
    let repositories = repositories.collect::<Option<Vec<_>>>().ok_or_else(|| {
        miette!(
            help = "write it like shop=https://git.example.com/team/shop.git",
            "--repository takes NAME=URL"
        )
    })?;
    let HostingLayout { added, settings, template, is_enabled, lacks_a_repository, server } =
        starter::add_hosting(root, &repositories).map_err(explain)?;
    if as_json {
        print_json(&json!({ "added": added, "settings": settings, "enabled": is_enabled }));
        return Ok(());
    }
    list_added(&added);
    if added.is_empty() {
        print("The project has hosting already, and there is nothing to add.");
    } else {
        print(format_args!("\nAdded {}. None of yours was changed.", count(added.len(), "file")));
    }
    let settings = one_line(&settings);
    let edits = [
        lacks_a_repository
            .then(|| format!("In {settings}, put your application's git URL under `repositories`.")),
        template.map(|file| format!("In {file}, check the domain, the servers and the command.")),
        (!is_enabled).then(|| format!("Hosting is off until you set `enabled: true` in {settings}.")),
    ];
    edits.into_iter().flatten().for_each(print);
    print(next_steps([
        ("mnemose apply".into(), ""),
        (format!("mnemose run server.baseline --target {}", one_line(&server)), "harden each server, once"),
        ("mnemose deployment new ID --template web".into(), "then approve its record"),
        ("mnemose secret set ID.secret-key".into(), ""),
        ("mnemose deployment provision ID".into(), ""),
    ]));
    Ok(())
}
